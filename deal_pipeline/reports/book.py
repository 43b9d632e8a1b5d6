"""The book's page, and its lines in a run's summary."""

from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from deal_pipeline.reports.pages import Links, render
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.trading.book import NO_MATCH, Book, exposures, held, totals

LARGEST = 5
NAME = DisplayColumn("name", "Name", "words")
SHARES = DisplayColumn("shares", "Shares", "count", "Negative for a short position")
BREAKS = DisplayColumn("break_probability", "Breaks", "share", "The chance that it fails and no better bid follows")
FIGURES = [
    DisplayColumn("value_usd", "Net value, $", "count", "Shares x price"),
    DisplayColumn("gain_if_completed_usd", "Gain if completed, $", "count", "Shares x (offer - price)"),
    DisplayColumn(
        "loss_if_broken_usd", "Loss if broken, $", "count", "Shares x (price - break price). Negative is a gain"
    ),
    DisplayColumn("expected_gain_usd", "Expected gain, $", "count", "Value x the deal sheet's expected return"),
]
POSITIONS = [
    NAME,
    DisplayColumn("ticker", "Ticker", "ticker"),
    DisplayColumn("state", "State"),
    SHARES,
    *FIGURES,
    DisplayColumn("failure_probability", "Fails", "share", "The chance that it does not complete as announced"),
    BREAKS,
    DisplayColumn("note", "Note", "remark", "Why a figure is n/a, or what it assumes"),
    DisplayColumn("price_usd", "Price, $", "money"),
    DisplayColumn("priced_on", "Price date", "date"),
    DisplayColumn("offer_usd", "Offer, $", "money"),
    DisplayColumn("break_price_usd", "Break price, $", "money"),
    DisplayColumn("cost", "Cost, $", "money", "Of one share", is_printed=False),
    DisplayColumn("gain_on_cost_usd", "Gain so far, $", "count", "Shares x (price - cost)", is_printed=False),
    DisplayColumn("bidder_name", "Bidder", "words", is_printed=False),
    DisplayColumn("deal_id", "Deal", is_printed=False),
]
WATCHED = ("name", "ticker", "state", "failure_probability", "break_probability", "note", "bidder_name", "deal_id")
EXPOSURES = [
    NAME,
    DisplayColumn(
        "worst_usd", "At risk, $", "count", "A long position's loss on a break, and a short one's on completion"
    ),
    SHARES,
    *FIGURES,
    BREAKS,
]


def dollars(amount: float) -> str:
    """Whole dollars with their sign, or n/a."""
    return "n/a" if pd.isna(amount) else f"{'-' * (round(amount) < 0)}${abs(amount):,.0f}"


def headline(book: Book) -> list[dict[str, Any]]:
    """Each total with its `label`, and the names of the positions that it has `left_out`."""
    positions = held(book.rows)
    sums = totals(book.rows)
    return [
        {
            "name": column.name,
            "label": column.label.removesuffix(", $"),
            "total": dollars(sums.total[column.name]),
            "counted": f"{sums.counted[column.name]:,} of {len(positions):,} positions",
            "left_out": list(positions.name[positions[column.name].isna()].unique()),
        }
        for column in (FIGURES if len(positions) else ())
    ]


def unmatched(book: Book) -> list[str]:
    """The positions and watched names that match nothing."""
    return list(book.rows.name[book.rows.state == NO_MATCH].unique())


def book_listing(book: Book) -> Listing:
    """Every row, for the workbook and the CSV file."""
    return Listing(book.rows, POSITIONS)


def book_page(book: Book, links: Links, data_end: date, is_simulated: bool) -> bytes:
    positions = held(book.rows)
    watched = book.rows.drop(positions.index)
    largest = exposures(book.rows).head(LARGEST)

    def listing(rows: pd.DataFrame, columns: list[DisplayColumn]) -> Listing:
        return Listing(rows, columns, links.of(rows), page_rows=25, watched=pd.Series(True, rows.index))

    return render(
        "book",
        "book",
        is_simulated,
        book=book,
        data_end=data_end,
        totals=headline(book),
        unmatched=unmatched(book),
        largest=replace(listing(largest, EXPOSURES), empty="No position has the prices for it."),
        positions=listing(positions, POSITIONS),
        watched=listing(watched, [column for column in POSITIONS if column.name in WATCHED]),
    )


def book_lines(book: Book, is_simulated: bool) -> list[str]:
    """The totals, and the rows that they lack. An empty book has no lines."""
    if book.rows.empty:
        return []
    count = len(held(book.rows))
    lines = [f"book: {count:,} held, {len(book.rows) - count:,} watched{' (simulated)' * is_simulated}"]
    lines += [f"  {each['label'].lower()}: {each['total']}, on {each['counted']}" for each in headline(book)]
    if names := unmatched(book):
        lines.append(f"  these match no deal or company: {', '.join(names)}")
    return lines + [f"  {note}" for note in book.notes]
