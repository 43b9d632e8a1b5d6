"""The assets of a comparison of the user's recipes. They publish nothing, and take all that they need from settings."""

import dagster as dg

from deal_pipeline import loading
from deal_pipeline.experiments import own_recipes
from deal_pipeline.experiments.own_recipes import RecipeComparison, compare_recipes, comparison_plan
from deal_pipeline.orchestration.fold_assets import examples_from, plan_settings
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import all_years, declared, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole
from deal_pipeline.reports import comparison as comparison_pages
from deal_pipeline.settings.studies import COMPARISON_PREFIX
from deal_pipeline.studies.study import Study
from deal_pipeline.training.examples import Examples
from deal_pipeline.warehouse.store import Pages, Stored, Years


def comparison_assets(name: str, study: Study) -> list[dg.AssetsDefinition]:
    """The assets of the experiment `name`, which compares recipes on a study."""
    section = f"experiments.compare.{name.removeprefix(COMPARISON_PREFIX)}"

    @dg.asset(
        **declared(f"{name}/examples", name, [loading], [*plan_settings(study), f"{section}.study", "rates"]),
        ins={table: all_years(table) for table in study.table_assets},
    )
    def examples(context: Context, home: dg.ResourceParam[Home], **tables: Years) -> Events:
        """One row per case that the study asks about, with its features and outcome."""
        yield from as_a_whole(context, home, lambda: examples_from(tables, home.plan(study.name), home))

    @dg.asset(
        **declared(f"{name}/results", name, [own_recipes], [*plan_settings(study), section]),
        ins={"examples": whole(f"{name}/examples")},
    )
    def results(context: Context, home: dg.ResourceParam[Home], examples: Stored) -> Events:
        """One row per recipe and year: its metrics, and their paired differences from the first recipe's."""

        def make() -> RecipeComparison:
            span = home.settings.experiments.comparisons[name].years
            return compare_recipes(comparison_plan(home.settings, name), examples.read(Examples), span)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared(f"{name}/report", name, [comparison_pages], ["is_simulated"]),
        ins={"results": whole(f"{name}/results")},
    )
    def report(context: Context, home: dg.ResourceParam[Home], results: Stored) -> Events:
        """The comparison's page, its table as CSV and LaTeX, and its figures as SVG."""

        def make() -> Pages:
            return Pages(comparison_pages.comparison_files(name, results.read(RecipeComparison), home.is_simulated))

        yield from as_a_whole(context, home, make)

    return [examples, results, report]
