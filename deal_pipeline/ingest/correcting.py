"""A table's merged rows with its corrections made, and the revisions that wait for their day."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from deal_pipeline.ingest.corrections import Correction
from deal_pipeline.ingest.deals import RESOLVED
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.revisions import REVISION_TYPES, no_revisions
from deal_pipeline.schema import Kind, Known, Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.schema.identifiers import SEPARATOR

_WHEN = r"(?:19|20)\d\d(?:-\d\d-\d\d)?"
_DATED_ID = (rf"(?P<company>.+?)[\s,/]+(?P<when>{_WHEN})", rf"(?P<when>{_WHEN})[\s,/]+(?P<company>.+)")


class NotMade(Exception):
    """Why a correction cannot be made."""


@dataclass(frozen=True)
class Corrected:
    rows: pd.DataFrame
    revisions: pd.DataFrame
    # How many corrections were made, and a line on each that was not.
    notes: list[str]


def corrected(
    rows: pd.DataFrame,
    table: Table,
    corrections: list[Correction],
    by_exports: pd.DataFrame,
    rates: ExchangeRates,
    known_after_days: int,
) -> Corrected:
    """`by_exports` are the revisions that newer exports make. They give way to a correction of the same cell."""
    rows = rows.copy(deep=False)
    made = []
    notes = []
    for each in corrections:
        try:
            labels = _rows_meant(rows, table, each)
            each = _in_dollars(each, row_dates(rows.loc[labels], table).max(), rates)
            rows = _made(rows, labels, table, each, known_after_days)
            made.append(each)
        except NotMade as why:
            notes.append(f"{each.source} is not used: {why}")
    if made:
        notes.insert(0, f"{len(made):,} of {len(corrections):,} corrections are made")
    if table.name != "deals":
        return Corrected(rows, no_revisions(), notes)
    standing, overruled = _not_overruled(by_exports, made)
    dated = [(each.id, each.column, each.value, each.known_on, each.source) for each in made if _waits(each, table)]
    by_user = pd.DataFrame(dated, columns=list(REVISION_TYPES), dtype=object).astype(REVISION_TYPES)
    revisions = pd.concat([standing, by_user]).sort_values(["deal_id", "column", "known_on"], kind="stable")
    return Corrected(rows, revisions.reset_index(drop=True), notes + overruled)


def _waits(correction: Correction, table: Table) -> bool:
    """Whether a deal's correction is kept apart until its day. An outcome has a date of its own."""
    return bool(correction.known_on) and table[correction.column].known is not Known.RESOLUTION


def _rows_meant(rows: pd.DataFrame, table: Table, correction: Correction) -> pd.Index:
    """The rows of a deal, or of a company and the year or day in the id."""
    if table.name == "deals":
        labels = rows.index[rows.deal_id == correction.id]
    else:
        labels = _rows_of_company(rows, table, correction.id)
    if labels.empty:
        raise NotMade(f"no row of {table.name} has the id {correction.id!r}")
    if table.name == "companies" and correction.known_on:
        # A snapshot that was restated before has copies, which keep its file and row.
        origins = pd.MultiIndex.from_frame(rows[["file", "row_number"]])
        labels = rows.index[origins.isin(origins[rows.index.isin(labels)])]
        days = row_dates(rows.loc[labels], table)
        return labels[days == days[days <= correction.known_on].max()] if days.min() <= correction.known_on else labels
    if len(labels) > 1 and table[correction.column].kind not in (Kind.TEXT, Kind.CATEGORY):
        raise NotMade(f"{correction.id!r} fits {len(labels):,} rows. Add the row's date to it, as in QXA 2024-03-15")
    return labels


def _rows_of_company(rows: pd.DataFrame, table: Table, row_id: str) -> pd.Index:
    if len(labels := _named(rows, row_id)):
        return labels
    found = next(filter(None, (re.fullmatch(pattern, row_id) for pattern in _DATED_ID)), None)
    if not found:
        return labels
    own = rows.loc[_named(rows, found["company"])]
    fits = row_dates(own, table).dt.strftime("%Y-%m-%d").str.startswith(found["when"])
    # A snapshot also goes by its period's last day.
    if table.name == "companies":
        fits |= own.period_ended_on.dt.strftime("%Y-%m-%d") == found["when"]
    return own.index[fits]


