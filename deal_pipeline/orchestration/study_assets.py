"""A study's assets that sum up all its years: its findings, its part of the record, and its report."""

from datetime import date
from types import ModuleType
from typing import Any

import dagster as dg
import pandas as pd

from deal_pipeline import loading, publishing
from deal_pipeline.evaluation import findings
from deal_pipeline.orchestration import checks, columns
from deal_pipeline.orchestration.fold_assets import plan_settings
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.kinds import WIRING
from deal_pipeline.orchestration.lineage import Declaration, all_years, declared, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole
from deal_pipeline.reports import parts
from deal_pipeline.reports.study import StudyPage
from deal_pipeline.studies.study import Study
from deal_pipeline.trading.dossiers import Dossiers
from deal_pipeline.warehouse.store import Stored, Years


def study_assets(study: Study) -> list[dg.AssetsDefinition]:
    name = study.name
    wiring = WIRING[study.kind]

    def stage(asset: str, code: ModuleType, *settings: str) -> Declaration:
        settings = (*plan_settings(study), *settings)
        return declared(f"{name}/{asset}", name, [code, loading], settings, metadata=columns.of_stage(study, asset))

    def every_year(*assets: str) -> dict[str, dg.AssetIn]:
        return {asset: all_years(f"{name}/{asset}") for asset in assets}

    def of_tables(*tables: str) -> dict[str, dg.AssetIn]:
        return {table: all_years(table) for table in tables}

    def summed_up(*assets: str) -> dict[str, dg.AssetIn]:
        return {asset: whole(f"{name}/{asset}") for asset in assets}

    @dg.asset(
        **stage("metrics", findings),
        ins=every_year("examples", "split", "scores", "forecasts") | of_tables(*wiring.metrics_tables),
    )
    def metrics(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        split: Years,
        scores: Years,
        forecasts: Years,
        **tables: Years,
    ) -> Events:
        """One row per year and recipe, with bootstrap intervals."""

        def make() -> findings.Metrics:
            rows = loading.all_forecasts(forecasts, examples)
            deals = tables["valid_deals"].frame() if tables else None
            used = {year: split[year].field("columns", list[str]) for year in split}
            return findings.metrics(home.plan(name), rows, scores.frame(), used, split.frame("withheld"), deals)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **stage("drift", findings),
        ins=every_year("examples", "forecasts") | of_tables(*wiring.drift_tables),
    )
    def drift(
        context: Context, home: dg.ResourceParam[Home], examples: Years, forecasts: Years, **tables: Years
    ) -> Events:
        """One row per column and year that differs from the years around it."""

        def make() -> pd.DataFrame:
            rows = loading.all_forecasts(forecasts, examples)
            companies = tables["valid_companies"].frame() if tables else None
            return findings.drifts(home.plan(name), loading.all_examples(examples), rows, companies)

        yield from as_a_whole(context, home, make)

    # A step of its own, so that it is skipped when its asset is.
    @dg.asset_check(asset=drift, description=checks.DESCRIPTIONS["no_drift"])
    def no_drift(found: pd.DataFrame) -> dg.AssetCheckResult:
        return checks.no_drift(found)

    @dg.asset(
        **stage("screen", findings),
        ins=every_year("examples", "forecasts", "explanations") | of_tables(*wiring.screen_tables),
    )
    def screen(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        forecasts: Years,
        explanations: Years,
        **tables: Years,
    ) -> Events:
        """One row per forecast, with its rank, band and top reasons."""

        def make() -> pd.DataFrame:
            rows = loading.all_forecasts(forecasts, examples)
            contributions = [explanations[year].frame() for year in explanations]
            market = home.market(tables, ends_with=study.kind.market_ends_with)
            return findings.screen(home.plan(name), loading.all_examples(examples), rows, contributions, market)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **stage("published", publishing, "is_simulated", f"publication.{name}"),
        ins=every_year("examples", "forecasts")
        | {table: all_years(table) for table in study.table_assets if table.startswith("valid_")}
        | summed_up(*wiring.published_assets),
    )
    def published(
        context: Context, home: dg.ResourceParam[Home], examples: Years, forecasts: Years, **inputs: Any
    ) -> Events:
        """Appends new and changed forecasts to the record, and gives the study's rows of it."""
        added: dict[str, int] = {}

        def make() -> publishing.Published:
            publishing.require_nothing_lost(home.path, home.last_publication(name))
            odds = inputs.pop("odds", None)
            hides_facts = any(account.hides_later_facts for account in loading.accounts_of(inputs).values())
            edition = publishing.Edition(home.is_simulated, hides_facts and home.as_of < date.today(), examples.version)
            deals = loading.valid_rows(home.settings.table("deals"), inputs["valid_deals"])
            todays = odds.frame() if odds and not odds.is_empty else None
            added["added"], result = publishing.publish(home.path, study, forecasts.frame(), todays, deals, edition)
            return result

        # The record lies outside the warehouse, and may have been restored since the last run.
        yield from as_a_whole(context, home, make, always=True, metadata=added)

    @dg.asset(
        **stage("report", parts, "is_simulated", "arbitrage.cost_bps"),
        ins=every_year("examples", "split", "scores", "explanations")
        | summed_up("metrics", "drift", "screen")
        | summed_up(*wiring.reported_assets(study)),
    )
    def report(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        split: Years,
        scores: Years,
        explanations: Years,
        metrics: Stored,
        drift: Stored,
        screen: Stored,
        **extras: Stored,
    ) -> Events:
        """The study's pages, which `site` puts in reports/."""

        def make() -> parts.StudyReport:
            plan = home.plan(name)
            page = StudyPage(
                study,
                plan.catalogue,
                plan.recipes,
                home.is_simulated,
                loading.all_examples(examples),
                screen.frame(),
                metrics.frame(),
                scores.frame(),
                explanations={year: explanations[year].frame() for year in explanations},
                gaps=split.reasons,
                dossiers=extras["dossiers"].read(Dossiers) if "dossiers" in extras else None,
            )
            result = parts.study_report(page, split.frame("withheld"), drift.frame(), plan.settings.withhold)
            return wiring.with_extras(result, extras, home)

        yield from as_a_whole(context, home, make)

    return [metrics, drift, no_drift, screen, published, report]
