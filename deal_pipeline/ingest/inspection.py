"""How a file is read, in words."""

import json
from datetime import date
from difflib import SequenceMatcher
from pathlib import Path

import pandas as pd

from deal_pipeline.ingest.corrections import read_corrections_file
from deal_pipeline.ingest.future import without_future_ends
from deal_pipeline.ingest.layout import fold, layouts_of, required_groups
from deal_pipeline.ingest.merge import Merged
from deal_pipeline.ingest.positions import read_positions_file
from deal_pipeline.ingest.reader import FileSummary, read_file
from deal_pipeline.ingest.validation import validate
from deal_pipeline.news.scores import headline_scores, with_scores
from deal_pipeline.schema import Table
from deal_pipeline.schema.corrections import CORRECTIONS
from deal_pipeline.schema.identifiers import with_identifier_columns
from deal_pipeline.schema.positions import POSITIONS
from deal_pipeline.settings import Settings, load_settings
from deal_pipeline.warehouse.files import listing

# The share of letters that two headers have in common, from which one is suggested for the other.
ALIKE = 0.75


def inspect_file(path: Path, name: str, home: Path | None) -> tuple[str, pd.DataFrame, str | None]:
    """The description, the valid rows, and what makes the file unusable, if anything does."""
    home = home or _home_of(path)
    settings = load_settings(home) if home else Settings()
    if name == CORRECTIONS.name:
        corrections, rows, _ = read_corrections_file(path, path.name, settings)
        text = f"File: {path.name}\nCorrections: {len(corrections.usable):,}. A run names any that matches no row"
        return text, rows[CORRECTIONS.names], "\n".join(corrections.faults) or None
    folder = (home or Path()).resolve() / "raw" / name
    file = path.resolve().relative_to(folder).as_posix() if path.resolve().is_relative_to(folder) else path.name
    if name == POSITIONS.name:
        rows, summary = read_positions_file(path, file, settings)
        return _describe_positions(summary, rows), rows[POSITIONS.names], summary.fault
    rows, summary = read_file(path, file, name, settings)
    if name == "deals":
        rows, summary = without_future_ends(rows, summary, settings.deals.outcome_known_after_days, date.today())
    if home:
        summary.notes += settings.of_table(name).unmatched([file, *(each for each, *_ in listing(folder))])
    merged = validate(rows, settings.table(name), settings.first_year, pd.Timestamp(date.today()))
    kept = merged.kept
    if name == "news":
        kept = with_scores(kept, headline_scores(kept, settings.news.scorer))
    return _describe(summary, merged, settings.table(name)), kept, summary.fault


def _home_of(path: Path) -> Path | None:
    folders = (each for each in path.absolute().parents if each.parent.name == "raw")
    return next((folder.parent.parent for folder in folders), None)


def _describe_positions(summary: FileSummary, rows: pd.DataFrame) -> str:
    columns = [f"  {header:<20}  {use:<8}  {detail}".rstrip() for header, use, detail in summary.columns]
    counts = f"Rows: {rows.shares.count():,} held, {rows.shares.isna().sum():,} watched. A run names any with no match"
    return "\n".join([f"File: {summary.file}", "", *columns, "", counts, *(f"Note: {note}" for note in summary.notes)])


def _describe(summary: FileSummary, merged: Merged, table: Table) -> str:
    if not summary.layout:
        return f"File: {summary.file}"
    lines = [f"File: {summary.file}", *([f"Sheet: {summary.sheet}"] if summary.sheet else [])]
    lines += [f"Layout: {'not recognised' if summary.lacks else summary.layout}", ""]
    notes = [f"Note: {note}" for note in summary.notes]
    width = min(50, max((len(header) for header, _, _ in summary.columns), default=0))
    lines += [f"  {header:<{width}}  {use:<8}  {detail}".rstrip() for header, use, detail in summary.columns]
    if summary.lacks:
        return "\n".join([*lines, *notes, "", mapping_to_paste(summary, table)])
    if summary.fault and merged.rejected.empty:
        return "\n".join([*lines, *notes])
    lines += [
        "",
        f"Rows: {summary.rows_read:,} read = {len(merged.kept):,} kept + {len(merged.rejected):,} rejected"
        f" + {len(merged.merged) + summary.rows_continued:,} merged",
    ]
    if summary.rows_skipped:
        lines.append(f"Not read, as they are about something else: {summary.rows_skipped:,} rows")
    if "status" in merged.kept:
        counts = merged.kept.status.value_counts().items()
        lines.append("Statuses: " + ", ".join(f"{count:,} {status}" for status, count in counts))
    reasons = merged.rejected.groupby("reason").row_number.agg(["size", "first"]).nlargest(10, "size")
    lines += [f"Rejected: {count:,}, from row {row}: {reason}" for reason, count, row in reasons.itertuples()]
    lines += [
        f"Bad cells, now missing: {count:,} in {name}, such as {summary.bad_examples[name]}"
        for name, count in summary.bad_cells.items()
    ]
    lines += [
        f"Conflict: row {row.row_number} gives {row.column} {row.value} for {row.key}; kept {row.kept}"
        for row in merged.conflicts.head(10).itertuples()
    ]
    return "\n".join([*lines, *notes, *_near_misses(summary, table)])


def _guesses(headers: list[str], names: list[str], table: Table) -> dict[str, str]:
    """For each of these columns, the header most like one that some layout reads it from."""
    sources = [
        (name, each.columns[name]) for each in layouts_of(table).values() for name in names if name in each.columns
    ]
    likeness = {
        (name, header, known): SequenceMatcher(None, fold(header), fold(known)).ratio()
        for name, source in sources
        for known in source.headers
        for header in headers
    }
    guesses: dict[str, str] = {}
    for name, header, known in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[name, header, known] >= ALIKE and name not in guesses and header not in guesses.values():
            guesses[name] = header
    return guesses


def _section(summary: FileSummary, table: Table) -> str:
    return f"{table.name}.files.{json.dumps(summary.file, ensure_ascii=False)}"


def _as_toml(guesses: dict[str, str]) -> list[str]:
    return [f"{name} = {json.dumps(header, ensure_ascii=False)}" for name, header in guesses.items()]


def _near_misses(summary: FileSummary, table: Table) -> list[str]:
    """A mapping for the unknown headers that look like those of columns which the file does not give."""
    unknown = [header for header, use, _ in summary.columns if use == "unknown"]
    needless = {*summary.gives, *table.dated_by}
    wanted = [name for name in with_identifier_columns(table).names if name not in needless]
    if guesses := _guesses(unknown, wanted, table):
        advice = "# For pipeline.toml. These unknown headers look like columns of ours: check each."
        return ["", advice, f"[{_section(summary, table)}.columns]", *_as_toml(guesses)]
    return []


def mapping_to_paste(summary: FileSummary, table: Table) -> str:
    """Headers are matched by likeness to the ones that the layouts know, so the user must check them."""
    headers = [header for header, use, _ in summary.columns if use != "withheld"]
    guesses = _guesses(headers, with_identifier_columns(table).names, table)
    unfilled = {group[0]: "" for group in required_groups(table) if guesses.keys().isdisjoint(group)}
    section = _section(summary, table)
    lines = ["# For pipeline.toml. These are guesses: check each, and fill in the empty ones.", f"[{section}.columns]"]
    lines += _as_toml(unfilled | guesses)
    if table.name == "deals":
        lines += [
            "",
            f"[{section}.statuses]",
            '# "Your word" = "completed", "failed", "pending", "rumoured" or "unknown"',
        ]
    return "\n".join(lines)
