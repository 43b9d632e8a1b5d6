"""From raw files to valid tables, ratios and percentiles. Each is worked out in one pass and stored by year."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.features.percentiles import peer_percentiles
from deal_pipeline.features.ratios import company_ratios
from deal_pipeline.ingest.coverage import covered_span, missing_years, month_end
from deal_pipeline.ingest.deals import one_sided_layout
from deal_pipeline.ingest.expectations import run_suite
from deal_pipeline.ingest.reader import empty_rows, read_file
from deal_pipeline.ingest.validation import validate
from deal_pipeline.schema import Kind, Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.stages.build import Build, once, rows_by_year
from deal_pipeline.warehouse.files import file_digest, listing
from deal_pipeline.warehouse.store import WHOLE, Entry

# A file that changed more recently than this may still be being copied.
QUIET_SECONDS = 2.0


def _when_quiet(folder: Path) -> list[tuple[str, int, int]]:
    seen = listing(folder)
    while (age := time.time() - max((changed for *_, changed in seen), default=0) / 1e9) < QUIET_SECONDS:
        time.sleep(QUIET_SECONDS - max(age, 0))
        before, seen = seen, listing(folder)
        if seen == before:
            break
    return seen


@once
def raw(build: Build, name: str) -> Entry:
    folder, asset, table = build.home / "raw" / name, f"raw_{name}", build.settings.table(name)
    files = _when_quiet(folder)

    def make(key: str) -> Entry:
        read = [read_file(folder / file, file, name, build.settings) for file, *_ in files]
        if listing(folder) != files:
            raise PipelineError(f"a file in {folder} changed while it was read. Run again when it is whole")
        rows = pd.concat([empty_rows(table), *(rows for rows, _ in read)], ignore_index=True)
        summaries = {summary.file: summary for _, summary in read}
        if read:
            read[0][1].notes += build.settings.of_table(name).unmatched(list(summaries))
        if name == "deals" and (
            file := one_sided_layout(rows, {file: each.layout for file, each in summaries.items()})
        ):
            summaries[file].fault = (
                f"{file}: its deals all have one outcome, so beside another vendor's file a model would learn "
                "the outcome from the vendor. Export both outcomes, or remove the file"
            )
        dates = row_dates(rows, table)[rows.reason.isna()]
        latest = {column.name: rows[column.name].max() for column in table.columns if column.kind is Kind.DATE}
        latest = pd.Series(latest | {"row": dates.max()}, dtype="datetime64[us]").dropna()
        return build.store.write(
            asset,
            WHOLE,
            key,
            {"rows": rows},
            files=list(map(asdict, summaries.values())),
            rows=len(rows),
            years=sorted(map(int, dates.dt.year.unique())),
            # An outcome's date may be our own assumption, and then it is no fact of the file.
            last_date=max((str(day.date()) for name, day in latest.items() if name != "outcome_known_on"), default=""),
            settled_on=max((month_end(day).date() for day in latest), default=None),
        )

    hashes = [(file, file_digest(folder / file)) for file, *_ in files]
    return build.stored(asset, [hashes, build.settings.of_table(name).model_dump()], make)


def settled_on(build: Build, name: str) -> str:
    """From this day on, a later as-of date shows nothing more of the table."""
    return max(raw(build, name).facts["settled_on"] or "", str(build.settings.of_table(name).complete_through or ""))


def _coverage(rows: pd.DataFrame, table: Table, build: Build) -> dict[str, Any]:
    events = (rows.announced_on if table.name == "deals" else row_dates(rows, table))[rows.reason.isna()]
    events, stated = events[events.dt.year >= build.settings.first_year], build.settings.of_table(table.name)
    span = covered_span(events, stated.complete_from, stated.complete_through, build.as_of)
    is_judged = span and not stated.complete_through and table.name in ("deals", "campaigns")
    return {"coverage": span, "missing_years": missing_years(events, *span) if span and is_judged else []}


@once
def valid(build: Build, name: str) -> Entry:
    source, asset, table, store = raw(build, name), f"valid_{name}", build.settings.table(name), build.store
    summaries = source.facts["files"]
    if faults := [f"raw/{name}/{summary['fault']}" for summary in summaries if summary["fault"]]:
        raise PipelineError("\n".join(faults))

    def make(key: str) -> Entry:
        rows = store.read(f"raw_{name}")
        suite = run_suite(rows, table).to_dict("records") if len(rows) else []
        result = validate(rows, table, build.settings.first_year, build.as_of)
        years = row_dates(result.kept, table).dt.year
        files = store.save_years(asset, result.kept, years)
        for part, frame in (("rejects", result.rejected), ("conflicts", result.conflicts)):
            frame.insert(0, "table_name", pd.Series(name, frame.index, dtype="str"))
            files |= store.save_frame(asset, WHOLE, part, frame) if summaries else {}
        facts = {
            "read": sum(summary["rows_read"] for summary in summaries),
            "kept": len(result.kept),
            "rejected": len(result.rejected),
            "merged": len(result.merged) + sum(summary["rows_continued"] for summary in summaries),
            "bad_cells": sum(sum(summary["bad_cells"].values()) for summary in summaries),
            "conflicts": len(result.conflicts),
            "expectations": suite,
            **_coverage(rows, table, build),
            "last_end": result.kept.resolved_on.max() if name == "deals" else None,
            "years": rows_by_year(years),
        }
        return store.commit(asset, WHOLE, key, files, facts)

    seen_through = min(str(build.as_of.date()), settled_on(build, name))
    return build.stored(asset, [source.key, seen_through, build.settings.first_year], make)


def content(entry: Entry) -> list[str]:
    """The hashes of an entry's rows, apart from its lists of what was rejected or left out."""
    return [hashed for name, hashed in sorted(entry.files.items()) if not Path(name).name.startswith(WHOLE)]


