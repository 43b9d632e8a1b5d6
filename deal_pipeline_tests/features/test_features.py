import numpy as np
import pandas as pd
import pytest

from deal_pipeline.features.percentiles import PAPER_FEATURES
from deal_pipeline.features.ratios import PAPER_VARIABLES
from deal_pipeline.features.sentiment import sentiment_window
from deal_pipeline.ingest.entities import METHODS, link, parties
from deal_pipeline_tests.features.markets import company, market_of


def snapshots(*companies):
    return market_of(companies=list(companies)).snapshots.set_index("ticker")


def test_the_paper_has_46_variables_and_20_are_ranked_by_industry():
    assert len(PAPER_VARIABLES) == 46 and sum(name.endswith("_in_industry") for name in PAPER_FEATURES) == 20


def test_ratios_take_negative_capex_and_a_zero_denominator_is_missing():
    row = snapshots(
        company("A", 2020, free_cash_flow_musd=30, capex_musd=-10, ebit_musd=5, interest_expense_musd=0)
    ).loc["A"]
    assert row.fcf_to_capex == 3 and np.isnan(row.interest_cover)


def test_a_young_firm_s_repeated_returns_are_missing():
    row = snapshots(company("A", 2020, return_1y_pct=5, return_2y_pct=40, return_3y_pct=40, return_4y_pct=40)).loc["A"]
    assert row[["return_1y_pct", "return_2y_pct", "return_3y_pct", "return_4y_pct"]].fillna(0).tolist() == [5, 40, 0, 0]


def test_share_classes_are_one_company_and_a_fund_is_none():
    rows = snapshots(
        company("AA", 2020, name="Alpha Inc Class A", volume_30d_shares=1),
        company("AB", 2020, name="Alpha Inc Class B", volume_30d_shares=9),
        company("VR", 2020, name="Some Index Fund", market_cap_musd=None),
    )
    assert list(rows.index) == ["AB"]


def test_names_in_other_scripts_are_different_companies():
    assert len(snapshots(company("1", 2020, name="佛山塑料"), company("2", 2020, name="东方材料"))) == 2


def test_a_small_industry_is_ranked_in_its_whole_sector_and_within_its_year():
    big = [company(f"B{n}", 2020, sector="S", industry="Big", roe_pct=n) for n in range(10)]
    small = [
        company("S0", 2020, sector="S", industry="Small", roe_pct=-1),
        company("S1", 2020, sector="S", industry="Small", roe_pct=4.5),
    ]
    ranks = snapshots(*big, *small, company("L", 2021, sector="S", industry="Big", roe_pct=99)).roe_pct_in_industry
    assert ranks[["B0", "B9", "S0", "S1"]].tolist() == pytest.approx([5, 95, 100 * 0.5 / 12, 100 * 6.5 / 12])


def named(identifier, ticker, name, on="2020-01-01"):
    return parties(
        pd.DataFrame({"company_id": [identifier], "ticker": [ticker], "name": [name]}), on=pd.Series([pd.Timestamp(on)])
    )


@pytest.mark.parametrize(
    ("other", "method"),
    [
        (("US0000000001", "NEW", "Renamed Corp"), "identifier"),
        ((None, "ALP US Equity", "ALPHA WIDGETS INCORPORATED (OLD)"), "ticker"),
        ((None, "ALP", None), "ticker"),
        ((None, "1518855D", "Alpha Widgets, Inc."), "name"),
        ((None, "ALP", "Beta Mining"), None),
        ((None, "ALP", None, "2005-01-01"), None),
        (("US0000000002", None, "Alpha Widgets Inc"), None),
    ],
)
def test_companies_match_by_identifier_then_checked_ticker_then_name(other, method):
    links = link(named("US0000000001", "ALP", "Alpha Widgets Inc"), named(*other))
    assert [METHODS[each] for each in links.method] == ([method] if method else [])


def test_unnamed_bidders_are_not_one_bidder():
    assert link(named(None, None, "Investors"), named(None, None, "INVESTORS")).empty


@pytest.mark.parametrize(("lag", "days"), [(0, 90), (31, 121)])
def test_the_sentiment_window_ends_before_the_as_of_date_and_gaps_fade(lag, days):
    scores = [
        {"ticker": "A", "scored_on": day, "score": score} for day, score in (("2020-06-24", 0.8), ("2020-06-30", -1))
    ]
    as_of = pd.Series([pd.Timestamp("2020-06-30")])
    window = (
        sentiment_window(named(None, "A", None), as_of, lag, market_of(sentiment=scores).sentiment_scores)
        .filter(like="@")
        .iloc[0]
    )
    assert len(window) == days
    assert window[["sentiment@-7", "sentiment@-6", "sentiment@-1"]].tolist() == pytest.approx([0, 0.8, 0.4])
