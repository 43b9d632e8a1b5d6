"""Corrections, and the terms that newer exports change."""

from datetime import date

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import raw, tables
from deal_pipeline.ingest.corrections import read_corrections
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.ingest.revisions import REVISION_TYPES, with_revisions
from deal_pipeline.settings import Settings
from deal_pipeline.warehouse.files import listing
from deal_pipeline_tests.ingest.reading import saved

TODAY = date(2021, 1, 1)
HEADER = "deal_id,target_name,status,announced_on,resolved_on,offer_price_usd,premium_pct,value_musd\n"
FIRST = HEADER + "1,Alder,pending,2020-01-10,,10,25,\n"
RAISED = HEADER + "1,Alder,pending,2020-01-10,,12,25,500\n2,Birch,pending,2020-02-03,,5,,\n"


@pytest.fixture
def valid(tmp_path, monkeypatch):
    """Gives a table from its files and the rows of a corrections file."""
    monkeypatch.setattr(raw, "read_file", lambda *arguments, full_suite: read_file(*arguments))

    def valid(files, *corrections, table="deals", as_of=TODAY):
        for folder in (table, "corrections"):
            (tmp_path / folder).mkdir(exist_ok=True)
        for name, text in files.items():
            saved(tmp_path / table, text, name)
        if corrections:
            saved(tmp_path / "corrections", "\n".join(["table,id,column,value,known_on", *corrections, ""]), "mine.csv")
        read = raw.raw_table(tmp_path / table, listing(tmp_path / table), table, Settings())
        made = read_corrections(tmp_path / "corrections", Settings())
        return tables.valid_table(read, tables.Request(table, Settings(), as_of, TODAY, made))

    return valid


def terms(table, day):
    deal = with_revisions(table.rows, table.revisions, pd.Timestamp(day)).iloc[0]
    return deal[["offer_price_usd", "premium_pct", "value_musd"]].astype(float).fillna(0).round(6).tolist()


def test_a_correction_outlives_a_newer_export(valid):
    table = valid({"a.csv": FIRST, "b.csv": RAISED}, "deals,1,offer_price_usd,11,", "deals,1,target_ticker,aldw,")
    assert (table.rows.offer_price_usd[0], table.rows.target_ticker[0], terms(table, TODAY)[0]) == (11, "ALDW", 11)
    assert any("b.csv now gives offer_price_usd 12.0" in note for note in table.notes)


def test_a_revision_shows_from_its_day_and_the_first_terms_stay(valid):
    table = valid({"a.csv": FIRST}, "deals,1,offer_price_usd,14,2020-04-01", "deals,1,offer_price_usd,$12,2020-03-01")
    assert table.rows.offer_price_usd.tolist() == [10]
    assert [terms(table, day)[:2] for day in ("2020-02-29", "2020-03-01", "2020-04-01")] == [
        [10, 25],
        [12, 50],
        [14, 75],
    ]
    assert valid({}, as_of=date(2020, 3, 31)).revisions.value.tolist() == ["12.0"]


@pytest.mark.parametrize(
    ("name", "known_on"),
    [("2020-02-07.csv", "2020-02-07"), ("a.csv", "2020-02-03"), ("from-2019-01-01.csv", "2020-02-03")],
)
def test_a_newer_export_revises_the_terms_whatever_the_order_of_names(name, known_on, valid):
    table = valid({"old.csv": FIRST, name: RAISED})
    assert terms(table, pd.Timestamp(known_on) - pd.Timedelta(days=1)) == [10, 25, 0]
    assert terms(table, known_on) == [12, 50, 500] and table.conflicts.empty
    assert any("day that is not known" in note for note in table.notes) == (name != "2020-02-07.csv")


def test_an_undated_change_counts_no_sooner_than_the_next_dated_export(valid):
    again = RAISED.replace(",12,", ",13,")
    table = valid({"a.csv": FIRST, "b.csv": RAISED, "2020-03-02.csv": again, "2020-04-01.csv": again})
    assert [terms(table, day)[0] for day in ("2020-03-01", "2020-03-02", TODAY)] == [10, 13, 13]


def test_another_vendor_s_figure_is_no_revision(valid):
    other = "master_deal_no,tmanames,status,dateann,pr\n77,Alder,Pending,2020-01-10,12\n"
    table = valid({"a.csv": FIRST, "b.csv": other})
    assert len(table.rows) == 1 and table.revisions.empty and "offer_price_usd" in set(table.conflicts.column)
    same_id = {"b.csv": other.replace("77,", "1,")}
    assert "offer_price_usd" not in set(valid(same_id, "deals,1,offer_price_usd,12,").conflicts.column)


