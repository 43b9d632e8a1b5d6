"""The book and the changes, on a made-up market."""

from dataclasses import replace
from datetime import UTC, date, datetime

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.inspection import inspect_file
from deal_pipeline.ingest.positions import read_positions
from deal_pipeline.loading import market_of
from deal_pipeline.reports.book import book_lines
from deal_pipeline.reports.changes import change_lines
from deal_pipeline.settings import Settings, parse_settings
from deal_pipeline.trading.book import book_of, exposures, totals
from deal_pipeline.trading.changes import Run, changes_of
from deal_pipeline.trading.watching import naming
from deal_pipeline.warehouse.files import listing
from deal_pipeline_tests.homes import typed

NOBODY = replace(market_of({}, Settings()), as_of=pd.Timestamp("2024-06-30"))


def deal(deal_id, ticker, status="pending", announced_on="2024-05-01", **terms):
    named = {"target_ticker": ticker, "target_name": f"{ticker} Works", "bidder_name": f"Buyer {deal_id}"}
    return {"deal_id": deal_id, "status": status, "announced_on": announced_on, "kind": "takeover"} | named | terms


def market(*deals, **tables):
    return replace(NOBODY, deals=typed("deals", deals), **{name: typed(name, rows) for name, rows in tables.items()})


def quote(deal_id, offer, fails=0.1, **others):
    prices = {"price_usd": 20, "offer_usd": offer, "break_price_usd": 15, "spread_pct": offer and 5 * (offer - 20)}
    return {"deal_id": deal_id, "failure_probability": fails, "expected_return_pct": offer and 2} | prices | others


MARKET = market(
    deal("A", "AAA"),
    deal("A2", "AAA", same_deal_as="A"),
    deal("B1", "BBB"),
    deal("B2", "BBB"),
    deal("S", "SSS", has_stock=1, exchange_ratio=0.5, bidder_ticker="BUY", bidder_name="Buyco"),
    deal("N", "NNN"),
    deal("STALE", "OLD"),
    deal("O", "OOO"),
    deal("E", "EEE", "failed", resolved_on="2024-06-01", ending="broke"),
    deal("LONG AGO", "REUSED", "completed", "2010-01-01", resolved_on="2010-06-01"),
    companies=[{"ticker": "BUY", "name": "Buyco Inc", "year": 2023}],
)
SHEET = pd.DataFrame(
    [
        quote("A", 22),
        quote("B1", 21, fails=0.8),
        quote("B2", 24, fails=0.2),
        quote("S", 23),
        quote("N", None, price_note="no offer price"),
        quote("STALE", None, price_note="the price is stale"),
        quote("O", 22, probably_over="last traded on 2024-01-02"),
    ]
)


def positions(folder, text, options=None):
    (folder / "book.csv").write_text(text)
    return read_positions(folder, listing(folder), parse_settings(options or {}, "settings"))


@pytest.fixture(scope="module")
def book(tmp_path_factory):
    rows = ",aaa US Equity,100,18\nA2,,-300,\n,BBB,10,\nB1,,10,\n,SSS,10,2000\n,BUY,-5,\n,NNN,10,\n,OLD,10,\n,OOO,10,\n"
    rows += ",EEE,10,\n,REUSED,10,\nnothing,,10,\n,AAA,,\n"
    return book_of(positions(tmp_path_factory.mktemp("book"), f"deal_id,ticker,shares,cost\n{rows}"), SHEET, MARKET)


