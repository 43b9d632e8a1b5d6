"""What docs/notebook.md promises, with its own code and settings."""

import os
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline import api, cli, plugins
from deal_pipeline.errors import PipelineError
from deal_pipeline.experiments.own_recipes import RecipeComparison, compare_recipes, comparison_plan, measured
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.jobs import Pipeline
from deal_pipeline.reports.comparison import comparison_files
from deal_pipeline.settings import parse_settings
from deal_pipeline.studies import STUDIES, takeover
from deal_pipeline.training.examples import Cases, Examples
from deal_pipeline.training.fitting import routes
from deal_pipeline.training.folds import split
from deal_pipeline.training.plan import check_recipes, study_plan
from deal_pipeline.warehouse import stamp, versions
from deal_pipeline_tests.homes import TODAY, home_of, made_up_deals, simulated_home

PAGE = (Path(__file__).parents[2] / "docs/notebook.md").read_text(encoding="utf-8")


def block(containing):
    """The page's one block of code with these words."""
    (found,) = [text for text in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if containing in text]
    return found


def plan_with(study, **recipe):
    settings = parse_settings({"studies": {study: {"recipes": {"mine": {"model": "logit"} | recipe}}}}, "test")
    return study_plan(settings, study)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    """The worked example's folder after its command. In these deals, only the attitude says anything."""
    folder = tmp_path_factory.mktemp("example")
    home_of(folder / "my-home", block("[experiments.compare.models]"), deals=made_up_deals(years=range(2017, 2021)))
    (folder / "my_models.py").write_text(block("class ZScore"))
    variable, program, *arguments = shlex.split(block("deal-pipeline experiment"))
    assert (variable, program) == ("PYTHONPATH=.", "deal-pipeline")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        cli.commands.main(arguments, standalone_mode=False)
        yield folder


@pytest.mark.xdist_group("example")
class TestTheWorkedExample:
    def test_it_goes_from_a_file_to_a_table_and_publishes_nothing(self, example):
        home = example / "my-home"
        table = pd.read_csv(home / "reports/compare-models.csv", index_col="recipe")
        assert list(table.index) == ["logit", "no-attitude", "z-score"]
        assert table.roc_auc_difference_high["no-attitude"] < -0.05 and table.roc_auc["z-score"] > 0.65
        scores = pd.read_parquet(home / "warehouse/experiments/compare-models/results/all.scores.parquet")
        scores = scores.merge(api.sql(home, "SELECT deal_id AS id, status = 'failed' AS failed FROM deals"))
        for recipe, rows in scores.groupby("recipe"):
            assert table.roc_auc[recipe] == pytest.approx(roc_auc_score(rows.failed, rows.score))
            assert f"{recipe} & ${table.roc_auc[recipe]:.3f}$" in (home / "reports/compare-models.tex").read_text()
        assert all((home / "reports" / name).exists() for name in re.findall(r"`(compare-models\.\S+)`", PAGE))
        assert "z-score" in "".join(ElementTree.parse(home / "reports/compare-models.svg").getroot().itertext())
        assert "too few outcomes were known by then: 2017" in (home / "reports/compare-models.html").read_text()
        assert len(api.sql(home, "FROM experiment_results WHERE year IS NULL")) == 3
        assert api.sql(home, "FROM published").empty and api.sql(home, "FROM forecasts").empty

    def test_later_outcomes_change_no_earlier_score(self, example):
        home = Home(example / "my-home", {}, TODAY)
        examples = home.ledger.store.stored("experiments/compare-models/examples").read(Examples)
        plan = comparison_plan(home.settings, "compare-models")
        before = compare_recipes(plan, examples, (2019, 2019))
        examples.rows.loc[examples.rows.known_on > "2019-01-01", "outcome"] = 1 - examples.rows.outcome
        after = compare_recipes(plan, examples, (2019, 2019))
        pd.testing.assert_frame_equal(after.scores, before.scores)
        assert after.overall.roc_auc.tolist() == pytest.approx((1 - before.overall.roc_auc).tolist())

    def test_a_year_that_used_a_leak_is_left_out_and_an_empty_feature_is_named(self, example):
        home = Home(example / "my-home", {}, TODAY)
        examples = home.ledger.store.stored("experiments/compare-models/examples").read(Examples)
        plan = comparison_plan(home.settings, "compare-models")
        plan.recipes["no-attitude"].withhold.append("sentiment_mean")
        # The fold of 2018 learns from too few rows that carry this leak for its own audit to see it.
        leaks = examples.rows.known_on > "2018-01-01"
        examples.features["log_value"] = examples.features.log_value.mask(leaks, 100 * examples.rows.outcome)
        comparison = compare_recipes(plan, examples, (2018, 2020))
        assert 2018 not in comparison.tested_years and "found a leak in log_value: 2018" in comparison.notes[0]
        assert comparison.notes[-1].startswith("No recipe had sentiment_mean")

    def test_an_edit_of_the_estimator_outdates_its_fit_and_no_other(self, example):
        path = example / "my-home"
        nodes = Pipeline(path, 2017).nodes

        def state():
            plugins._package_version.cache_clear()
            home = Home(path, nodes, TODAY)
            plan = comparison_plan(home.settings, "compare-models")
            examples = home.ledger.stored("compare_models/examples").read(Examples)
            fits = routes(plan, split(plan, Cases(examples.rows, examples.features), 2020))
            return {
                "results": home.ledger.key("compare_models/results", "all"),
                "examples": home.ledger.key("compare_models/examples", "all"),
                "stamp": stamp.inputs_of(path, None),
            } | {name: route.keys["models"] for name, route in fits.items()}

        before = state()
        (example / "my_models.py").write_text(block("class ZScore").replace("lsqr", "eigen"))
        assert {name for name, key in state().items() if key != before[name]} == {"results", "stamp", "z-score"}


