"""Company figures that come out late, their gaps, and ratios over a negative amount."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline.features.ratios import RATIOS, WITH_TELLING_GAPS
from deal_pipeline.schema import Kind
from deal_pipeline.schema.companies import COMPANIES
from deal_pipeline.settings import Settings
from deal_pipeline.settings.studies import recipe
from deal_pipeline.training.examples import examples_of
from deal_pipeline.training.fitting import fit_levels
from deal_pipeline.training.folds import split
from deal_pipeline.training.gaps import with_gaps_hidden
from deal_pipeline.training.plan import study_plan
from deal_pipeline.training.scores import score
from deal_pipeline_tests.features.markets import company, deal, market_of


def snapshots(*companies):
    return market_of(companies=list(companies)).snapshots.set_index(["ticker", "year"])


def test_a_snapshot_knows_only_the_pay_of_the_year_before():
    rows = snapshots(
        company("A", 2019, executive_pay_musd=4, board_pay_musd=2, free_cash_flow_musd=8),
        company("A", 2020, executive_pay_musd=50, free_cash_flow_musd=20, market_cap_musd=200),
    )[["pay_to_market_cap_pct", "fcf_to_executive_pay", "fcf_to_board_pay"]]
    assert rows.loc["A", 2019].isna().all()
    assert rows.loc["A", 2020].tolist() == [2, 5, 10]


def test_every_ratio_of_a_column_with_telling_gaps_is_listed():
    numbers = [column for column in COMPANIES.columns if column.kind in (Kind.NUMBER, Kind.FLAG)]
    whole = {column.name: place + 2.0 for place, column in enumerate(numbers)}
    lacking = whole | {column.name: None for column in numbers if column.has_telling_gaps}
    firms = {"WHOLE": whole, "LACKING": lacking}
    rows = snapshots(*(company(name, year, **firms[name]) for name in firms for year in (2019, 2020)))[list(RATIOS)]
    is_lost = rows.loc["WHOLE", 2020].notna() & rows.loc["LACKING", 2020].isna()
    assert set(rows.columns[is_lost]) == set(WITH_TELLING_GAPS)


def test_a_gap_takes_the_value_of_the_year_s_next_firm_in_size():
    features = pd.DataFrame(
        {
            "year": [2019] * 4 + [2020] * 4,
            "pay": [np.nan, 9, 1, np.nan, np.nan, np.nan, np.nan, 5],
            "other": np.nan,
        }
    )
    hidden = with_gaps_hidden(features, ["pay"], pd.Series([95, 90, 10, 5, 1, 2, 3, 4]), seed=0)
    assert hidden.pay[:4].tolist() == [9, 9, 1, 1]
    assert hidden.pay[4:].isna().all()
    assert hidden.other.isna().all()


@pytest.fixture(scope="module")
def neglected_targets():
    """Firms that lack their CEO's tenure get bids twice as often, which is too weak for the audit. Nothing else tells."""
    random = np.random.default_rng(0)
    companies = []
    deals = []
    for year in (2019, 2020):
        for number in range(2000):
            ticker = f"T{year}X{number}"
            is_neglected = random.random() < 0.3
            tenure = None if is_neglected else random.uniform(1, 20)
            companies.append(company(ticker, year, ceo_tenure_years=tenure))
            if random.random() < (0.4 if is_neglected else 0.2):
                deals.append(deal(len(deals), f"{ticker} Inc", f"{year + 1}-06-01", target_ticker=ticker))
    plan = study_plan(Settings(), "takeover")
    return plan, examples_of(plan, market_of(companies=companies, deals=deals), ["companies", "deals"])


@pytest.mark.parametrize("imputer", ["none", "median"])
def test_no_model_learns_that_a_gap_foretells_a_bid(imputer, neglected_targets):
    plan, examples = neglected_targets
    plan = replace(plan, recipes={"trees": recipe(imputer=imputer, model="lightgbm")})
    fold = split(plan, examples, 2020)
    scores = score(plan, fold, fit_levels(plan, fold)).rows.score
    is_gap = fold.features.ceo_tenure_years_in_year.isna()
    assert roc_auc_score(examples.of_year(2020).rows.outcome, is_gap) > 0.58
    assert scores[is_gap].mean() == pytest.approx(scores[~is_gap].mean(), abs=0.05)


@pytest.mark.parametrize(
    ("ratio", "figures"),
    [
        ("ev_to_ebitda", {"enterprise_value_musd": 500, "ebitda_musd": -10}),
        ("net_debt_to_ebitda", {"net_debt_musd": 400, "ebitda_musd": -10}),
        ("price_to_earnings", {"price_to_earnings": -30}),
        ("payout_ratio_pct", {"payout_ratio_pct": -40}),
        ("price_to_book", {"price_to_book": -2}),
        ("assets_to_equity", {"assets_to_equity": -5}),
        ("roe_pct", {"roe_pct": 80, "net_income_musd": -8, "assets_to_equity": -5}),
        ("dividends_to_equity", {"dividends_musd": 1, "total_assets_musd": 50, "assets_to_equity": -5}),
        ("ev_to_sales", {"ev_to_sales": -3, "revenue_musd": -1}),
    ],
)
def test_a_ratio_over_a_negative_amount_has_no_value_and_no_rank(ratio, figures):
    sound = {name: abs(value) for name, value in figures.items()}
    rows = snapshots(company("LOSS", 2020, **figures), company("SOUND", 2020, **sound))[[ratio, f"{ratio}_in_year"]]
    assert rows.loc["LOSS", 2020].isna().all()
    assert rows.loc["SOUND", 2020].iloc[1] == 50


def test_net_cash_and_losses_keep_their_sign_over_a_positive_amount():
    row = snapshots(company("A", 2020, net_debt_musd=-20, ebitda_musd=10, net_income_musd=-5)).iloc[0]
    assert [row.net_debt_to_ebitda, row.earnings_yield_pct] == [-2, -5]
