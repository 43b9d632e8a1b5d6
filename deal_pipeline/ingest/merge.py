"""A table's rows from all its files, with each fact once."""

from dataclasses import dataclass

import pandas as pd

from deal_pipeline.ingest.deals import RESOLVED, parties_and_date
from deal_pipeline.ingest.layout import fold
from deal_pipeline.schema import Kind, Known, Table

PROGRESS = {"rumoured": 0, "pending": 1, "unknown": 2, "completed": 3, "failed": 3}
CONFLICT_COLUMNS = ["file", "row_number", "key", "column", "value", "kept"]


@dataclass(frozen=True)
class Merged:
    """Every row given is kept, rejected or merged into a kept one."""

    kept: pd.DataFrame
    rejected: pd.DataFrame
    merged: pd.DataFrame
    conflicts: pd.DataFrame


def merge_rows(rows: pd.DataFrame, table: Table) -> Merged:
    if table.name == "deals":
        rows = rows.assign(reason=rows.reason.fillna(_reused_ids(rows[rows.reason.isna()])))
    good = rows[rows.reason.isna()].drop(columns="reason")
    group = _deal_groups(good) if table.name == "deals" else good.groupby(list(table.key), dropna=False).ngroup()
    repeated = good[group.duplicated(keep=False)]
    winners = _combine(repeated, group[repeated.index], table)
    kept = pd.concat([good.drop(index=repeated.index), winners]).sort_index() if len(repeated) else good
    return Merged(
        kept=kept,
        rejected=rows.loc[rows.reason.notna(), ["file", "row_number", "reason"]],
        merged=repeated.drop(index=winners.index)[["file", "row_number"]],
        conflicts=_conflicts(repeated, winners.set_axis(group[winners.index]).loc[group[repeated.index]], table),
    )


def _reused_ids(deals: pd.DataFrame) -> pd.Series:
    """Two files numbered 1, 2, 3 share ids and not deals."""
    facts = pd.DataFrame({"target": deals.target_name.map(fold), "on": deals.announced_on})
    first = facts.groupby(deals.deal_id).transform("first")
    reused = (facts.target != first.target) & (facts.on != first.on)
    return ("deal_id " + deals.deal_id[reused] + " already stands for another deal").astype("str")


def _deal_groups(deals: pd.DataFrame) -> pd.Series:
    """One deal: the same id, or the same parties and date in different files."""
    key = parties_and_date(deals)
    place = (~deals.duplicated(["file", "deal_id"])).groupby([key, deals.file]).cumsum()
    return deals.deal_id.groupby([key, place]).transform("first").groupby(deals.deal_id).transform("first")


def _combine(repeated: pd.DataFrame, group: pd.Series, table: Table) -> pd.DataFrame:
    """Terms come from the earliest record, which an outcome cannot have coloured; outcomes from the latest."""
    later = [column.name for column in table.columns if column.known is Known.RESOLUTION]
    is_deals = table.name == "deals"
    progress = repeated.status.map(PROGRESS) if is_deals else repeated[later].notna().sum(axis=1)
    # A rumour has no terms, so it gives them only if nothing else does.
    earliest = (progress.replace(0, 9) if is_deals else progress).groupby(group).idxmin()
    winners = repeated.loc[earliest]
    winners[later] = repeated.loc[progress.groupby(group).idxmax(), later].set_axis(winners.index)
    if is_deals:
        winners["rumoured_on"] = repeated.rumoured_on.groupby(group).min().to_numpy()
        disputed = repeated.status.where(repeated.status.isin(RESOLVED)).groupby(group).nunique().to_numpy() > 1
        winners.loc[disputed, later] = None
        winners.loc[disputed, "status"] = "unknown"
    return winners


def _conflicts(repeated: pd.DataFrame, winners: pd.DataFrame, table: Table) -> pd.DataFrame:
    winners = winners.set_axis(repeated.index)
    found = [pd.DataFrame(columns=CONFLICT_COLUMNS)]
    for column in table.columns:
        value, kept = repeated[column.name], winners[column.name]
        differs = (value.notna() & kept.notna() & (value != kept)).astype(bool)
        if column.kind is Kind.NUMBER:
            differs &= (value - kept).abs() > 1e-9 * kept.abs()
        if column.name == "status":
            differs &= value.isin(RESOLVED)
        if differs.any() and column.name != "outcome_known_on":
            rows = repeated[differs]
            key = rows[list(table.key)].apply(lambda row: " ".join(row.dropna().map(str)), axis=1)
            found.append(
                rows.assign(key=key, column=column.name, value=value, kept=kept)[CONFLICT_COLUMNS].astype("str")
            )
    return pd.concat(found, ignore_index=True).astype("str").astype({"row_number": "int64"})