def _named(rows: pd.DataFrame, company: str) -> pd.Index:
    """The rows with this ticker, name or identifier."""
    identifiers = [each for each in rows.company_id.dropna().unique() if company in each.split(SEPARATOR)]
    return rows.index[(rows.ticker == company.upper()) | (rows.name == company) | rows.company_id.isin(identifiers)]


def _in_dollars(correction: Correction, day: pd.Timestamp, rates: ExchangeRates) -> Correction:
    """An amount is converted on its row's date, as the file's own amounts are."""
    if not correction.currency:
        return correction
    rate = rates.dollars_per_unit(pd.Series([correction.currency]), pd.Series([day])).item()
    if pd.isna(rate):
        raise NotMade(f"{correction.currency} has no exchange rate on {day:%Y-%m-%d}")
    return replace(correction, value=correction.value * rate, currency=None)


def _made(
    rows: pd.DataFrame, labels: pd.Index, table: Table, correction: Correction, known_after_days: int
) -> pd.DataFrame:
    known_on = correction.known_on
    if table.name == "deals" and _waits(correction, table):
        return rows
    if table.name != "deals" and known_on and known_on > row_dates(rows.loc[labels], table).min():
        if table.name == "companies":
            return _restated(rows, labels, table, correction)
        # A campaign's end shows from its own date, so it is hidden for long enough if that is no earlier.
        is_end = table[correction.column].known is Known.RESOLUTION and isinstance(correction.value, pd.Timestamp)
        if not (is_end and correction.value >= known_on):
            raise NotMade(f"earlier forecasts would see it, as {table.name} keep no revisions. Empty its known_on")
    rows.loc[labels, correction.column] = correction.value
    if correction.column == "published_on":
        rows.loc[labels, "year"] = row_dates(rows.loc[labels], table).dt.year
    if table.name == "deals" and correction.column in ("status", "announced_on", "resolved_on"):
        rows.loc[labels] = _with_outcome_dated(rows.loc[labels], known_on, known_after_days, rows.announced_on.max())
    return rows


def _restated(companies: pd.DataFrame, labels: pd.Index, table: Table, correction: Correction) -> pd.DataFrame:
    """The snapshots with one more: a copy with the new value, public on the day of the correction."""
    snapshot = companies.loc[labels[-1:]]
    days = row_dates(companies[companies.ticker == snapshot.ticker.item()], table)
    if days.between(days[labels[-1]], correction.known_on, inclusive="right").any():
        raise NotMade("a newer snapshot was public by then")
    copy = snapshot.set_axis([companies.index.max() + 1])
    copy["restated_from"] = copy.restated_from.fillna(days[labels[-1]])
    copy.loc[:, [correction.column, "published_on", "year"]] = (
        correction.value,
        correction.known_on,
        pd.Timestamp(correction.known_on).year,
    )
    return pd.concat([companies, copy])


def _with_outcome_dated(
    deals: pd.DataFrame, known_on: pd.Timestamp | None, known_after_days: int, last_date: pd.Timestamp
) -> pd.DataFrame:
    """Corrected deals with the day on which their outcome became known, which is no sooner than `known_on`."""
    told_on = pd.Series(known_on, deals.index, "datetime64[us]")
    ended_on = pd.concat([deals.resolved_on, told_on], axis=1).max(axis=1)
    assumed = deals.announced_on + pd.Timedelta(days=known_after_days)
    presumed_on = told_on.fillna(assumed.clip(upper=last_date).where(ended_on.isna()))
    return deals.assign(
        outcome_known_on=ended_on.fillna(assumed).clip(lower=deals.announced_on).where(deals.status.isin(RESOLVED)),
        presumed_on=presumed_on.where(deals.status.isin([*RESOLVED, "unknown"])),
    )


def _not_overruled(by_exports: pd.DataFrame, made: list[Correction]) -> tuple[pd.DataFrame, list[str]]:
    """The exports' revisions that come before any correction of their cell, and a note on those that disagree."""
    first = {(each.id, each.column): each.known_on or pd.Timestamp.min for each in reversed(made)}
    last = {(each.id, each.column): each for each in made}
    overruled = [row for row in by_exports.itertuples() if first.get((row.deal_id, row.column), pd.NaT) <= row.known_on]
    newest = {(row.deal_id, row.column): row for row in overruled}
    notes = [
        f"{row.source} now gives {row.column} {row.value} for {row.deal_id}, and {last[cell].source} stands"
        for cell, row in newest.items()
        if row.value != str(last[cell].value)
    ]
    return by_exports.drop(index=[row.Index for row in overruled]), notes
