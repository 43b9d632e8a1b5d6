"""Which rows tell of the same deal, campaign or company."""

from hashlib import sha256

import pandas as pd

from deal_pipeline.ingest.identifiers import leading
from deal_pipeline.ingest.layout import fold
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.schema.names import name_key

# Vendors correct an announcement's date, but not by this much.
MAX_REDATING = pd.Timedelta(days=365)


def _keys(names: pd.Series) -> pd.Series:
    """Missing for a placeholder, such as Undisclosed."""
    return names.map(name_key, na_action="ignore").astype("str")


def _spellings(names: pd.Series) -> pd.Series:
    """As `_keys`, but a placeholder stands for itself."""
    spellings = {name: name_key(name) or fold(name) for name in names.dropna().unique()}
    return names.map(spellings).astype("str").fillna("")


def _target_and_date(deals: pd.DataFrame) -> pd.Series:
    return _spellings(deals.target_name) + "|" + deals.announced_on.fillna(deals.rumoured_on).astype("str").fillna("")


def with_ids(deals: pd.DataFrame, row_hashes: pd.Series) -> pd.DataFrame:
    """Numbers the deals that lack one. Different rows with the same parties and date stay apart."""
    unnumbered = deals[deals.deal_id.isna()].assign(row_hash=row_hashes)
    key = _target_and_date(unnumbered) + "|" + _spellings(unnumbered.bidder_name)
    ordered = unnumbered.assign(key=key).sort_values(["value_musd", "form", "row_hash"])
    place = (~ordered.duplicated(["key", "row_hash"])).groupby(ordered.key).cumsum()
    ids = ordered.key.map(lambda key: "D" + sha256(key.encode()).hexdigest()[:10]).astype("str")
    return deals.assign(deal_id=deals.deal_id.fillna(ids.where(place == 1, ids + "-" + place.astype("str"))))


def with_clashing_ids_apart(rows: pd.DataFrame) -> pd.DataFrame:
    """Two files numbered 1, 2, 3 share ids and not deals. Within one file, a clash is a fault."""
    faulty = _clashes(rows, ["file", "deal_id"])
    rows = rows.assign(reason=rows.reason.fillna("deal_id " + faulty.deal_id + " already stands for another deal"))
    renamed = _clashes(rows, ["deal_id"])
    return rows.assign(deal_id=(renamed.deal_id + " (" + renamed.file + ")").reindex(rows.index).fillna(rows.deal_id))


def _clashes(rows: pd.DataFrame, key: list[str]) -> pd.DataFrame:
    """The rows that tell of another deal than the first with their key. An absent fact neither agrees nor differs."""
    deals = rows[rows.reason.isna() & rows.duplicated(key, keep=False)]
    facts = pd.DataFrame(
        {"target": _spellings(deals.target_name), "bidder": _keys(deals.bidder_name), "on": deals.announced_on}
    )
    first = facts.groupby([deals[name] for name in key]).transform("first", skipna=False)
    agrees = facts == first
    differs = (facts != first) & facts.notna() & first.notna()
    is_renamed = agrees.bidder & agrees.on
    is_far = ((facts.on - first.on).abs() > MAX_REDATING) & ~agrees.bidder
    return deals[(differs.target & ~is_renamed) | (differs.bidder & differs.on) | is_far]


def company_of(rows: pd.DataFrame) -> pd.Series:
    """A label that one company's rows share within a table."""
    company = rows.ticker.fillna(leading(rows.company_id))
    if "cik" in rows:
        company = company.fillna("CIK " + rows.cik)
    return company.fillna(_spellings(rows.name[company.isna()]))


def groups(rows: pd.DataFrame, table: Table) -> pd.Series:
    """A label that the rows of one fact share."""
    if table.name == "deals":
        return _deal_groups(rows)
    if table.name == "companies":
        snapshot = rows.groupby([rows.ticker, row_dates(rows, table)]).ngroup()
        period = rows.period_ended_on.fillna(rows.period_ended_on.groupby(snapshot).transform("first"))
        return rows.groupby([snapshot, period], dropna=False).ngroup()
    company = company_of(rows)
    if table.name == "events":
        return rows.groupby([company, "occurred_on", "kind", "value", "note"], dropna=False).ngroup()
    if table.name == "campaigns":
        return rows.groupby([company, _spellings(rows.activist), "started_on"]).ngroup()
    day = rows.groupby([company, *table.dated_by]).ngroup()
    # Two exchanges can give one ticker to two companies.
    for name in ("company_id", "currency") if table.name == "prices" else ("company_id",):
        if rows[name].nunique() > 1:
            value = leading(rows[name])
            value = value.fillna(value.groupby(day).transform("first"))
            day = rows.groupby([day, value], dropna=False).ngroup()
    return day


def _deal_groups(deals: pd.DataFrame) -> pd.Series:
    """One deal: the same id, the same parties and date in different files, or a rumour and its announcement."""
    if deals.file.nunique() < 2 and not (deals.status == "rumoured").any():
        return deals.deal_id
    target = _keys(deals.target_name)
    bidder = _keys(deals.bidder_name)
    news = _target_and_date(deals)
    # A file that names no bidder means the only one that other files name.
    is_implied = (bidder.groupby(news).transform("nunique") == 1) & (
        bidder.groupby([news, deals.file]).transform("count") == 0
    )
    bidder = bidder.mask(is_implied, bidder.groupby(news).transform("first"))
    key = (news + "|" + bidder.fillna("")).where(target.notna(), deals.deal_id)
    place = (~deals.duplicated(["file", "deal_id"])).groupby([key, deals.file]).cumsum()
    group = deals.deal_id.groupby([key, place]).transform("first").groupby(deals.deal_id).transform("first")
    is_rumour = deals.status == "rumoured"
    confirmed_as = group.mask(is_rumour).groupby([target, deals.rumoured_on]).transform("first")
    return confirmed_as.where(is_rumour).astype("str").fillna(group)