@pytest.mark.parametrize(
    ("row", "deal_id", "state", "figures", "note"),
    [
        (2, "A", "open", [200, 500, 40, 200], ""),
        (3, "A", "open", [-600, -1500, -120, None], ""),
        (4, "B2", "open", [40, 50, 4, None], "another bid is open: B1 by Buyer B1"),
        (5, "B1", "open", [10, 50, 4, None], "another bid is open: B2"),
        (6, "S", "open", [30, 50, 4, None], "moves with the bidder's price; the cost is too high"),
        (7, "", "no open deal", [None] * 4, "it is the bidder for SSS Works"),
        (8, "N", "open", [None, 50, None, None], "no offer price"),
        (9, "STALE", "open", [None] * 4, "the price is stale"),
        (10, "O", "probably over", [None] * 4, "last traded on"),
        (11, "E", "ended", [None] * 4, "broke on 2024-06-01"),
        (12, "", "no match", [None] * 4, "has the ticker REUSED"),
        (13, "nothing", "no match", [None] * 4, "no deal has the id nothing"),
        (14, "A", "open", [None] * 4, ""),
    ],
)
def test_each_position_has_its_figures_or_says_why_not(row, deal_id, state, figures, note, book):
    found = book.rows.fillna({"deal_id": "", "note": ""}).set_index("row_number").loc[row]
    values = found[["gain_if_completed_usd", "loss_if_broken_usd", "expected_gain_usd", "gain_on_cost_usd"]]
    assert (found.deal_id, found.state) == (deal_id, state)
    assert [None if pd.isna(value) else round(value, 6) for value in values] == figures
    assert note in found.note and bool(note) == bool(found.note)


def test_totals_count_only_known_figures_and_exposures_net_lots(book):
    assert totals(book.rows).loc["loss_if_broken_usd"].tolist() == [-800, 6]
    assert exposures(book.rows).loc[0, ["deal_id", "shares", "worst_usd"]].tolist() == ["A", -200, 400]
    assert "  these match no deal or company: REUSED, nothing" in book_lines(book, False)
    assert {"A", "A2", "B1", "B2", "BUY"} <= set(book.watched) and "LONG AGO" not in book.watched


def test_without_a_deal_sheet_no_total_is_given(tmp_path):
    book = book_of(positions(tmp_path, "ticker,shares\nAAA,1\n"), pd.DataFrame(), MARKET)
    assert totals(book.rows).total.isna().all() and "out of date" in book.rows.note[0]


def test_a_brokers_file_is_read_by_its_mapping_and_its_sides(tmp_path):
    options = {"positions": {"columns": {"shares": "Held"}}}
    rows = positions(tmp_path, 'Symbol,Held,Side\nAAA,"1,200",Short\nBBB,5,long\n', options).rows
    assert rows.shares.tolist() == [-1200, 5]
    assert "only watched" in inspect_file(tmp_path / "book.csv", "positions", None)[0]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("ticker,shares\nAAA,1\nBBB,many\n", "row 3: 'many'"),
        ("ticker,shares\nAAA,1\n,2\n", "row 3: it has no deal_id or ticker"),
        ("name,shares\nAAA,1\n", "no column gives deal_id or ticker"),
    ],
)
def test_a_bad_position_stops_the_run(text, fault, tmp_path):
    with pytest.raises(PipelineError, match=f"(?s)raw/positions/book.csv.*{fault}"):
        positions(tmp_path, text)


def run(day, now, before=None, has_webhook=True, backdated_to=None, stale=None, **steps):
    """A run on a day of July that watches AAA and the deal G. Each deal in `steps` has a first forecast of 10%, moved by prices."""
    rows = [(deal_id, *step) for deal_id, move in steps.items() for step in (("first forecast", 0.1), ("prices", move))]
    seen = Run(
        at=july(day),
        market=now,
        sheet=pd.DataFrame(),
        steps=pd.DataFrame(rows, columns=["deal_id", "step", "failure_change"]),
        stale=stale or {},
        watched=naming(pd.DataFrame({"ticker": ["AAA"], "name": ["AAA Works"]})).assign(deal_id="G"),
        is_simulated=False,
        backdated_to=backdated_to,
    )
    return changes_of(seen, before, 0.05, has_webhook)


def july(day):
    return datetime(2024, 7, day, tzinfo=UTC)


