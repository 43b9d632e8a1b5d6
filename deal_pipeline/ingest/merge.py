"""A table's rows from all its files, with each fact once."""

from dataclasses import dataclass, field

import pandas as pd

from deal_pipeline.ingest.categories import in_one_spelling
from deal_pipeline.ingest.deals import RESOLVED
from deal_pipeline.ingest.exports import Export, oldest_first
from deal_pipeline.ingest.identity import company_of, groups, with_clashing_ids_apart
from deal_pipeline.ingest.revisions import (
    is_in_newer_export,
    no_revisions,
    revised_by_exports,
    terms_of,
    without_later_terms,
)
from deal_pipeline.ingest.stories import is_copy
from deal_pipeline.schema import Kind, Known, Table

PROGRESS = {"rumoured": 0, "pending": 1, "unknown": 2, "completed": 3, "failed": 3}
# A rumour has no terms, so it gives them only if nothing else does.
TERMS_FROM = PROGRESS | {"rumoured": max(PROGRESS.values()) + 1}
CONFLICT_COLUMNS = ["file", "row_number", "key", "column", "value", "kept"]


@dataclass(frozen=True)
class Merged:
    """Every row given is kept, rejected or merged into a kept one."""

    kept: pd.DataFrame
    rejected: pd.DataFrame
    merged: pd.DataFrame
    conflicts: pd.DataFrame
    # The later changes to deals' terms. The kept rows have the first.
    revisions: pd.DataFrame = field(default_factory=no_revisions)
    notes: list[str] = field(default_factory=list)


def merge_rows(
    rows: pd.DataFrame, table: Table, known: pd.DataFrame | None = None, exports: dict[str, Export] | None = None
) -> Merged:
    """Categories are spelt as in the `known` rows, such as those that a model was trained on.

    `exports` describes the files of deals, so that a newer one's terms count as revisions.
    """
    if table.name == "deals":
        rows = with_clashing_ids_apart(rows)
    good = in_one_spelling(rows[rows.reason.isna()].drop(columns="reason"), table, known)
    rejected = rows.loc[rows.reason.notna(), ["file", "row_number", "reason"]]
    if table.name == "news":
        copies = is_copy(good, company_of(good))
        return Merged(
            good[~copies],
            rejected,
            good.loc[copies, ["file", "row_number"]],
            _conflicts(good[:0], good[:0], table, good.index[:0]),
        )
    group = groups(good, table)
    repeated = good[group.duplicated(keep=False)]
    if table.name == "sentiment":
        # A file may score each story, and the day's score is their mean.
        repeated = repeated.assign(
            score=repeated.score.groupby([group[repeated.index], repeated.file]).transform("mean")
        )
    exports = exports or {}
    if exports:
        repeated = repeated.sort_values("file", key=lambda files: files.map(oldest_first(exports)), kind="stable")
    group = group[repeated.index]
    winners = _combine(repeated, group, table, exports)
    as_kept = winners.set_axis(group[winners.index]).loc[group].set_axis(repeated.index)
    newer = repeated[is_in_newer_export(repeated, as_kept, exports)] if exports else repeated[:0]
    conflicts = _conflicts(repeated, as_kept, table, revised=newer.index)
    return Merged(
        kept=pd.concat([good.drop(index=repeated.index), winners]).sort_index() if len(repeated) else good,
        rejected=rejected,
        merged=repeated.drop(index=winners.index)[["file", "row_number"]],
        conflicts=conflicts,
        revisions=revised_by_exports(newer, as_kept, table, exports),
    )


def _combine(repeated: pd.DataFrame, group: pd.Series, table: Table, exports: dict[str, Export]) -> pd.DataFrame:
    """A deal's terms come from its earliest records, which an outcome cannot have coloured; its end from the latest."""
    later = [column.name for column in table.columns if column.known is Known.RESOLUTION]
    is_deals = table.name == "deals"
    stage = repeated.status.map(TERMS_FROM).astype(float) if is_deals else pd.Series(0, repeated.index)
    earliest = repeated[stage == stage.groupby(group).transform("min")]
    if exports:
        earliest = without_later_terms(earliest, group, table, exports)
    winners = earliest.groupby(group).first().set_axis(stage.groupby(group).idxmin().to_numpy())
    if is_deals:
        progress = repeated.status.map(PROGRESS).astype(float) + repeated.resolved_on.notna() / 2
        winners[later] = repeated.loc[progress.groupby(group).idxmax(), later].set_axis(winners.index)
        winners["rumoured_on"] = repeated.rumoured_on.groupby(group).min().to_numpy()
        disputed = repeated.status.where(repeated.status.isin(RESOLVED)).groupby(group).nunique().to_numpy() > 1
        winners.loc[disputed, later] = None
        winners.loc[disputed, "status"] = "unknown"
    return winners


def _conflicts(repeated: pd.DataFrame, winners: pd.DataFrame, table: Table, revised: pd.Index) -> pd.DataFrame:
    """The cells that differ from those kept. The terms of the `revised` rows are later news, and no conflict."""
    found = [pd.DataFrame(columns=CONFLICT_COLUMNS)]
    for column in table.columns if len(repeated) else ():
        value = repeated[column.name]
        kept = winners[column.name]
        differs = (value.notna() & kept.notna() & (value != kept)).astype(bool)
        if column.kind is Kind.NUMBER:
            differs &= (value - kept).abs() > 1e-9 * kept.abs()
        if column.name in terms_of(table):
            differs &= ~differs.index.isin(revised)
        if column.name == "status":
            differs &= value.isin(RESOLVED)
        if differs.any() and column.name not in ("outcome_known_on", "presumed_on"):
            rows = repeated[differs]
            key = rows[list(table.key)].apply(lambda row: " ".join(row.dropna().map(str)), axis=1)
            found.append(
                rows.assign(key=key, column=column.name, value=value, kept=kept)[CONFLICT_COLUMNS].astype("str")
            )
    return pd.concat(found, ignore_index=True).astype("str").astype({"row_number": "int64"})
