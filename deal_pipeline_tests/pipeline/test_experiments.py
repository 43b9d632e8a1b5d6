import shutil
from dataclasses import replace

import pandas as pd
import pytest

from deal_pipeline.api import sql
from deal_pipeline.experiments import EXPERIMENTS, partial_sigmoid
from deal_pipeline.experiments.comparing import compare, experiment_plan, newest_labelled_year
from deal_pipeline.orchestration.lineage import slug
from deal_pipeline.reports.experiment import experiment_page
from deal_pipeline.settings import load_settings
from deal_pipeline.simulation.market import Size
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.fitting import routes
from deal_pipeline.training.folds import split
from deal_pipeline_tests.homes import build, command, home_of, made_up_deals, simulated_home


def prepared(home, name):
    """An experiment's design, plan and examples."""
    asset = f"{slug(name)}/examples"
    examples = build(home, asset, job=slug(name)).ledger.stored(asset).read(Examples)
    design = EXPERIMENTS[name].design(1, examples.has_sentiment)
    return design, experiment_plan(load_settings(home), EXPERIMENTS[name], design), examples


def page(home, name, year):
    build(home, f"{slug(name)}/report", years=[year], job=slug(name))
    return (home / "reports" / f"{name}.html").read_text()


@pytest.mark.slow
def test_the_activist_grid_tests_123_recipes_on_the_same_rows_and_shares_prefixes(tmp_path):
    _, plan, examples = prepared(simulated_home(tmp_path, Size(450, 40, 4)), "activist-grid")
    assert newest_labelled_year("activist-grid", examples) == 2022
    text = page(tmp_path, "activist-grid", 2022)
    every_route = routes(plan, split(plan, examples, 2022)).values()
    fits = [{route.keys[level] for route in every_route if route.steps(level)} for level in ("imputed", "resampled")]
    assert list(map(len, fits)) == [4, 16]
    results = sql(tmp_path, "FROM experiment_results")
    assert results.roc_auc.count() == 123 and results.realised_rate.nunique() == 1
    assert all(
        words in text for words in ("SHAP of the best", "Scaled coefficients", "agree on what matters", "simulated")
    )


@pytest.mark.slow
@pytest.mark.parametrize("effect", [1.5, 0])
def test_frameworks_2_and_3_gain_from_sentiment_only_where_it_was_planted(effect, tmp_path):
    simulated_home(tmp_path, Size(100, 1500, 3), sentiment_effect=effect)
    # By day 31 the simulated spread has priced in much of the sentiment.
    shutil.rmtree(tmp_path / "raw/prices")
    design, plan, examples = prepared(tmp_path, "deal-networks")
    recipes = {
        name[:11]: recipe.model_copy(update={"tune": None})
        for name, recipe in plan.recipes.items()
        if name.endswith("none / f1")
    }
    design = replace(design, seeds=1)
    board = compare(EXPERIMENTS["deal-networks"], design, replace(plan, recipes=recipes), examples, 2023).board
    auc = board.set_index("recipe").roc_auc
    gains = auc[["framework 2", "framework 3"]] - auc["framework 1"]
    assert plan.settings.decision_lag_days == 31
    assert (gains > 0.03).all() if effect else (gains < 0.02).all()


@pytest.mark.slow
def test_without_sentiment_only_framework_1_runs(tmp_path):
    home = home_of(tmp_path, "experiments.trials = 2", deals=made_up_deals())
    assert "only framework 1" in command("experiment", home, "deal-networks", "--years", "2019:2019").stdout
    results = sql(home, "FROM experiment_results")
    assert len(results) == 8 and results.note.str.startswith("tuned").sum() == 6
    assert "What the components keep" in (home / "reports/deal-networks.html").read_text()
    assert 'href="deal-networks.html"' in (home / "reports/index.html").read_text()


def test_the_control_is_the_plain_network_with_a_lower_threshold(tmp_path, monkeypatch):
    monkeypatch.setattr(partial_sigmoid, "NETWORK_SEEDS", 1)
    text = page(home_of(tmp_path, deals=made_up_deals()), "partial-sigmoid", 2020)
    results = sql(tmp_path, "FROM experiment_results").set_index("recipe")
    plain, moved = results.loc["3 neurons / n = 1"], results.loc["3 neurons / plain sigmoid, threshold 1/11"]
    assert len(results) == len(EXPERIMENTS["partial-sigmoid"].design(1, False).recipes) == 32
    assert moved.roc_auc == plain.roc_auc and moved.recall > plain.recall and "within noise" in text


@pytest.mark.parametrize(("how", "label"), [('"random"', "Split at random"), ("2019-07-01", "Split by a date")])
def test_other_splits_are_labelled(how, label, tmp_path):
    deals, experiment = made_up_deals(), EXPERIMENTS["partial-sigmoid"]
    design, plan, examples = prepared(home_of(tmp_path, f"experiments.split = {how}", deals=deals), experiment.name)
    plan = replace(plan, recipes={"logit": plan.recipes["logit"]})
    comparison = compare(experiment, design, plan, examples, 2020)
    assert label in experiment_page(experiment, design, {2020: comparison}, False).decode()
    fold = split(plan, examples, 2020)
    assert not set(fold.rows.id) & set(fold.labelled.id)
    assert len(fold.rows) == (150 if "random" in how else (deals.announced_on >= pd.Timestamp(how)).sum())
