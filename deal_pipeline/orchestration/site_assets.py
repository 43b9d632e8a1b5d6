"""The asset that writes reports/."""

import os
from datetime import timedelta
from typing import Any

import dagster as dg

from deal_pipeline import loading
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import OPTIONAL_INPUTS, all_years, declared, if_built, slug
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole
from deal_pipeline.reports import site as pages
from deal_pipeline.reports.parts import ExperimentReport, StudyReport
from deal_pipeline.schema import TABLES
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.record import joined
from deal_pipeline.warehouse.store import REPORTS, WHOLE, Pages, Years

DAILY = dg.FreshnessPolicy.time_window(fail_window=timedelta(days=3), warn_window=timedelta(hours=26))
# `deal-pipeline ui` sets this. No other server has the pages, and a browser follows no link from the web to a file.
SERVES_REPORTS = "DEAL_PIPELINE_SERVES_REPORTS"


def _site(home: Home, inputs: dict[str, Years]) -> pages.Site:
    studies: dict[str, StudyReport] = {}
    experiments: dict[str, ExperimentReport] = {}
    skipped = {}
    outdated = []
    for name in (*STUDIES, *EXPERIMENTS):
        asset = f"{slug(name)}/report"
        stored = inputs[f"{slug(name)}_report"].slots.get(WHOLE)
        is_current = home.ledger.is_up_to_date(asset)
        if stored and not stored.is_empty and home.ledger.is_of_this_code(asset):
            outdated += [] if is_current else [name]
            if name in STUDIES:
                studies[name] = stored.read(StudyReport)
            else:
                experiments[name] = stored.read(ExperimentReport)
        elif name in STUDIES and stored and is_current:
            skipped[name] = f"Skipped: {stored.manifest.reason}."
        elif name in STUDIES:
            skipped[name] = f"Not built for all its years yet. Run: deal-pipeline run HOME --study {name}"
    record = joined([inputs[f"{name}_published"].frame() for name in STUDIES])
    tables = loading.accounts_of(inputs)
    return pages.Site(home.is_simulated, tables, studies, experiments, skipped, outdated, record, home.as_of)


def site_asset() -> dg.AssetsDefinition:
    optional = [f"{slug(name)}/report" for name in (*STUDIES, *EXPERIMENTS)] + [f"{name}/published" for name in STUDIES]
    metadata: dict[str, Any] = {OPTIONAL_INPUTS: optional}
    link = {"report": dg.MetadataValue.url("/reports/index.html")} if SERVES_REPORTS in os.environ else {}

    @dg.asset(
        **declared("site", "reports", [pages, loading], ["is_simulated", "stale_tables"], metadata=metadata | link),
        ins={f"valid_{table}": all_years(f"valid_{table}") for table in TABLES}
        | {asset.replace("/", "_"): if_built(asset) for asset in optional},
        freshness_policy=DAILY,
    )
    def site(context: Context, home: dg.ResourceParam[Home], **inputs: Years) -> Events:
        """Every page, list and workbook in reports/. A study that is not built or is out of date is marked so."""
        front_page = {"file": dg.MetadataValue.path(home.path / REPORTS / "index.html")}
        yield from as_a_whole(context, home, lambda: Pages(_site(home, inputs).files()), metadata=front_page)

    return site