def test_differences_are_paired_and_a_recipe_s_name_stays_text():
    random = np.random.default_rng(0)
    index = pd.MultiIndex.from_product([[2020, 2021], range(300)], names=["year", "id"])
    outcome = pd.Series(random.random(600) < 0.3, index, float)
    score = 0.2 * outcome + 0.7 * random.random(600)
    name = r"=a_b & 5% \input{x} <b>"
    rows = measured(outcome, pd.DataFrame({"base": score, name: score + 0.01 * outcome}), is_pooled=False)
    comparison = RecipeComparison(rows.assign(note=""), pd.DataFrame(), "activism", [2020, 2021], False, [])
    base, better = comparison.overall.itertuples()
    assert better.roc_auc_low < base.roc_auc and better.roc_auc_difference_low > 0
    assert base.roc_auc == pytest.approx(np.mean([roc_auc_score(outcome[year], score[year]) for year in (2020, 2021)]))
    files = {file: content.decode() for file, content in comparison_files("c", comparison, True).items()}
    assert r"=a\_b \& 5\% \textbackslash{}input\{x\}" in files["c.tex"] and "'=a_b" in files["c.csv"]
    assert name not in files["c.html"] and all("simulated" in text.lower() for text in files.values())


@pytest.mark.parametrize("study", ["completion", "activism"])
def test_a_fold_s_estimators_give_the_stored_scores(built_home, study):
    scores = api.sql(built_home, f"FROM scores WHERE study = '{study}' AND year = 2022").set_index(
        ["recipe", "year", "id"]
    )
    examples = api.sql(built_home, f"FROM examples WHERE study = '{study}'").set_index(["year", "id"])
    fold = api.fold(built_home, study, 2022)
    assert examples.known_on[fold.X_train.index].max() <= STUDIES[study].cutoff(2022)
    assert fold.y_train.tolist() == examples.outcome[fold.X_train.index].tolist()
    assert fold.y_test.equals(examples.outcome[fold.X_test.index])
    for recipe in fold.recipes:
        model = fold.model(recipe)
        assert model.predict_proba(fold.X_test)[:, 1] == pytest.approx(
            scores.score[recipe][fold.X_test.index].to_numpy()
        )
        assert list(model.feature_names_in_) == list(fold.X_train)
        assert list(model[:-1].get_feature_names_out()) == list(model[-1].feature_names_in_)


def test_the_page_s_notebook_code_runs_and_a_clone_fits_as_the_run_did(built_home):
    made = {}
    exec(block("api.fold(").replace('"data"', repr(str(built_home))), made)
    fold = made["fold"]
    assert made["coefficients"].std_error.gt(0).all() and "payment=cash" in made["coefficients"].index
    assert made["shap_values"].sum(axis=1).to_numpy() == pytest.approx(
        fold.model("lightgbm").decision_function(fold.X_test)
    )
    refitted = made["shrunk"].set_params(model__c=1).fit(fold.X_train, fold.y_train)
    assert refitted.predict_proba(fold.X_test)[:, 1] == pytest.approx(made["scores"], abs=1e-4)


def test_a_fold_refuses_what_it_cannot_give(built_home, refreshed):
    fold = api.fold(built_home, "activism", 2022)
    (refreshed / "pipeline.toml").write_text('studies.completion.recipes.logit = { model = "logit" }')
    for words, call in {
        "no study named": lambda: api.fold(refreshed, "completon", 2020),
        "has forecasts for 2019, 2020": lambda: api.fold(refreshed, "completion", 1999),
        "outcomes were known by the cut-off": lambda: api.fold(refreshed, "completion", 2018),
        "has changed since the last run": lambda: api.fold(refreshed, "completion", 2020).model("logit"),
        "no recipe 'logti'": lambda: fold.model("logti"),
        "is no logit": lambda: fold.coefficients("lightgbm"),
        "has a sampler": lambda: fold.coefficients("paper"),
    }.items():
        with pytest.raises(PipelineError, match=words):
            call()


