"""The companies and deals that the user's positions name."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import link, parties
from deal_pipeline.schema.dating import year_end

# How a row names a company. `on` is when it did so, as tickers are reused.
NAMING = {"company_id": "str", "cik": "str", "ticker": "str", "name": "str", "on": "datetime64[us]"}


def naming(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows' `NAMING` columns, of which any may be absent."""
    return rows.reindex(columns=list(NAMING)).astype(NAMING)


def targets(deals: pd.DataFrame) -> pd.DataFrame:
    """How each deal names its target. A pending deal's ticker holds today, however old the deal."""
    named = deals[["target_id", "target_cik", "target_ticker", "target_name"]].set_axis(list(NAMING)[:-1], axis=1)
    return naming(named.assign(on=deals.announced_on.fillna(deals.rumoured_on).mask(deals.status == "pending")))


def same_company(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """The `left` and `right` labels of each pair of `naming` rows that are one company."""
    return link(parties(left, on=left.on), parties(right, on=right.on))[["left", "right"]]


def _listings(market: Market) -> pd.DataFrame:
    """Each ticker as its last snapshot names it."""
    last = market.companies.sort_values("year", kind="stable").drop_duplicates("ticker", keep="last")
    return naming(last.assign(on=year_end(last.year)))


def names_of(positions: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Every way to name each `position`'s company: as its deal's target, or else by its ticker and its snapshot."""
    deals = market.deals
    of_deals = positions.deal_id.reset_index(name="deal_id").merge(targets(deals).join(deals.deal_id), on="deal_id")
    tickers = naming(positions[["ticker"]].drop(of_deals["index"]).dropna().assign(on=market.as_of))
    listings = _listings(market)
    listed = same_company(tickers, listings)
    pending = targets(deals[deals.status == "pending"])
    bid_for = same_company(tickers, pending)
    parts = [
        of_deals.rename(columns={"index": "position"}),
        tickers.assign(position=tickers.index),
        # A deal that has left the files has only its id.
        positions[["deal_id"]].dropna().reset_index(names="position"),
        listings.loc[listed.right].assign(position=listed.left.array),
        pending.loc[bid_for.right].assign(position=bid_for.left.array),
    ]
    names = pd.concat(parts, ignore_index=True)
    return naming(names).assign(position=names.position.astype("int64"), deal_id=names.deal_id.astype("str"))


def deals_of(names: pd.DataFrame, market: Market) -> pd.DataFrame:
    """One row for each `position` and each deal or rumour that has its company as the target."""
    pairs = same_company(names, targets(market.deals))
    deals = market.deals.loc[pairs.right].assign(position=names.position[pairs.left].array)
    return deals.drop_duplicates(["position", "deal_id"]).reset_index(drop=True)


def bids_by(names: pd.DataFrame, market: Market) -> pd.Series:
    """By position: the targets of its company's own pending bids."""
    pending = market.deals[(market.deals.status == "pending") & market.deals.same_deal_as.isna()]
    pairs = link(parties(names, on=names.on), parties(pending, "bidder"))
    bids = pd.DataFrame({"position": names.position[pairs.left].array, "name": pending.target_name[pairs.right].array})
    return bids.drop_duplicates().groupby("position").name.agg(", ".join).astype("str")


def companies_of(names: pd.DataFrame, market: Market) -> pd.DataFrame:
    """One row for each `position` and each `ticker` that its company has had in a snapshot, newest first."""
    listings = _listings(market)
    pairs = same_company(names, listings)
    found = listings.loc[pairs.right].assign(position=names.position[pairs.left].array)
    return found.sort_values("on", ascending=False, kind="stable").drop_duplicates(["position", "ticker"])
