"""No forecast may see the future."""

import shutil
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline.api import sql
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.dating import as_it_stood
from deal_pipeline.studies import STUDIES
from deal_pipeline_tests.homes import (
    ONE_LOGIT,
    build,
    folds_in,
    forecast,
    home_of,
    made_up_deals,
    simulated_home,
    typed,
)

# Every kind of fitted step has a part in the forecast.
EVERY_STEP = "".join(
    f"""[studies.{study}]
default_recipes = false
recipes.trees.model = {{ name = "lightgbm", trees = 20 }}
recipes.steps = {{ imputer = "knn", selector = "chi-square", sampler = "smote", model = "logit", tune.trials = 2 }}
"""
    for study in STUDIES
)
CUT = pd.Timestamp("2023-03-15")


def assert_same(earlier, later):
    both = earlier.merge(later, on=["year", "id"], how="left")
    assert len(both) > 50
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-9)


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """A market, and exports of it as it stood on an earlier day."""
    whole = simulated_home(tmp_path_factory.mktemp("whole"), settings=EVERY_STEP)
    build(whole, *(f"valid_{name}" for name in TABLES))
    tables = {name: as_it_stood(typed(name, sql(whole, f"FROM {name}")), table, CUT) for name, table in TABLES.items()}
    return whole, home_of(tmp_path_factory.mktemp("earlier"), EVERY_STEP, **tables)


@pytest.mark.xdist_group("time")
@pytest.mark.parametrize("study", STUDIES)
def test_later_rows_and_outcomes_leave_earlier_forecasts_unchanged(study, homes):
    whole, earlier = homes
    assert_same(forecast(earlier, study, as_of=CUT.date()), forecast(whole, study))


@pytest.mark.xdist_group("time")
def test_later_prices_events_and_endings_leave_a_deal_s_earlier_odds_unchanged(homes):
    whole, earlier = homes
    build(whole, "completion/odds")
    build(earlier, "completion/odds", as_of=CUT.date())
    then, now = (sql(home, "FROM deal_odds ORDER BY deal_id, day") for home in (earlier, whole))
    set_days = then[~then.is_today].reset_index(drop=True)
    pd.testing.assert_frame_equal(set_days, now[now.as_of < CUT].reset_index(drop=True), atol=1e-9)
    assert set(set_days.day) == {0, 7, 30, 60, 90, 180} and set_days.spread_pct.count() > 500
    # What was today's figure is the one that stays on record, where that day was one of the set ones.
    both = then[then.is_today].merge(now, on=["deal_id", "day"])
    assert len(both) and both.failure_probability_x.tolist() == pytest.approx(both.failure_probability_y.tolist())


def test_changing_later_outcomes_changes_only_later_forecasts(tmp_path):
    deals = made_up_deals()
    before = forecast(home_of(tmp_path, EVERY_STEP, deals=deals))
    is_late = deals.resolved_on > "2019-01-01"
    flipped = deals.status.mask(is_late, deals.status.map({"failed": "completed", "completed": "failed"}))
    after = forecast(home_of(tmp_path, EVERY_STEP, deals=deals.assign(status=flipped)))
    assert_same(before[before.as_of < "2019-01-02"], after)
    assert (before.probability - after.probability)[before.year == 2020].abs().mean() > 0.1


def test_an_as_of_date_hides_later_facts(tmp_path):
    home = home_of(tmp_path, deals=made_up_deals())
    whole, hidden = forecast(home), forecast(home, as_of=date(2019, 6, 30))
    assert_same(hidden, whole)
    assert max(hidden.as_of.max(), hidden.known_on.max()) <= pd.Timestamp("2019-06-30") and hidden.outcome.hasnans
    assert sql(home, "SELECT max(year) FROM scores").iloc[0, 0] == 2019


def test_an_as_of_date_hides_who_will_bid_for_a_rumoured_target():
    deal = {"bidder_name": "Buyer", "status": "pending", "rumoured_on": "2020-01-01", "announced_on": "2020-06-01"}
    then = as_it_stood(typed("deals", [deal]), TABLES["deals"], pd.Timestamp("2020-03-01")).iloc[0]
    assert then.status == "rumoured" and pd.isna(then.bidder_name)


def test_a_fold_trains_only_on_outcomes_known_by_its_cut_off(tmp_path):
    deals = made_up_deals()
    folds = folds_in(home_of(tmp_path, deals=deals))
    assert list(folds) == [2017, 2018, 2019, 2020]
    for fold in folds.values():
        assert "outcome" not in fold.rows and "outcome" not in fold.features
        assert set(fold.labelled.id) == set(deals.deal_id[deals.resolved_on <= f"{fold.year}-01-01"])


def test_the_order_of_years_does_not_matter(tmp_path):
    home = home_of(tmp_path / "a", deals=made_up_deals())
    other = shutil.copytree(home, tmp_path / "b")
    assert_same(forecast(other, years=[2020]), forecast(home))


def test_shuffled_labels_cannot_be_forecast_and_no_synthetic_row_is_scored(tmp_path):
    deals = made_up_deals(400)
    shuffled = deals.assign(status=np.random.default_rng(0).permutation(deals.status))
    rows = forecast(home_of(tmp_path, EVERY_STEP, deals=shuffled))
    assert roc_auc_score(rows.outcome, rows.probability) == pytest.approx(0.5, abs=0.05)
    assert sorted(sql(tmp_path, "SELECT id FROM scores WHERE recipe = 'steps'").id) == sorted(deals.deal_id[400:])


def test_users_columns_are_used_withheld_or_allowed(tmp_path):
    deals, random = made_up_deals(), np.random.default_rng(0)
    failed = (deals.status == "failed").astype(int)
    deals = deals.assign(honest=failed + random.normal(size=len(deals)), leak=failed, later=failed, undeclared=failed)
    declared = '[deals.features]\nlater = { kind = "flag", known = "announcement", known_after_days = 5 }\n'
    declared += "".join(f'{name} = {{ kind = "number", known = "announcement" }}\n' for name in ("honest", "leak"))
    fold = folds_in(home_of(tmp_path, ONE_LOGIT + declared, deals=deals))[2020]
    assert {"honest", "leak", "later", "undeclared"} & set(fold.columns) == {"honest"}
    assert list(fold.withheld.feature) == ["leak"]
    allowed = folds_in(home_of(tmp_path, '[studies.completion]\nallow = ["leak"]\n' + declared))[2020]
    assert "leak" in allowed.columns
