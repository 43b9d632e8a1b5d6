"""An experiment's page says which rows and columns its models had."""

from dataclasses import replace

import numpy as np
import pytest

from deal_pipeline.experiments.comparing import compare, experiment_plan
from deal_pipeline.experiments.partial_sigmoid import EXPERIMENT
from deal_pipeline.reports.experiment import experiment_page
from deal_pipeline.settings import Settings
from deal_pipeline.settings.studies import recipe
from deal_pipeline.training.examples import examples_of
from deal_pipeline_tests.features.markets import company, market_of
from deal_pipeline_tests.homes import made_up_deals

DEALS = made_up_deals(a_year=97, years=range(2015, 2021))
UNDER_SAMPLED = recipe(features="bidder", imputer="median", sampler="random-under", model="logit")


def compared(bidders_with_accounts):
    """The comparison of 2020, and its page. Each of 97 bidders makes one bid a year."""
    random = np.random.default_rng(0)
    companies = [
        company(f"B{number}", year, name=f"Bidder {number}", total_assets_musd=random.uniform(50, 500))
        for number in range(bidders_with_accounts)
        for year in range(2014, 2020)
    ]
    design = replace(EXPERIMENT.design(1, False), recipes={"logit": UNDER_SAMPLED})
    plan = experiment_plan(Settings(), EXPERIMENT, design)
    examples = examples_of(plan, market_of(deals=DEALS, companies=companies), ["deals", "companies"])
    comparison = compare(EXPERIMENT, design, plan, examples, 2020)
    return comparison, experiment_page(EXPERIMENT, design, {2020: comparison}, False).decode()


@pytest.fixture(scope="module")
def with_accounts():
    return compared(bidders_with_accounts=27)


def test_the_partial_sigmoid_runs_on_the_deals_whose_bidder_has_accounts(with_accounts):
    comparison, page = with_accounts
    assert comparison.test_rows == 27
    assert "bidder_assets_musd" not in set(comparison.dropped.feature)
    assert "Only rows whose bidder has accounts" in page


def test_each_seed_is_a_fit_of_its_own(with_accounts):
    comparison, page = with_accounts
    row = comparison.board.iloc[0]
    assert row.worst_seed < row.g_mean < row.best_seed
    assert "the mean of 5 fits" in page


def test_with_too_few_accounts_the_page_says_so_and_names_the_dropped_columns():
    comparison, page = compared(bidders_with_accounts=4)
    reasons = comparison.dropped.set_index("feature").reason
    assert comparison.test_rows == 97
    assert reasons.bidder_assets_musd == "filled for only 4% of training rows"
    assert reasons.bidder_roe_pct.startswith("empty")
    assert "cannot test the paper in 2020: it has 24 rows whose bidder has accounts" in page
    assert "Dropped columns" in page
    assert "filled for only 4%" in page