def test_the_page_s_recipes_are_sound_and_a_list_gives_just_its_features():
    check_recipes(study_plan(parse_settings(tomllib.loads(block("recipes.imported")), "page"), "takeover"))
    plan = study_plan(parse_settings(tomllib.loads(block("recipes.small")), "page"), "activism")
    check_recipes(plan)
    columns = plan.columns(plan.recipes["small"])
    assert {"institutional_pct", "tobins_q_in_year"} < set(columns)
    assert {plan.catalogue[name].theme for name in columns[:-2]} == {"Ownership"}
    assert "insider_pct_in_year" in plan.all_columns and not any("insider_pct" in name for name in columns)


@pytest.mark.parametrize(
    ("recipe", "words"),
    [
        ({"features": ["is_hostil"]}, "Near it: is_hostile"),
        ({"features": ["is_hostile"], "withhold": ["is_hostile"]}, "no feature"),
        ({"features": ["is_hostile"], "withhold": ["log_value"]}, "not among its features"),
        ({"model": "sklearn.naive_bayes:GaussianNB", "tune": {}}, "no search space"),
    ],
)
def test_a_recipe_that_cannot_mean_what_it_says_is_refused(recipe, words):
    with pytest.raises(PipelineError, match=words):
        check_recipes(plan_with("completion", **recipe))


def test_an_edit_of_any_study_outdates_the_folds():
    read_by_registry = {source.stem for source in versions._imports(versions.STUDY_REGISTRY)}
    assert read_by_registry >= set(plugins.OWN_STUDIES)


ADDED_STUDY = """
import sys
from pathlib import Path
from deal_pipeline import cli
assert "slow" in cli.STUDIES and "pandas" not in sys.modules
import slow_deals
from deal_pipeline_tests.homes import build
build(Path(sys.argv[1]), "slow/report", "slow/published", "site")
"""


@pytest.mark.slow
def test_a_study_of_another_package_is_forecast_and_published(tmp_path):
    project = tomllib.loads(block("entry-points"))["project"]
    ((group, points),) = project["entry-points"].items()
    # What pip would install.
    installed = tmp_path / "slow_deals-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text(f"Name: {project['name']}\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(f"[{group}]\nslow = {points['slow']}\n")
    (tmp_path / "slow_deals.py").write_text(block("def candidates"))
    deals = made_up_deals(a_year=300, years=range(2019, 2021))
    deals["resolved_on"] += pd.to_timedelta(100 * deals.is_hostile, "D")
    home = home_of(tmp_path / "home", 'studies.slow.recipes.mine = { model = "logit" }', deals=deals)
    path = os.pathsep.join([str(tmp_path), *sys.path])
    subprocess.run([sys.executable, "-c", ADDED_STUDY, home], env=os.environ | {"PYTHONPATH": path}, check=True)
    forecasts = api.sql(home, "FROM forecasts WHERE study = 'slow' AND outcome IS NOT NULL")
    assert roc_auc_score(forecasts.outcome, forecasts.probability) > 0.7
    assert set(api.sql(home, "FROM scores").recipe) == {"logit", "mine"}
    assert set(api.sql(home, "FROM published").study) == {"slow"}


ADDED_COMPANY_STUDY = """
import sys
from pathlib import Path
from deal_pipeline import api
from deal_pipeline_tests.homes import TODAY, command
home = Path(sys.argv[1])
command("run", home, "--study", "bids", "--as-of", TODAY)
one = api.sql(home, "SELECT ticker, year, market_cap_musd FROM companies WHERE year = 2023 LIMIT 1")
assert api.score(home, one, "bids").probability.notna().all()
assert "year-ends alone" in api.score(home, one, "bids", as_of="2024-03-31").note[0]
"""


@pytest.mark.slow
def test_a_copy_of_takeover_in_another_package_is_a_study_of_companies(tmp_path):
    installed = tmp_path / "bids-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: bids\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("[deal_pipeline.studies]\nbids = bids:STUDY\n")
    (tmp_path / "bids.py").write_text(Path(takeover.__file__).read_text().replace('name="takeover"', 'name="bids"'))
    settings = 'studies.bids = { default_recipes = false, recipes.logit = { imputer = "median", model = "logit" } }'
    home = simulated_home(tmp_path / "home", settings=settings)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    subprocess.run([sys.executable, "-c", ADDED_COMPANY_STUDY, home], env=environment, check=True)
    assert api.sql(home, "FROM forecasts WHERE study = 'bids'").as_of.dt.is_year_end.all()
    assert "Companies on 31 December 2023" in (home / "reports/bids.html").read_text()
