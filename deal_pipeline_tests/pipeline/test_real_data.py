import shutil

import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline.api import sql
from deal_pipeline_tests.homes import build, forecast, home_of, report, stored_years
from deal_pipeline_tests.real_data import REAL_DATA, needs_real_data

pytestmark = [needs_real_data, pytest.mark.xdist_group("real")]
# The known leaks are declared as if they were the user's honest columns. The papers' recipes are not in the blend.
SETTINGS = """
[studies]
completion.recipes.paper = { model = "logit", blend = false }
activism.recipes.paper = { model = "logit", blend = false }
[companies.features]
poison_pill = { kind = "flag", known = "snapshot" }
ceo_is_female = { kind = "flag", known = "snapshot" }
unequal_voting = { kind = "flag", known = "snapshot" }
[deals.features]
deal_type = { kind = "category", known = "announcement", header = "Deal type" }
exchanges = { kind = "category", known = "announcement", header = "Target stock exchange(s) listed" }
"""


@pytest.fixture(scope="module")
def us_market(tmp_path_factory):
    home = tmp_path_factory.mktemp("us")
    shutil.copytree(REAL_DATA / "us-market/raw", home / "raw", copy_function=shutil.copyfile)
    return home_of(home, SETTINGS)


@pytest.mark.parametrize(
    ("study", "years", "logit_baseline", "leaks"),
    [
        ("completion", range(2011, 2022), 0.578, {"deal_type", "exchanges"}),
        ("activism", range(2019, 2022), 0.674, {"poison_pill", "ceo_is_female"}),
        ("takeover", range(2019, 2022), 0.591, {"poison_pill", "ceo_is_female", "unequal_voting"}),
    ],
)
@pytest.mark.slow
def test_forecasts_beat_the_logit_are_calibrated_and_withhold_the_real_leaks(
    study, years, logit_baseline, leaks, us_market
):
    rows = forecast(us_market, study).query("year in @years").dropna(subset="outcome")
    assert roc_auc_score(rows.outcome, rows.probability) > logit_baseline + 0.02
    assert rows.probability.mean() == pytest.approx(rows.outcome.mean(), rel=0.15)
    folds = stored_years(us_market, f"{study}/split")
    assert all(leaks <= set(folds[year].frame("withheld").feature) for year in years)


def test_the_swapped_columns_are_named_and_the_deals_are_counted(us_market):
    build(us_market, "activism/drift")
    swapped = sql(us_market, "SELECT DISTINCT year, feature FROM drift WHERE kind = 'swapped columns'")
    assert swapped.to_numpy().tolist() == [[2016, "current_assets_musd, current_liabilities_musd"]]
    statuses = sql(us_market, "FROM deals").status.value_counts()
    assert (
        statuses.sum() + len(sql(us_market, "FROM rejects WHERE table_name = 'deals'")),
        statuses["completed"],
        statuses["pending"],
    ) == (9167, 7038, 114)


@pytest.mark.parametrize("file", ["bloomberg.xlsx", "sdc-platinum.xlsx"])
@pytest.mark.slow
def test_vendor_files_run_through_completion_with_no_leak(file, tmp_path):
    (tmp_path / "raw/deals").mkdir(parents=True)
    shutil.copyfile(REAL_DATA / "vendor-files" / file, tmp_path / "raw/deals" / file)
    report(home_of(tmp_path))
    rows = sql(tmp_path, "FROM forecasts WHERE outcome IS NOT NULL")
    assert len(rows) > 1500 and roc_auc_score(rows.outcome, rows.probability) < 0.7
    assert sql(tmp_path, "FROM withheld").empty
