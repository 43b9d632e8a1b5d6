"""The asset that writes reports/."""

import os
from datetime import timedelta
from typing import Any

import dagster as dg

from deal_pipeline import loading
from deal_pipeline.orchestration.desk_assets import BOOK, CHANGES
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import OPTIONAL_INPUTS, all_years, declared, if_built
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole
from deal_pipeline.reports import site as pages
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.profiles import PROFILE_TABLES
from deal_pipeline.schema import TABLES
from deal_pipeline.studies import STUDIES
from deal_pipeline.trading.book import Book
from deal_pipeline.trading.changes import Changes
from deal_pipeline.warehouse.record import read_record, read_retractions
from deal_pipeline.warehouse.store import REPORTS, WHOLE, Pages, Years

DAILY = dg.FreshnessPolicy.time_window(fail_window=timedelta(days=3), warn_window=timedelta(hours=26))
# `deal-pipeline ui` sets this. No other server has the pages, and a browser follows no link from the web to a file.
SERVES_REPORTS = "DEAL_PIPELINE_SERVES_REPORTS"


def _of_desk[Result](home: Home, asset: str, inputs: dict[str, Years], kind: type[Result]) -> Result | None:
    """The book or the changes, unless it is from earlier files, which would pass for today's."""
    return inputs[asset.replace("/", "_")][WHOLE].read(kind) if home.ledger.is_up_to_date(asset) else None


def _site(home: Home, inputs: dict[str, Years]) -> pages.Site:
    studies = {}
    skipped = {}
    for name in STUDIES:
        stored = inputs[f"{name}_report"].slots.get(WHOLE)
        if stored and not stored.is_empty and home.ledger.is_of_this_code(f"{name}/report"):
            studies[name] = stored.read(StudyReport)
        elif stored and home.ledger.is_up_to_date(f"{name}/report"):
            skipped[name] = f"Skipped: {stored.manifest.reason}."
        else:
            skipped[name] = f"Not built for all its years yet. Run: deal-pipeline run HOME --study {name}"
    experiments = home.experiment_pages()
    outdated = [name for name in studies if not home.ledger.is_up_to_date(f"{name}/report")]
    outdated += [name for name, is_up_to_date in experiments.items() if not is_up_to_date]
    # A study that this run did not cover has its part of the record too, so that is read whole.
    record = read_record(home.path)
    retractions = read_retractions(home.path)
    return pages.Site(
        home.is_simulated,
        loading.accounts_of(inputs),
        loading.market_of({name: inputs[name] for name in PROFILE_TABLES}, home.settings),
        studies,
        list(experiments),
        skipped,
        outdated,
        record,
        retractions,
        home.as_of,
        comparisons={name: each.study for name, each in home.settings.experiments.comparisons.items()},
        book=_of_desk(home, BOOK, inputs, Book),
        changes=_of_desk(home, CHANGES, inputs, Changes),
    )


def site_asset() -> dg.AssetsDefinition:
    optional = [f"{name}/{stage}" for name in STUDIES for stage in ("report", "published")] + [BOOK, CHANGES]
    metadata: dict[str, Any] = {OPTIONAL_INPUTS: optional}
    settings = ["is_simulated", "experiment_pages", "experiments.compare", "stale_tables", "record"]
    link = {"report": dg.MetadataValue.url("/reports/index.html")} if SERVES_REPORTS in os.environ else {}

    @dg.asset(
        **declared("site", "reports", [pages, loading], settings, metadata=link | metadata),
        ins={f"valid_{table}": all_years(f"valid_{table}") for table in TABLES}
        | {asset.replace("/", "_"): if_built(asset) for asset in optional},
        freshness_policy=DAILY,
    )
    def site(context: Context, home: dg.ResourceParam[Home], **inputs: Years) -> Events:
        """The pages, lists and workbook in reports/. A study that is not built or is out of date is marked so."""
        front_page = {"file": dg.MetadataValue.path(home.path / REPORTS / "index.html")}
        yield from as_a_whole(context, home, lambda: Pages(_site(home, inputs).files()), metadata=front_page)

    return site