OPEN = market(deal("A", "AAA"), deal("B", "BBB"), deal("C", "CCC"), deal("G", "GGG"))
LATER = market(
    deal("A", "AAA"),
    deal("B", "BBB", "failed", resolved_on="2024-06-20", ending="broke"),
    deal("C", "CCC"),
    deal("R", "AAA", announced_on="2024-06-25"),
    deal("D", "DDD", announced_on="2024-06-26"),
    deal("HISTORY", "HHH", "completed", "2015-01-01", resolved_on="2015-06-01"),
    campaigns=[{"name": "KKK Works", "started_on": day, "activist": "Gadfly"} for day in ("2015-01-01", "2024-06-01")],
    events=[{"name": name, "occurred_on": "2024-06-27", "kind": "lawsuit"} for name in ("AAA WORKS INC", "CCC Works")],
)


@pytest.fixture(scope="module")
def first():
    return run(1, OPEN, A=0, C=0)


@pytest.fixture(scope="module")
def second(first):
    return run(2, LATER, first, stale={"prices": "2024-01-31"}, A=0.002, C=0.2)


def test_a_first_run_says_so_and_alerts_nobody(first):
    assert first.rows.empty and first.alerts.empty and "first run" in change_lines(first, july(1))[0]


def test_a_run_tells_what_is_new_and_not_what_history_was_added(second):
    assert second.rows[["kind", "name", "is_watched"]].to_numpy().tolist() == [
        ["gone from the files", "GGG Works", True],
        ["new bid", "AAA Works", True],
        ["event", "AAA WORKS INC", True],
        ["ended", "BBB Works", False],
        ["new deal", "DDD Works", False],
        ["move", "CCC Works", False],
        ["new campaign", "KKK Works", False],
        ["stale table", "raw/prices/", False],
    ]
    lines = change_lines(second, july(2))
    assert "  deals ended: 1 (1 broke)" in lines
    assert "    CCC Works (CCC): move: chance of failure 10.0% to 30.0%: prices +20.0 pt" in lines
    assert second.alerts.text.str.extract(": (new bid|gone|event)")[0].tolist() == ["new bid", "gone", "event"]


def test_a_run_with_nothing_new_keeps_the_changes_with_their_dates_and_repeats_nothing(second):
    third = run(3, LATER, second, stale={"prices": "2024-01-31"})
    assert third.rows.key.tolist() == second.rows.key.tolist() and (third.since, third.found_at) == (july(1), july(2))
    assert change_lines(third, july(3)) == ["changes: none since the run of 2024-07-02 00:00 UTC"]
    assert len(third.alerts) == len(second.alerts)


def test_a_backdated_run_is_no_news_and_nor_is_the_return_from_it(second):
    replay = run(3, OPEN, second, backdated_to=date(2024, 5, 2), A=0.5)
    back = run(4, LATER, replay, A=0.002, C=0.2)
    assert "replay" in change_lines(replay, july(3))[0]
    assert (back.found_at, back.backdated_to, len(back.alerts)) == (july(2), None, len(second.alerts))


def test_a_watched_ending_is_alerted_once_and_only_to_a_webhook_that_was_set(first):
    failed = deal("A", "AAA", "failed", resolved_on="2024-06-29")
    told = run(3, market(failed | {"ending": "broke"}), run(2, market(failed), first))
    assert told.alerts.text.str.extractall("ended, 2024-06-29: (failed|broke)")[0].tolist() == ["failed"]
    assert run(2, market(failed), first, has_webhook=False).alerts.empty


@settings(max_examples=3)
@given(st.lists(st.sampled_from([0.03, -0.03, 0.06]), min_size=3, max_size=3))
def test_a_move_is_measured_from_the_last_alert(first, drifts):
    changes, level, unalerted, expected = first, 0, 0, 0
    for day, drift in enumerate(drifts, 2):
        level += drift
        unalerted += drift
        if abs(unalerted) > 0.05:
            expected, unalerted = expected + 1, 0
        changes = run(day, OPEN, changes, A=level, C=level)
        assert len(changes.alerts) == expected
