"""Features of a company on its snapshot date, and a deal party's latest earlier snapshot."""

import pandas as pd

from deal_pipeline.features.catalogue import Catalogue, themed
from deal_pipeline.features.history import (
    BID_HISTORY,
    BIDDER_RECORD,
    CAMPAIGN_HISTORY,
    bid_history,
    bidder_record,
    bids,
    campaign_history,
    dated_pairs,
)
from deal_pipeline.features.market import YEAR, Market
from deal_pipeline.features.percentiles import PERCENTILES
from deal_pipeline.features.ratios import RATIOS, share_class_groups
from deal_pipeline.ingest.entities import link, parties, surest
from deal_pipeline.schema.dating import year_end

NAMING = ["year", "company_id", "ticker", "name"]
SNAPSHOT_HOLDS_DAYS = 550
# An industry's rate is shrunk as if it had this many more companies at the market's rate.
PRIOR_COMPANIES = 50

COMPANY_FEATURES: Catalogue = {
    **RATIOS,
    **PERCENTILES,
    **themed("Returns", long_returns="Mean percentile of 1- to 5-year returns"),
    **themed("Valuation", valuation="Mean percentile of valuation in industry"),
    **themed("Size", sector_and_size="Sector and size"),
    **CAMPAIGN_HISTORY,
    **BID_HISTORY,
    **themed("Acquisitions", **{name: feature.label for name, feature in BIDDER_RECORD.items()}),
    **themed(
        "Industry",
        sector="Sector",
        industry="Industry",
        industry_campaign_rate="Industry's campaign rate last year, over the market's",
        industry_bid_rate="Industry's bid rate last year, over the market's",
    ),
}


def snapshot_links(snapshots: pd.DataFrame, others: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Links from snapshot rows to `parties` rows, through any share class. Each names one company a year."""
    groups = share_class_groups(snapshots)
    classes = market.companies.loc[market.companies.year.isin(snapshots.year), NAMING]
    classes = classes.assign(group=share_class_groups(classes))
    classes = classes.merge(pd.DataFrame({"group": groups, "row": snapshots.index}))
    names = pd.concat([snapshots[NAMING].assign(row=snapshots.index), classes])
    names = names.drop_duplicates(["row", "ticker"]).set_index("row")
    links = link(parties(names, on=year_end(names.year)), others)
    return surest(links.assign(year=snapshots.year[links.left].to_numpy()), ["right", "year"], "left")


class CompanyEvents:
    """The campaigns and bids that concern each of some snapshot rows."""

    def __init__(self, snapshots: pd.DataFrame, market: Market) -> None:
        self.market, self.as_of = market, year_end(snapshots.year)
        campaigns, deals = market.campaigns, bids(market.deals)
        self.campaigns = snapshot_links(snapshots, parties(campaigns, on=campaigns.started_on), market)
        self.bids = snapshot_links(snapshots, parties(deals, "target", deals.announced_on), market)
        self.bids_made = snapshot_links(snapshots, parties(deals, "bidder", deals.announced_on), market)

    def next_on(self, table: str) -> pd.Series:
        """When the first campaign of the next 12 months starts, or the first bid is announced."""
        links, date = (self.campaigns, "started_on") if table == "campaigns" else (self.bids, "announced_on")
        pairs = dated_pairs(links, getattr(self.market, table), self.as_of, date)
        hits = pairs[(pairs.age < 0) & (pairs[date] <= pairs.as_of + YEAR)]
        return hits[date].groupby(hits.left).min().reindex(self.as_of.index)

    def within_a_year(self, table: str) -> pd.Series:
        """1 or 0; NaN until the table covers the 12 months."""
        outcome = self.next_on(table).notna().astype(float)
        return outcome.where(self.market.covers(table, self.as_of, self.as_of + YEAR))


def _industry_rate(rows: pd.DataFrame, earlier: pd.DataFrame, outcome: pd.Series) -> pd.Series:
    """From the snapshot of the year before, whose 12 months end on this one's date."""
    expected = outcome.groupby(earlier.year).transform("mean")
    sums = pd.DataFrame({"hits": outcome, "expected": expected, "prior": PRIOR_COMPANIES * expected}).dropna()
    sums = sums.groupby([earlier.year + 1, earlier.industry]).agg({"hits": "sum", "expected": "sum", "prior": "first"})
    rate = (sums.hits + sums.prior) / (sums.expected + sums.prior)
    return rate.reindex(pd.MultiIndex.from_frame(rows[["year", "industry"]])).set_axis(rows.index)


def _summaries(rows: pd.DataFrame) -> pd.DataFrame:
    """Means of kindred ranks are steadier than any one of them."""
    multiples = ("tobins_q", "ev_to_sales", "price_to_book", "ev_to_assets")
    size = pd.cut(rows.market_cap_musd_in_year, [-1, 100 / 3, 200 / 3, 100], labels=["small", "mid", "large"])
    return pd.DataFrame(
        {
            "long_returns": rows[[f"return_{years}y_pct_in_year" for years in range(1, 6)]].mean(axis=1),
            "valuation": rows[[f"{name}_in_industry" for name in multiples]].mean(axis=1),
            "sector_and_size": rows.sector + ", " + size.astype("str"),
        }
    )


def company_features(rows: pd.DataFrame, events: CompanyEvents, market: Market) -> pd.DataFrame:
    """`rows` are snapshot rows, of the home or new, and `events` is about them."""
    earlier = market.snapshots[market.snapshots.year.isin(rows.year - 1)]
    earlier_events = events if rows is market.snapshots else CompanyEvents(earlier, market)
    rates = {
        name: _industry_rate(rows, earlier, earlier_events.within_a_year(table)[earlier.index])
        for name, table in (("industry_campaign_rate", "campaigns"), ("industry_bid_rate", "deals"))
    }
    parts = [
        rows,
        campaign_history(events.campaigns, events.as_of, market),
        bid_history(events.bids, events.as_of, market),
        bidder_record(events.bids_made, events.as_of, market),
        pd.DataFrame(rates),
        _summaries(rows),
    ]
    return pd.concat(parts, axis=1)


def latest_snapshot(deals: pd.DataFrame, role: str, before: pd.Series, market: Market) -> pd.DataFrame:
    """The snapshot of each deal's target or bidder, or a row of gaps."""
    snapshots = market.snapshots[market.snapshots.year.between(before.dt.year.min() - 2, before.dt.year.max())]
    links = snapshot_links(snapshots, parties(deals, role, before), market)
    age = (before[links.right].set_axis(links.index) - year_end(links.year)).dt.days
    latest = links[age.between(1, SNAPSHOT_HOLDS_DAYS)].sort_values("year").drop_duplicates("right", keep="last")
    return snapshots.loc[latest.left].set_axis(latest.right).reindex(deals.index)
