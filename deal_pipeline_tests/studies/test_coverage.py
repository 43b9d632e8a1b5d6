"""What is counted, asked and said where the data stops."""

from datetime import date

import pandas as pd
import pytest

from deal_pipeline.features.deals import deal_features
from deal_pipeline.ingest import raw
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.ingest.tables import Request, valid_table
from deal_pipeline.reports.summary import of_table
from deal_pipeline.settings import Settings
from deal_pipeline.settings.studies import CompletionSettings
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse import stamp
from deal_pipeline.warehouse.files import listing
from deal_pipeline_tests.features.markets import company, deal, market_of
from deal_pipeline_tests.ingest.reading import saved

HEADER = "deal_id,target_name,status,announced_on,resolved_on\n"
UNDATED_WITHDRAWALS = f"""{HEADER}1,A,completed,2016-01-10,2016-03-01
2,B,failed,2016-01-10,
3,C,completed,2019-01-10,2019-01-20
4,D,failed,2019-01-10,
5,E,pending,2020-06-01,
"""


@pytest.fixture(autouse=True)
def quick_reading(monkeypatch):
    """Great Expectations runs only where it has something to find, which gives the same rows."""
    monkeypatch.setattr(raw, "read_file", lambda *arguments, full_suite: read_file(*arguments))


def table_of(folder, text, as_of, name="deals", today=None):
    saved(folder, text)
    request = Request(name, Settings(), as_of, today or date.today())
    return valid_table(raw.raw_table(folder, listing(folder), name, Settings()), request)


def completion(table, as_of, **settings):
    market = market_of(as_of, deals=[])
    return STUDIES["completion"].candidates(table.rows, market, CompletionSettings(**settings))


@pytest.mark.parametrize(("as_of", "outcomes"), [("2019-12-31", [0, 1, -1, -1]), ("2020-06-01", [0, 1, 0, 1, -1])])
def test_a_completion_counts_only_once_an_undated_withdrawal_would(as_of, outcomes, tmp_path):
    table = table_of(tmp_path, UNDATED_WITHDRAWALS, date.fromisoformat(as_of))
    assert completion(table, as_of).rows.outcome.fillna(-1).tolist() == outcomes
    assert table.rows.status[2] == "completed"


def test_a_deal_that_closed_within_the_lag_is_not_asked_about(tmp_path):
    table = table_of(tmp_path, UNDATED_WITHDRAWALS, date(2021, 1, 1))
    reasons = completion(table, "2021-01-01", decision_lag_days=30).reasons
    assert reasons.dropna().to_dict() == {2: "ended within the decision lag"}


def test_the_data_ends_on_its_last_date_and_a_future_one_does_not_move_that(tmp_path):
    text = f"{HEADER}1,A,pending,2020-03-02,\n2,B,completed,2020-01-10,2020-03-04\n3,C,pending,2021-06-01,\n"
    assert table_of(tmp_path, text, date(2020, 12, 1), today=date(2020, 12, 1)).data_end == date(2020, 3, 4)
    assert table_of(tmp_path, text, date(2020, 12, 1), today=date(2022, 1, 1)).data_end == date(2020, 12, 1)


@pytest.mark.parametrize(("last", "covered"), [("2020-12-02", "2020-12-02"), ("2020-12-29", "2020-12-31")])
def test_a_busy_table_covers_the_rest_of_its_month_only_if_that_is_short(last, covered, tmp_path):
    rows = "".join(f"A,{day.date()}\n" for day in pd.bdate_range("2020-01-01", last))
    table = table_of(tmp_path, f"ticker,started_on\n{rows}", date(2021, 6, 1), "campaigns")
    assert str(table.coverage[1]) == covered
    assert (table.counted_through - table.data_end).days == (10 if last == covered else 9)


def test_counts_past_a_table_s_end_are_missing_but_an_open_campaign_is_still_open():
    market = market_of(
        deals=[deal(1, "A Inc", "2019-06-01"), deal(2, "B Inc", "2021-06-01")],
        companies=[company("A", 2021), company("BUSY", 2021)],
        campaigns=[{"ticker": "BUSY", "started_on": "2019-12-01"}],
    )
    market.coverage["campaigns"] = (pd.Timestamp("2010-01-01"), pd.Timestamp("2019-12-31"))
    market.coverage["deals"] = (pd.Timestamp("2010-01-01"), pd.Timestamp("2021-05-31"))
    counts = ["campaigns_2y", "bidder_is_activist", "bids_1y", "bids_made_2y", "is_repeat_bid", "rival_bids"]
    features = deal_features(market.deals, 0, market)[counts]
    assert features.iloc[0].eq(0).all()
    assert features.iloc[1].isna().all()
    asked = STUDIES["activism"].candidates(market.snapshots, market, None)
    assert asked.rows.campaigns_5y.isna().all()
    assert asked.reasons.dropna().to_dict() == {1: "already under a campaign"}


@pytest.mark.parametrize("ended_on", [None, "2022-06-01"])
def test_a_campaign_lapses_whether_or_not_it_ends_later(ended_on):
    campaign = {"ticker": "A", "name": "A Inc", "started_on": "2017-06-01", "ended_on": ended_on}
    market = market_of(companies=[company("A", 2019), company("A", 2020)], campaigns=[campaign])
    assert STUDIES["activism"].candidates(market.snapshots, market, None).rows.is_under_campaign.tolist() == [1, 0]


def test_the_summary_names_a_stale_table_and_a_lost_column(tmp_path):
    text = "year,ticker,market_cap_musd,insider_pct\n2019,A,100,5\n2020,A,110,\n"
    table = table_of(tmp_path, text, date(2021, 6, 1), "companies")
    assert table.lost_columns == ["insider_pct"]
    fresh = "\n".join(of_table("companies", table, date(2022, 3, 31)))
    assert "of 2020, has lost columns that the one before had: insider_pct" in fresh
    assert "stale" not in fresh
    assert "is stale: it ends on 2020-12-31" in "\n".join(of_table("companies", table, date(2022, 4, 1)))


def test_a_run_s_words_are_recalled_only_until_a_table_goes_stale(tmp_path):
    (tmp_path / "dagster").mkdir()
    stamp.remember(tmp_path, "inputs", date(2021, 1, 2), date(2020, 12, 31), [date(2021, 2, 4)], ["fresh"])
    assert stamp.recall(tmp_path, "inputs", date(2021, 2, 4)) == ["fresh"]
    assert stamp.recall(tmp_path, "inputs", date(2021, 2, 5)) is None
