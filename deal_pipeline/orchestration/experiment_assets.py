"""The assets that publish nothing: the papers' experiments, and trials from the launchpad.

They have no partitions, so that materialising every asset starts none of them. An experiment takes its years from
a run of its own job, and a trial its recipes from the launchpad.
"""

from typing import Any

import dagster as dg
import pandas as pd
from pydantic import Field

from deal_pipeline import loading
from deal_pipeline.errors import NoResult
from deal_pipeline.experiments import comparing, trials
from deal_pipeline.experiments.comparing import Results
from deal_pipeline.experiments.experiment import Experiment
from deal_pipeline.orchestration.fold_assets import examples_from, plan_settings
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import TRIALS, all_years, declared, slug, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole, is_reusable, own_years, previous
from deal_pipeline.orchestration.tags import years_of
from deal_pipeline.reports import experiment as experiment_pages
from deal_pipeline.settings.studies import Recipe, recipe
from deal_pipeline.studies import STUDIES
from deal_pipeline.studies.study import Study
from deal_pipeline.training.examples import Examples
from deal_pipeline.warehouse.store import WHOLE, Pages, Stored, Years


def experiment_assets(experiment: Experiment) -> list[dg.AssetsDefinition]:
    name = experiment.name
    study = STUDIES[experiment.study]
    settings = [*plan_settings(study), "experiments"]

    @dg.asset(
        **declared(f"{name}/examples", name, [comparing, loading], [*settings, "rates"]),
        ins={table: all_years(table) for table in study.table_assets},
    )
    def examples(context: Context, home: dg.ResourceParam[Home], **tables: Years) -> Events:
        """One row per case of the paper's sample, with its features and outcome."""

        def make() -> Examples:
            has_sentiment = any(list(tables.get(name, ())) for name in ("valid_sentiment", "headline_sentiment"))
            design = experiment.design(home.settings.experiments.trials, has_sentiment)
            return examples_from(tables, comparing.experiment_plan(home.settings, experiment, design), home)

        yield from as_a_whole(context, home, make)

    @dg.asset(**declared(f"{name}/results", name, [comparing], settings), ins={"examples": whole(f"{name}/examples")})
    def results(context: Context, home: dg.ResourceParam[Home], examples: Stored) -> Events:
        """One row per year and recipe: its metrics, and whether it is within noise of the best.

        A run of the experiment's job adds that run's years. Every run brings the earlier ones up to date.
        """

        def make() -> Results:
            stored = own_years(context, home).slots.get(WHOLE)
            earlier_years = stored.manifest.metadata.get("years", []) if stored else []
            asked = years_of(context.run) if context.job_name == slug(name) else range(0)
            earlier = previous(context, home, Results) if is_reusable(context, home) else None
            done = earlier.comparisons if earlier else {}
            return comparing.results(experiment, home.settings, examples.read(Examples), [*earlier_years, *asked], done)

        yield from as_a_whole(context, home, make, always=context.job_name == slug(name))

    @dg.asset(
        **declared(f"{name}/report", name, [experiment_pages], ["is_simulated"]),
        description=f"The experiment's page. {experiment.question}",
        ins={"results": whole(f"{name}/results")},
    )
    def report(context: Context, home: dg.ResourceParam[Home], results: Stored) -> Events:
        def make() -> Pages:
            found = results.read(Results)
            page = experiment_pages.experiment_page(experiment, found.design, found.comparisons, home.is_simulated)
            return Pages({f"{name}.html": page})

        yield from as_a_whole(context, home, make)

    return [examples, results, report]


class TrialRecipe(dg.Config):
    name: str = Field(description="What to call it in the results")
    model: str = Field(description="logit, weighted-logit, random-forest, xgboost, lightgbm, catboost or network")
    parameters: dict[str, Any] = Field(default={}, description="The model's parameters, such as trees: 200")
    imputer: str = Field(default="none", description="mean, median, knn, mice or gain")
    reducer: str = Field(default="none", description="pca, mca, autoencoder, pca+mca or pca+mca+autoencoder")
    selector: str = Field(default="none", description="chi-square, information-gain or gbdt")
    sampler: str = Field(
        default="none", description="random-under, random-over, rose, smote, borderline-smote, adasyn or class-weights"
    )
    features: str = Field(default="all", description="The name of one of the study's feature sets")

    def as_recipe(self) -> Recipe:
        steps = self.model_dump(exclude={"name", "parameters"})
        return recipe(**steps | {"model": {"name": self.model, **self.parameters}})


class Trial(dg.Config):
    recipes: list[TrialRecipe] = Field(default=[], description="The recipes to try")


def _as_metadata(rows: pd.DataFrame) -> dict[str, Any]:
    """Each trial's ROC AUC, and a table of its gains."""
    shown = rows.drop(columns=["study", "steps"]).round(3)
    table = dg.MetadataValue.table([dg.TableRecord(row) for row in shown.to_dict("records")])
    figures = {f"ROC AUC of {name}": float(value) for name, value in rows.groupby("trial").roc_auc.first().items()}
    return figures | {"against the standing recipes": table}


def trial_asset(study: Study) -> dg.AssetsDefinition:
    name = study.name

    @dg.asset(
        **declared(f"{TRIALS}/{name}", TRIALS, [trials, loading], plan_settings(study)),
        ins={asset: all_years(f"{name}/{asset}") for asset in ("examples", "scores", "forecasts")},
    )
    def trial(
        context: Context, config: Trial, home: dg.ResourceParam[Home], examples: Years, scores: Years, forecasts: Years
    ) -> Events:
        """Recipes from the launchpad, beside the standing ones. A trial changes no forecast, page or record."""
        recipes = {each.name: each.as_recipe() for each in config.recipes}
        metadata: dict[str, Any] = {}

        def make() -> pd.DataFrame:
            if not recipes:
                raise NoResult("no recipe has been tried on today's forecasts. Open the launchpad to give one")
            standing = loading.all_forecasts(forecasts, examples)
            rows = trials.trial(home.plan(name), recipes, loading.all_examples(examples), standing, scores.frame())
            metadata.update(_as_metadata(rows))
            earlier = own_years(context, home).frame() if is_reusable(context, home) else pd.DataFrame()
            return pd.concat([earlier[~earlier.trial.isin(list(recipes))], rows]) if len(earlier) else rows

        yield from as_a_whole(context, home, make, always=bool(recipes), metadata=metadata)

    return trial
