"""When a row's facts became known, and a table as it stood on a date."""

import pandas as pd

from deal_pipeline.schema.model import Known, Table


def year_end(years: pd.Series) -> pd.Series:
    ends = {year: pd.Timestamp(int(year), 12, 31) for year in years.dropna().unique()}
    return years.map(ends).astype("datetime64[us]")


def row_dates(rows: pd.DataFrame, table: Table) -> pd.Series:
    """The date that puts each row in a year. A snapshot's is the day on which it became public."""
    first, *others = table.dated_by
    dates = year_end(rows.year) if first == "year" else rows[first]
    if first == "year" and "published_on" in rows:
        dates = rows.published_on.fillna(dates)
    for name in others:
        dates = dates.fillna(rows[name])
    return dates


def as_it_stood(rows: pd.DataFrame, table: Table, as_of: pd.Timestamp) -> pd.DataFrame:
    """The rows and cells that were known on a date."""
    if table.name == "deals":
        rows = _deals_as_they_stood(rows, table, as_of)
    if table.name == "campaigns":
        rows = _blank(rows, table, Known.RESOLUTION, ~(rows.ended_on <= as_of), keep="stake_ended_on")
        rows["stake_ended_on"] = rows.stake_ended_on.where(rows.stake_ended_on <= as_of)
    return rows[row_dates(rows, table) <= as_of]


def _deals_as_they_stood(deals: pd.DataFrame, table: Table, as_of: pd.Timestamp) -> pd.DataFrame:
    unannounced = deals.announced_on > as_of
    undecided = unannounced | (deals.resolved_on.fillna(deals.presumed_on) > as_of)
    status = deals.status.mask(undecided, "pending").mask(unannounced, "rumoured")
    deals = _blank(_blank(deals, table, Known.RESOLUTION, undecided), table, Known.ANNOUNCEMENT, unannounced)
    # Where a file dates only completions, its failures are still hidden, so a completion must not be counted yet.
    is_uncounted = deals.presumed_on > as_of
    return deals.assign(
        status=status,
        outcome_known_on=deals.outcome_known_on.mask(is_uncounted),
        presumed_on=deals.presumed_on.mask(is_uncounted),
    )


def _blank(rows: pd.DataFrame, table: Table, known: Known, where: pd.Series, keep: str = "") -> pd.DataFrame:
    names = [column.name for column in table.columns if column.known is known and column.name != keep]
    return rows.assign(**{name: rows[name].mask(where) for name in names})
