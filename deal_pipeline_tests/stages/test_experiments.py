import shutil

import pandas as pd
import pytest

from deal_pipeline.api import sql
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.experiments.experiment import Design
from deal_pipeline.simulation.market import Size
from deal_pipeline.stages.comparing import RESULTS, newest_labelled_year
from deal_pipeline.stages.fitting import IMPUTED, RESAMPLED
from deal_pipeline.stages.folds import all_folds
from deal_pipeline.stages.reporting import experiment_report
from deal_pipeline_tests.homes import command, home_of, made_up_deals, plan_in, simulated_home


def page(plan, year):
    RESULTS.ensure(plan, [year])
    experiment_report(plan)
    return (plan.build.home / "reports" / f"{plan.name}.html").read_text()


def test_the_activist_grid_tests_123_recipes_on_the_same_rows_and_shares_prefixes(tmp_path):
    plan = plan_in(simulated_home(tmp_path, Size(450, 40, 4)), "activist-grid")
    assert newest_labelled_year(plan) == 2022
    text = page(plan, 2022)
    assert [stage.ensure(plan, [2022])[2022].facts["fits"] for stage in (IMPUTED, RESAMPLED)] == [4, 16]
    assert sql(tmp_path, "FROM experiment_results").roc_auc.count() == 123
    assert all_folds(plan, [2022])[0].read("scores").groupby("recipe").id.agg(tuple).nunique() == 1
    assert all(
        words in text for words in ("SHAP of the best", "Scaled coefficients", "agree on what matters", "simulated")
    )


@pytest.mark.parametrize("effect", [1.5, 0])
def test_frameworks_2_and_3_gain_from_sentiment_only_where_it_was_planted(effect, tmp_path):
    simulated_home(tmp_path, Size(100, 1500, 3), sentiment_effect=effect)
    # By day 31 the simulated spread has priced in much of the sentiment.
    shutil.rmtree(tmp_path / "raw/prices")
    plan = plan_in(tmp_path, "deal-networks")
    recipes = {
        name[:11]: recipe.model_copy(update={"tune": None})
        for name, recipe in plan.recipes.items()
        if name.endswith("none / f1")
    }
    plan.design = Design(recipes, plan.design.settings)
    RESULTS.ensure(plan, [2023])
    auc = sql(tmp_path, "FROM experiment_results").set_index("recipe").roc_auc
    gains = auc[["framework 2", "framework 3"]] - auc["framework 1"]
    assert plan.settings.decision_lag_days == 31
    assert (gains > 0.05).all() if effect else (gains < 0.02).all()


def test_without_sentiment_only_framework_1_runs(tmp_path):
    home = home_of(tmp_path, "experiments.trials = 2", deals=made_up_deals())
    assert "only framework 1" in command("experiment", home, "deal-networks", "--years", "2019:2019").stdout
    results = sql(home, "FROM experiment_results")
    assert len(results) == 8 and results.note.str.startswith("tuned").sum() == 6
    assert "What the components keep" in (home / "reports/deal-networks.html").read_text()
    assert 'href="deal-networks.html"' in (home / "reports/index.html").read_text()


def test_the_control_is_the_plain_network_with_a_lower_threshold(tmp_path):
    text = page(plan_in(home_of(tmp_path, deals=made_up_deals()), "partial-sigmoid"), 2020)
    results = sql(tmp_path, "FROM experiment_results").set_index("recipe")
    plain, moved = results.loc["3 neurons / n = 1"], results.loc["3 neurons / plain sigmoid, threshold 1/11"]
    assert len(results) == len(EXPERIMENTS["partial-sigmoid"].design(1, False).recipes) == 32
    assert moved.roc_auc == plain.roc_auc and moved.recall > plain.recall and "within noise" in text


@pytest.mark.parametrize(("split", "label"), [('"random"', "Split at random"), ("2019-07-01", "Split by a date")])
def test_other_splits_are_labelled(split, label, tmp_path):
    deals = made_up_deals()
    plan = plan_in(home_of(tmp_path, f"experiments.split = {split}", deals=deals), "partial-sigmoid")
    plan.design = Design({"logit": plan.recipes["logit"]})
    assert label in page(plan, 2020)
    fold = all_folds(plan, [2020])[0]
    assert not set(fold.test.id) & set(fold.labelled.id)
    assert len(fold.test) == (150 if "random" in split else (deals.announced_on >= pd.Timestamp(split)).sum())
