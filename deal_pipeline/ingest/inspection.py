"""How a file is read, in words."""

import json
from difflib import get_close_matches

from deal_pipeline.ingest.layout import fold, layouts_of, required_groups
from deal_pipeline.ingest.merge import Merged
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.schema import Table


def describe(summary: FileSummary, merged: Merged, table: Table) -> str:
    lines = [f"File: {summary.file}", f"Layout: {'not recognised' if summary.lacks else summary.layout}", ""]
    width = min(50, max((len(header) for header, _, _ in summary.columns), default=0))
    lines += [f"  {header:<{width}}  {use:<8}  {detail}".rstrip() for header, use, detail in summary.columns]
    if summary.lacks:
        return "\n".join([*lines, "", mapping_to_paste(summary, table)])
    lines += [
        "",
        f"Rows: {summary.rows_read:,} read = {len(merged.kept):,} kept + {len(merged.rejected):,} rejected"
        f" + {len(merged.merged) + summary.rows_continued:,} merged",
    ]
    if "status" in merged.kept:
        counts = merged.kept.status.value_counts().items()
        lines.append("Statuses: " + ", ".join(f"{count:,} {status}" for status, count in counts))
    reasons = merged.rejected.groupby("reason").row_number.agg(["size", "first"]).nlargest(10, "size")
    lines += [f"Rejected: {count:,}, from row {row}: {reason}" for reason, count, row in reasons.itertuples()]
    lines += [f"Bad cells, now missing: {count:,} in {name}" for name, count in summary.bad_cells.items()]
    lines += [
        f"Conflict: row {row.row_number} gives {row.column} {row.value} for {row.key}; kept {row.kept}"
        for row in merged.conflicts.head(10).itertuples()
    ]
    return "\n".join([*lines, *(f"Note: {note}" for note in summary.notes)])


def mapping_to_paste(summary: FileSummary, table: Table) -> str:
    """Headers are matched by likeness to the ones that the layouts know, so the user must check them."""
    unclaimed = {fold(header): header for header, _, _ in summary.columns}
    required = [group[0] for group in required_groups(table)]
    section = f"{table.name}.files.{json.dumps(summary.file, ensure_ascii=False)}"
    lines = [
        "# For pipeline.toml. These are guesses: check each, and fill in the empty ones.",
        f"[{section}.columns]",
    ]
    for name in dict.fromkeys([*required, *table.names]):
        sources = [layout.columns[name] for layout in layouts_of(table).values() if name in layout.columns]
        guesses = [
            guess
            for cutoff in (1, 0.75)
            for source in sources
            for header in source.headers
            for guess in get_close_matches(fold(header), unclaimed, 1, cutoff)
        ]
        if guesses or name in required:
            header = unclaimed.pop(guesses[0]) if guesses else ""
            lines.append(f"{name} = {json.dumps(header, ensure_ascii=False)}")
    if table.name == "deals":
        lines += [
            "",
            f"[{section}.statuses]",
            '# "Your word" = "completed", "failed", "pending", "rumoured" or "unknown"',
        ]
    return "\n".join(lines)
