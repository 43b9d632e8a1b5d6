"""The assets from raw files to percentiles."""

from dataclasses import replace

import dagster as dg
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.errors import PipelineError
from deal_pipeline.features import percentiles, ratios
from deal_pipeline.ingest import raw as raw_tables
from deal_pipeline.ingest import shrinkage as shrinking
from deal_pipeline.ingest import yearly
from deal_pipeline.ingest.raw import RawTable, raw_table
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.ingest.tables import Request
from deal_pipeline.news.scores import HeadlineScores
from deal_pipeline.orchestration import checks, columns
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Partitions, all_years, declared, same_year, up_to_year, whole
from deal_pipeline.orchestration.refusals import as_failure
from deal_pipeline.orchestration.reuse import (
    Context,
    Events,
    as_a_whole,
    by_year,
    in_one_pass,
    is_reusable,
    own_years,
    previous,
)
from deal_pipeline.orchestration.sources import SETTINGS_FILE, files_of
from deal_pipeline.schema import TABLES, Table
from deal_pipeline.settings import Settings
from deal_pipeline.warehouse.store import WHOLE, Slot, Stored, Years


def _by_year(rows: pd.DataFrame, years: pd.Series) -> dict[Slot, object]:
    return {int(year): of_year for year, of_year in rows.groupby(years.to_numpy(int))}


def _assets_of(table: Table, years: Partitions) -> list[dg.AssetsDefinition]:
    name = table.name
    rates = ["rates"] if "currency" in table.names else []
    # Asking whether the home is simulated refuses one that mixes the two, before anything is fitted.
    of_files = [name, f"files.{name}", *rates, "is_simulated"]

    @dg.asset(
        **declared(f"raw_{name}", "raw", [raw_tables, shrinking], of_files, metadata=columns.of_table(table)),
        description=f"One typed row for each row of the files in raw/{name}/.",
        deps=[files_of(name), SETTINGS_FILE],
        check_specs=checks.spec("expectations", f"raw_{name}"),
    )
    def raw(context: Context, home: dg.ResourceParam[Home]) -> Events:
        with as_failure():
            if is_reusable(context, home):
                read = None
                files = own_years(context, home)[WHOLE].field("files", list[FileSummary])
            else:
                folder = home.path / "raw" / name
                read = raw_table(folder, home.files(name), name, home.settings, previous(context, home, RawTable))
                files = read.files
            stored = home.ledger.store.manifest(f"raw_{name}")
            before = stored.metadata.get("last_counts", {}) if stored else {}
            now = {file.file: file.rows_read for file in files}
            faults = [f"raw/{name}/{file.fault}" for file in files if file.fault]
            if not faults and (
                lost := shrinking.shrinkage(name, before, now, home.settings.of_table(name).accepted_rows)
            ):
                faults = [lost]
            yield checks.expectations(faults, files)
            if faults:
                raise PipelineError("\n".join(faults))
        read = read and replace(read, last_counts=now or before)
        layouts = {file.file: file.layout for file in files}
        yield from as_a_whole(context, home, lambda: read, metadata={"layouts": layouts})

    settings = [name, "first_year", f"as_of.{name}", f"today.{name}", f"corrections.{name}", *rates]
    scored = {"headline_scores": whole("headline_scores")} if name == "news" else {}

    @dg.asset(
        **declared(
            f"valid_{name}",
            "tables",
            [yearly],
            settings,
            years,
            columns.of_table(table, f"raw_{name}"),
        ),
        description=f"{table.grain}, merged, and as it stood on the as-of date.",
        ins={"raw": whole(f"raw_{name}"), **scored},
        deps=[files_of("corrections")],
        check_specs=checks.spec("is_fresh", f"valid_{name}"),
    )
    def valid(context: Context, home: dg.ResourceParam[Home], raw: Stored, **scored: Stored) -> Events:
        def make() -> dict[Slot, object]:
            request = Request(name, home.settings, home.as_of, home.today, home.corrections)
            scores = scored["headline_scores"].read(HeadlineScores) if scored else None
            held = own_years(context, home)
            earlier = {year: held[year] for year in held if home.ledger.is_of_this_code(f"valid_{name}", year)}
            return yearly.valid_slots(raw.read(RawTable), request, earlier, scores)

        yield from in_one_pass(context, home, make)
        yield checks.is_fresh(name, own_years(context, home), home.as_of)

    return [raw, valid]


def table_assets(settings: Settings, years: Partitions) -> list[dg.AssetsDefinition]:
    @dg.asset(
        **declared("company_ratios", "tables", [ratios], ["companies.features"], years, columns.of_ratios()),
        ins={"valid_companies": up_to_year("valid_companies", years)},
    )
    def company_ratios(context: Context, home: dg.ResourceParam[Home], valid_companies: Years) -> Events:
        """One row per company and year, with the activist paper's 46 variables and more."""

        def make() -> dict[Slot, object]:
            companies = valid_companies.frame()
            if companies.empty:
                return {}
            rows = ratios.company_ratios(companies, companies, list(home.settings.companies.features))
            return _by_year(rows, rows.year)

        yield from in_one_pass(context, home, make)

    @dg.asset(
        **declared("peer_percentiles", "tables", [percentiles], [], years, columns.of_percentiles()),
        ins={"company_ratios": same_year("company_ratios")},
    )
    def peer_percentiles(context: Context, home: dg.ResourceParam[Home], company_ratios: Years) -> Events:
        """Each ratio's percentile in its year, by industry and in the market."""

        def make(year: int) -> pd.DataFrame:
            rows = company_ratios[year].frame()
            return percentiles.peer_percentiles(rows, rows)

        yield from by_year(context, home, make)

    @dg.asset(
        **declared("price_index", "tables", [loading]),
        ins={table: all_years(table) for table in loading.INDEXED_ASSETS},
    )
    def price_index(context: Context, home: dg.ResourceParam[Home], **tables: Years) -> Events:
        """Each security's closes in order, with their splits, so that no later stage reads the prices again."""
        yield from as_a_whole(context, home, lambda: loading.prices_of(tables))

    of_tables = [asset for name in TABLES for asset in _assets_of(settings.table(name), years)]
    return [*of_tables, company_ratios, peer_percentiles, price_index]
