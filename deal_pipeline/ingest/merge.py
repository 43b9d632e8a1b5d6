"""A table's rows from all its files, with each fact once."""

from dataclasses import dataclass

import pandas as pd

from deal_pipeline.ingest.deals import RESOLVED, folded_names, parties_and_date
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
        rows = _with_clashing_ids_apart(rows)
    good = rows[rows.reason.isna()].drop(columns="reason")
    group = _groups(good, table)
    repeated = good[group.duplicated(keep=False)]
    winners = _combine(repeated, group[repeated.index], table)
    kept = pd.concat([good.drop(index=repeated.index), winners]).sort_index() if len(repeated) else good
    return Merged(
        kept=kept,
        rejected=rows.loc[rows.reason.notna(), ["file", "row_number", "reason"]],
        merged=repeated.drop(index=winners.index)[["file", "row_number"]],
        conflicts=_conflicts(repeated, winners.set_axis(group[winners.index]).loc[group[repeated.index]], table),
    )


def _with_clashing_ids_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """Two files numbered 1, 2, 3 share ids and not deals. Within one file, a clash is a fault."""
    deals = rows[rows.reason.isna() & rows.deal_id.duplicated(keep=False)]
    target, bidder = (folded_names(deals[name]) for name in ("target_name", "bidder_name"))
    facts = pd.DataFrame({"target": target, "bidder": bidder, "on": deals.announced_on, "file": deals.file})
    differs = facts != facts.groupby(deals.deal_id).transform("first")
    clashes = deals[differs.target & (differs.on | differs.bidder)]
    elsewhere = differs.file[clashes.index]
    reason = ("deal_id " + clashes.deal_id[~elsewhere] + " already stands for another deal").astype("str")
    renamed = (clashes.deal_id + " (" + clashes.file + ")")[elsewhere].reindex(rows.index).astype("str")
    return rows.assign(deal_id=renamed.fillna(rows.deal_id), reason=rows.reason.fillna(reason))


def _groups(rows: pd.DataFrame, table: Table) -> pd.Series:
    if table.name == "deals":
        return _deal_groups(rows)
    if table.name == "campaigns":
        company = rows.ticker.fillna(rows.company_id).fillna(folded_names(rows.name))
        return rows.groupby([company, folded_names(rows.activist), "started_on"]).ngroup()
    return rows.groupby(list(table.key), dropna=False).ngroup()


def _deal_groups(deals: pd.DataFrame) -> pd.Series:
    """One deal: the same id, the same parties and date in different files, or a rumour and its announcement."""
    key = parties_and_date(deals)
    place = (~deals.duplicated(["file", "deal_id"])).groupby([key, deals.file]).cumsum()
    group = deals.deal_id.groupby([key, place]).transform("first").groupby(deals.deal_id).transform("first")
    rumour, is_rumour = [folded_names(deals.target_name), deals.rumoured_on], deals.status == "rumoured"
    confirmed_as = group.mask(is_rumour).groupby(rumour).transform("first")
    return confirmed_as.where(is_rumour).astype("str").fillna(group)


def _combine(repeated: pd.DataFrame, group: pd.Series, table: Table) -> pd.DataFrame:
    """A deal's terms come from its earliest records, which an outcome cannot have coloured; its end from the latest."""
    later = [column.name for column in table.columns if column.known is Known.RESOLUTION]
    is_deals = table.name == "deals"
    # A rumour has no terms, so it gives them only if nothing else does.
    stage = repeated.status.map(PROGRESS).astype(float).replace(0, 9) if is_deals else pd.Series(0, repeated.index)
    earliest = repeated[stage == stage.groupby(group).transform("min")]
    winners = earliest.groupby(group).first().set_axis(stage.groupby(group).idxmin().to_numpy())
    if is_deals:
        progress = repeated.status.map(PROGRESS).astype(float) + repeated.resolved_on.notna() / 2
        winners[later] = repeated.loc[progress.groupby(group).idxmax(), later].set_axis(winners.index)
        winners["rumoured_on"] = repeated.rumoured_on.groupby(group).min().to_numpy()
        disputed = repeated.status.where(repeated.status.isin(RESOLVED)).groupby(group).nunique().to_numpy() > 1
        winners.loc[disputed, later] = None
        winners.loc[disputed, "status"] = "unknown"
    return winners


def _conflicts(repeated: pd.DataFrame, winners: pd.DataFrame, table: Table) -> pd.DataFrame:
    winners = winners.set_axis(repeated.index)
    found = [pd.DataFrame(columns=CONFLICT_COLUMNS)]
    for column in table.columns if len(repeated) else ():
        value, kept = repeated[column.name], winners[column.name]
        differs = (value.notna() & kept.notna() & (value != kept)).astype(bool)
        if column.kind is Kind.NUMBER:
            differs &= (value - kept).abs() > 1e-9 * kept.abs()
        if column.name == "status":
            differs &= value.isin(RESOLVED)
        if differs.any() and column.name not in ("outcome_known_on", "presumed_on"):
            rows = repeated[differs]
            key = rows[list(table.key)].apply(lambda row: " ".join(row.dropna().map(str)), axis=1)
            found.append(
                rows.assign(key=key, column=column.name, value=value, kept=kept)[CONFLICT_COLUMNS].astype("str")
            )
    return pd.concat(found, ignore_index=True).astype("str").astype({"row_number": "int64"})