def test_a_corrected_outcome_counts_from_when_it_was_known(valid):
    corrections = ("deals,1,status,Failed,2020-06-01", "deals,1,resolved_on,2020-05-20,2020-06-01")
    deal = valid({"a.csv": FIRST}, *corrections).rows.iloc[0]
    assert (deal.status, deal.outcome_known_on) == ("failed", pd.Timestamp("2020-06-01"))
    assert valid({}, as_of=date(2020, 5, 31)).rows.status.tolist() == ["pending"]


def test_a_snapshot_is_corrected_in_place_or_restated_on_a_day(valid):
    files = {"a.csv": "year,ticker,eps,market_cap_musd\n2018,QXA,1,5\n2019,QXA,2,5\n"}
    corrections = (
        "companies,QXA 2018,market_cap_musd,€100,",
        "companies,QXA,eps,3,2020-03-02",
        "companies,QXA 2019,market_cap_musd,6,2020-03-02",
        "companies,QXA 2018,eps,9,2020-05-01",
    )
    table = valid(files, *corrections, table="companies")
    assert table.rows[["year", "eps"]].to_numpy().tolist() == [[2018, 1], [2019, 2], [2020, 3]]
    assert table.rows.market_cap_musd[0] == pytest.approx(114.5) and table.rows.published_on[2] == pd.Timestamp(
        "2020-03-02"
    )
    assert table.rows.market_cap_musd.tolist()[1:] == [5, 6]
    assert table.read == table.kept == 3 and table.rows.restated_from[2] == pd.Timestamp("2019-12-31")
    assert "a newer snapshot" in table.notes[1]


def test_a_correction_that_cannot_be_made_is_named(valid):
    files = {"a.csv": "ticker,date,close\nQXA,2020-03-02,2000\nQXA,2020-03-03,21\n"}
    corrections = (
        "prices,QXA 2020-03-02,close_usd,20,",
        "prices,QXB,name,B,",
        "prices,QXA,close_usd,1,",
        "prices,QXA 2020-03-03,close_usd,1,2020-04-01",
    )
    table = valid(files, *corrections, table="prices")
    assert table.rows.close_usd.tolist() == [20, 21]
    causes = [
        "1 of 4",
        "row 3 is not used: no row",
        "row 4 is not used: 'QXA' fits 2 rows",
        "row 5 is not used: earlier forecasts",
    ]
    assert all(cause in note for cause, note in zip(causes, table.notes, strict=True))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("deal,1,value_musd,5,", "table 'deal' is none of"),
        ("deals,1,price,5,", "no column 'price'"),
        ("deals,1,ending,broke,", "cannot be corrected"),
        ("deals,1,value_musd,-5,", "not a number of 0 or more"),
        ('deals,1,value_musd,"1,500",', "two ways"),
        ("deals,1,resolved_on,03/04/2020,", "two ways"),
        ("deals,1,status,,", "cannot be empty"),
        ("deals,1,value_musd,5,03/04/2020", "cannot be told apart"),
    ],
)
def test_a_bad_correction_stops_the_run(row, cause, valid):
    with pytest.raises(PipelineError, match=f"mine.csv.*{cause}"):
        valid({"a.csv": FIRST}, row)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(
    st.dictionaries(st.integers(0, 9), st.integers(1, 99), max_size=4),
    st.lists(st.integers(0, 9), min_size=1, max_size=4),
)
def test_each_row_gets_the_last_offer_known_on_its_own_day(offers, days):
    start = pd.Timestamp(2020, 1, 1)
    rows = [("1", "offer_price_usd", offer, start + pd.Timedelta(days=day), "") for day, offer in offers.items()]
    revisions = pd.DataFrame(rows, columns=list(REVISION_TYPES)).astype(REVISION_TYPES)
    deals = pd.DataFrame({"deal_id": "1", "offer_price_usd": 0.5, "premium_pct": 0.0}, [7] * len(days))
    on = pd.Series(start + pd.to_timedelta(days, "D"), deals.index)
    expected = [offers.get(max((each for each in offers if each <= day), default=None), 0.5) for day in days]
    assert with_revisions(deals, revisions, on).offer_price_usd.tolist() == expected
