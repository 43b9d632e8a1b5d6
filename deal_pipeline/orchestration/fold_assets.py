"""A study's yearly assets, from its examples to the SHAP values of its forecasts."""

from dataclasses import replace
from functools import cache
from types import ModuleType

import dagster as dg

from deal_pipeline import loading
from deal_pipeline.learning.workers import stop_torch_workers
from deal_pipeline.orchestration import checks, columns
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Declaration, Partitions, all_years, declared, same_year, up_to_year
from deal_pipeline.orchestration.reuse import Context, Events, by_year, in_one_pass, own_years, previous
from deal_pipeline.studies.study import Study
from deal_pipeline.training import fitting, folds, forecasting
from deal_pipeline.training import scores as scoring
from deal_pipeline.training.examples import Cases, Examples, examples_of
from deal_pipeline.training.fitting import Fits
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.forecasting import Forecasts
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.scores import Scores
from deal_pipeline.warehouse.store import WHOLE, Slot, Years


def plan_settings(study: Study) -> list[str]:
    """The settings that make up a study's plan."""
    return [f"studies.{study.name}", f"{study.requires[0]}.features", "seed"]


def examples_from(tables: dict[str, Years], plan: Plan, home: Home) -> Examples:
    """A plan's examples, from the assets that its study reads."""
    supplied = [name for name, account in loading.accounts_of(tables).items() if account.files]
    market = home.market(tables, ends_with=plan.study.kind.market_ends_with)
    return examples_of(plan, market, supplied)


def fold_assets(study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
    name = study.name

    def stage(asset: str, *code: ModuleType, reads: tuple[str, ...] = ()) -> Declaration:
        settings = [*plan_settings(study), *reads]
        return declared(f"{name}/{asset}", name, code, settings, years, columns.of_stage(study, asset))

    def of_year(*assets: str) -> dict[str, dg.AssetIn]:
        return {asset: same_year(f"{name}/{asset}") for asset in assets}

    def fit(context: Context, home: Home, level: str, split: Years, **before: Years) -> Events:
        plan = home.plan(name)

        def make(year: int) -> Fits:
            fold = split[year].read(Fold)
            return fitting.fit_level(level, plan, fold, _fits(year, before), previous(context, home, Fits, year))

        yield from by_year(context, home, make)

    @dg.asset(
        **stage("examples", loading, reads=("rates",)),
        description=f"One row per case asked about, with its features and outcome. {study.question}",
        # Outcomes come from later years.
        ins={table: all_years(table) for table in study.table_assets},
        check_specs=checks.spec("matches_ignore_outcome", f"{name}/examples"),
    )
    def examples(context: Context, home: dg.ResourceParam[Home], **tables: Years) -> Events:
        def make() -> dict[Slot, object]:
            found = examples_from(tables, home.plan(name), home)
            without_rows = replace(found, rows=found.rows[:0], features=found.features[:0])
            return {WHOLE: without_rows, **{year: found.of_year(year) for year in found.years}}

        yield from in_one_pass(context, home, make)
        yield checks.matches_ignore_outcome(own_years(context, home))

    @dg.asset(
        **stage("split", folds),
        ins={"examples": up_to_year(f"{name}/examples", years)},
        check_specs=checks.spec("no_leaks", f"{name}/split"),
    )
    def split(context: Context, home: dg.ResourceParam[Home], examples: Years) -> Events:
        """The year's rows, and the training rows whose outcome was known by its cut-off, audited for leaks."""
        plan = home.plan(name)
        cases = cache(lambda: Cases(examples.frame(), examples.frame("features")))

        def make(year: int) -> Fold:
            examples[year].require()
            return folds.split(plan, cases(), year)

        yield from by_year(context, home, make)
        yield checks.no_leaks(own_years(context, home))

    @dg.asset(**stage("imputed", fitting), ins=of_year("split"))
    def imputed(context: Context, home: dg.ResourceParam[Home], split: Years) -> Events:
        """Each distinct imputer, fitted on the training rows."""
        yield from fit(context, home, "imputed", split)

    @dg.asset(**stage("reduced", fitting), ins=of_year("split", "imputed"))
    def reduced(context: Context, home: dg.ResourceParam[Home], split: Years, imputed: Years) -> Events:
        """Each distinct reducer and selector, fitted on the training rows."""
        yield from fit(context, home, "reduced", split, imputed=imputed)

    @dg.asset(**stage("resampled", fitting), ins=of_year("split", "imputed", "reduced"))
    def resampled(
        context: Context, home: dg.ResourceParam[Home], split: Years, imputed: Years, reduced: Years
    ) -> Events:
        """The training rows as each distinct sampler leaves them."""
        yield from fit(context, home, "resampled", split, imputed=imputed, reduced=reduced)

    @dg.asset(**stage("models", fitting), ins=of_year("split", "imputed", "reduced", "resampled"))
    def models(
        context: Context, home: dg.ResourceParam[Home], split: Years, imputed: Years, reduced: Years, resampled: Years
    ) -> Events:
        """One fitted model per recipe."""
        yield from fit(context, home, "models", split, imputed=imputed, reduced=reduced, resampled=resampled)

    @dg.asset(**stage("scores", scoring), ins=of_year("split", "imputed", "reduced", "models"))
    def scores(
        context: Context, home: dg.ResourceParam[Home], split: Years, imputed: Years, reduced: Years, models: Years
    ) -> Events:
        """One out-of-sample score per row and recipe."""
        plan = home.plan(name)
        levels = {"imputed": imputed, "reduced": reduced, "models": models}
        yield from by_year(context, home, lambda year: scoring.score(plan, split[year].read(Fold), _fits(year, levels)))
        # Each holds most of a gigabyte, and later stages need them only for a network in the blend.
        stop_torch_workers()

    @dg.asset(
        **stage("forecasts", forecasting),
        ins=of_year("examples", "split", "imputed", "reduced", "models")
        | {"scores": up_to_year(f"{name}/scores", years)},
    )
    def forecasts(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        split: Years,
        imputed: Years,
        reduced: Years,
        models: Years,
        scores: Years,
    ) -> Events:
        """One calibrated probability per row: a blend of the recipes, weighed by their earlier years' scores."""
        plan = home.plan(name)
        levels = {"imputed": imputed, "reduced": reduced, "models": models}
        history = cache(lambda: scores.read(Scores))

        def make(year: int) -> Forecasts:
            fold = split[year].read(Fold)
            return forecasting.forecast(plan, fold, _fits(year, levels), history(), examples[year].frame())

        yield from by_year(context, home, make)

    @dg.asset(
        **declared(f"{name}/explanations", name, [forecasting], [], years, columns.of_stage(study, "explanations")),
        ins=of_year("split", "forecasts"),
    )
    def explanations(context: Context, home: dg.ResourceParam[Home], split: Years, forecasts: Years) -> Events:
        """SHAP contributions that add up to each forecast's log-odds."""

        def make(year: int) -> forecasting.Explanations:
            return forecasting.explain(name, split[year].read(Fold), forecasts[year].read(Forecasts).forecaster)

        yield from by_year(context, home, make)

    return [examples, split, imputed, reduced, resampled, models, scores, forecasts, explanations]


def _fits(year: int, levels: dict[str, Years]) -> dict[str, Fits]:
    return {level: stored[year].read(Fits) for level, stored in levels.items()}
