"""The assets from raw files to percentiles."""

from functools import partial

from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.checks import table_checks
from deal_pipeline.orchestration.declare import Asset, Facts
from deal_pipeline.schema import TABLES
from deal_pipeline.settings import Settings
from deal_pipeline.stages import tables
from deal_pipeline.stages.build import Build
from deal_pipeline.warehouse.store import Entry


def facts_by_year(entry: Entry) -> dict[int, Facts]:
    return {int(year): facts for year, facts in entry.facts["years"].items()}


def _raw(name: str, build: Build, years: range) -> Facts:
    facts = tables.raw(build, name).facts
    return {"rows": facts["rows"], "layouts": {each["file"]: each["layout"] for each in facts["files"]}}


def _valid(name: str, build: Build, years: range) -> dict[int, Facts]:
    entry = tables.valid(build, name)
    totals = {f"{count} in all years": entry.facts[count] for count in ("read", "rejected", "merged", "bad_cells")}
    return {year: facts | totals for year, facts in facts_by_year(entry).items()}


def table_assets(settings: Settings) -> list[Asset]:
    assets = []
    for name, table in ((name, settings.table(name)) for name in TABLES):
        raw = f"raw_{name}"
        assets += [
            Asset(
                raw,
                "raw",
                f"One typed row per row of the files in raw/{name}/.",
                partial(_raw, name),
                yearly=False,
                metadata=columns.of_table(table),
            ),
            Asset(
                f"valid_{name}",
                "tables",
                f"{table.grain}, checked and merged.",
                partial(_valid, name),
                [raw],
                checks=table_checks(name),
                metadata=columns.of_table(table, raw),
            ),
        ]
    return [
        *assets,
        Asset(
            "company_ratios",
            "tables",
            "One row per company and year, with the activist paper's 46 variables and more.",
            lambda build, years: facts_by_year(tables.ratios(build)),
            ["valid_companies"],
            metadata=columns.of_ratios(),
        ),
        Asset(
            "peer_percentiles",
            "tables",
            "Each ratio's percentile in its year, by industry and in the market.",
            lambda build, years: facts_by_year(tables.percentiles(build)),
            ["company_ratios"],
            metadata=columns.of_percentiles(),
        ),
    ]