def stored(build: Build, asset: str) -> Entry:
    """As the last run left it, whatever has come into raw/ since."""
    if entry := build.store.entry(asset):
        return entry
    raise PipelineError(f"{asset} is not built, or is damaged. Run: deal-pipeline run {build.home}")


@once
def valid_rows(build: Build, name: str) -> pd.DataFrame:
    years = stored(build, f"valid_{name}").facts["years"]
    # A daily table has millions of rows, and names the same few companies in all of them.
    is_daily, columns = name in ("sentiment", "prices"), build.settings.table(name).columns
    repeated = [column.name for column in columns if is_daily and column.kind is Kind.TEXT]
    return build.store.read_years(f"valid_{name}", years, categories=repeated) if years else no_rows(build, name)


def no_rows(build: Build, name: str) -> pd.DataFrame:
    table = build.settings.table(name)
    return empty_rows(table)[table.names]


def users_columns(build: Build) -> list[str]:
    return [column.name for column in build.settings.companies.user_columns]


def _store_by_year(build: Build, asset: str, key: str, rows: pd.DataFrame) -> Entry:
    files = build.store.save_years(asset, rows, rows.year)
    return build.store.commit(asset, WHOLE, key, files, {"years": rows_by_year(rows.year)})


@once
def ratios(build: Build) -> Entry:
    def make(key: str) -> Entry:
        companies = valid_rows(build, "companies")
        return _store_by_year(build, "company_ratios", key, company_ratios(companies, companies, users_columns(build)))

    return build.stored("company_ratios", content(valid(build, "companies")), make)


@once
def percentiles(build: Build) -> Entry:
    def make(key: str) -> Entry:
        rows = ratio_rows(build)
        return _store_by_year(build, "peer_percentiles", key, peer_percentiles(rows, rows))

    return build.stored("peer_percentiles", content(ratios(build)), make)


def ratio_rows(build: Build) -> pd.DataFrame:
    if years := stored(build, "company_ratios").facts["years"]:
        return build.store.read_years("company_ratios", years)
    nobody = no_rows(build, "companies")
    return company_ratios(nobody, nobody, users_columns(build))
