"""Features of a company on its snapshot date, and a deal party's latest earlier snapshot."""

from functools import cached_property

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
from deal_pipeline.features.percentiles import PERCENTILES, ranked_among
from deal_pipeline.features.ratios import (
    RATIOS,
    in_order_of_publication,
    is_described,
    public_on,
    ratios_of,
    share_class_groups,
)
from deal_pipeline.ingest.entities import link, parties, surest
from deal_pipeline.schema.dating import year_end

NAMING = ["year", "cik", "company_id", "ticker", "name"]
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


def asked_on(snapshots: pd.DataFrame) -> pd.Series:
    """The day for which each row stands: its `as_of` if it has one, or else the end of its year."""
    return snapshots.as_of if "as_of" in snapshots else year_end(snapshots.year)


def _share_classes(snapshots: pd.DataFrame, market: Market) -> pd.DataFrame:
    """As `parties`, each row's own name and ticker, and those of the other classes that were public by its day."""
    classes = market.companies.loc[market.companies.year.isin(snapshots.year), [*NAMING, "published_on"]]
    classes = classes.assign(group=share_class_groups(classes), public_on=public_on(classes))
    rows = pd.DataFrame({"group": share_class_groups(snapshots), "row": snapshots.index, "as_of": asked_on(snapshots)})
    classes = classes.sort_values("public_on", kind="stable").drop_duplicates(["group", "ticker"]).merge(rows)
    names = pd.concat([snapshots[NAMING].assign(row=snapshots.index), classes[classes.public_on <= classes.as_of]])
    names = names.drop_duplicates(["row", "ticker"]).set_index("row")
    return parties(names, on=year_end(names.year))


def _surest_by_year(links: pd.DataFrame, snapshots: pd.DataFrame) -> pd.DataFrame:
    return surest(links.assign(year=snapshots.year[links.left].to_numpy()), ["right", "year"], "left")


def snapshot_links(snapshots: pd.DataFrame, others: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Links from snapshot rows to `parties` rows, through any share class. Each names one company a year."""
    return _surest_by_year(link(_share_classes(snapshots, market), others), snapshots)


class CompanyEvents:
    """The campaigns and bids that concern each of some snapshot rows."""

    def __init__(self, snapshots: pd.DataFrame, market: Market) -> None:
        self.market = market
        self.as_of = asked_on(snapshots)
        self._snapshots = snapshots
        self._classes = _share_classes(snapshots, market)

    def links_to(self, others: pd.DataFrame) -> pd.DataFrame:
        """As `snapshot_links` gives them."""
        return _surest_by_year(link(self._classes, others), self._snapshots)

    @cached_property
    def campaigns(self) -> pd.DataFrame:
        return self.links_to(parties(self.market.campaigns, on=self.market.campaigns.started_on))

    @cached_property
    def bids(self) -> pd.DataFrame:
        deals = bids(self.market.deals)
        return self.links_to(parties(deals, "target", deals.announced_on))

    @cached_property
    def bids_made(self) -> pd.DataFrame:
        deals = bids(self.market.deals)
        return self.links_to(parties(deals, "bidder", deals.announced_on))

    def next_on(self, table: str) -> pd.Series:
        """When the first campaign of the next 12 months starts, or the first bid is announced."""
        links, date = (self.campaigns, "started_on") if table == "campaigns" else (self.bids, "announced_on")
        pairs = dated_pairs(links, getattr(self.market, table), self.as_of, date)
        hits = pairs[(pairs.age < 0) & (pairs[date] <= pairs.as_of + YEAR)]
        return hits[date].groupby(hits.left).min().reindex(self.as_of.index)

    def was_bought(self) -> pd.Series:
        """Whether a bid completed after each snapshot came out, and by its as-of date."""
        pairs = dated_pairs(self.bids, self.market.deals, self.as_of, "outcome_known_on", "status", "resolved_on")
        snapshot_on = public_on(self._snapshots)[pairs.left].to_numpy()
        is_since = (pairs.resolved_on.fillna(pairs.outcome_known_on) > snapshot_on) & (pairs.age >= 0)
        bought = pairs.left[is_since & (pairs.status == "completed")]
        return pd.Series(self.as_of.index.isin(bought), self.as_of.index)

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


def summaries(rows: pd.DataFrame) -> pd.DataFrame:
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
        summaries(rows),
    ]
    return pd.concat(parts, axis=1)


def _interim_snapshots(years: pd.Series, market: Market) -> pd.DataFrame:
    """The snapshots that came out before the end of their year, as of that day.

    Their own year's peers were not all public yet, so they are ranked among those of the year before.
    """
    companies = market.companies[market.companies.year.isin(years)]
    interim = companies[(public_on(companies) < year_end(companies.year)) & is_described(companies, [])]
    if interim.empty:
        return market.snapshots[:0].assign(as_of=interim.published_on)
    ratios = ratios_of(in_order_of_publication(interim), market.companies, [])
    ranked = ranked_among(ratios.assign(year=ratios.year - 1), market.snapshots)
    return ranked.assign(year=ratios.year, as_of=ratios.published_on)


def latest_snapshot(
    deals: pd.DataFrame, role: str, before: pd.Series, market: Market, columns: list[str]
) -> pd.DataFrame:
    """Some columns of each target's or bidder's last snapshot that was public before a day, or a row of gaps."""
    needed = list(dict.fromkeys([*NAMING, "published_on", *columns]))
    is_in_reach = market.snapshots.year.between(before.dt.year.min() - 2, before.dt.year.max())
    year_ends = market.snapshots[needed][is_in_reach]
    interim = _interim_snapshots(year_ends.year, market)[[*needed, "as_of"]]
    snapshots = pd.concat([interim, year_ends.assign(as_of=asked_on(year_ends))], ignore_index=True)
    links = link(_share_classes(snapshots, market), parties(deals, role, before))
    linked = snapshots[["year", "published_on", "as_of", "ticker", "name"]].loc[links.left].set_axis(links.index)
    day = before[links.right].set_axis(links.index)
    is_usable = (linked.as_of < day) & ((day - public_on(linked)).dt.days <= SNAPSHOT_HOLDS_DAYS)
    links = links.join(linked).assign(group=share_class_groups(linked))[is_usable].sort_values(["as_of", "left"])
    # A company's earlier snapshots of the year are not other companies that fit as well.
    for company in ("ticker", "group"):
        links = links.drop_duplicates(["right", "year", company], keep="last")
    latest = surest(links, ["right", "year"], "left").drop_duplicates("right", keep="last")
    return snapshots.loc[latest.left, columns].set_axis(latest.right).reindex(deals.index)
