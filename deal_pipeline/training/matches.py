"""How often rows find their company in the other tables. A rate that depends on the outcome is a leak."""

import numpy as np
import pandas as pd

from deal_pipeline.features.companies import latest_snapshot, snapshot_links
from deal_pipeline.features.events import events_of
from deal_pipeline.features.history import bids
from deal_pipeline.features.market import Market
from deal_pipeline.features.sentiment import SENTIMENT_DAYS
from deal_pipeline.ingest.entities import parties
from deal_pipeline.schema.news import FILINGS

ANNUAL_REPORT_DAYS = 455
DTYPES = {"link": "str", "year": "int64", "outcome": "float64", "rows": "int64", "rate": "float64"}


def _rates(link: str, found: pd.Series, year: pd.Series, outcome: pd.Series | float) -> pd.DataFrame:
    rows = pd.DataFrame({"year": year, "outcome": outcome, "found": found})
    rows = rows[rows.found.groupby(rows.year).transform("any").astype(bool)]
    rates = rows.groupby(["year", "outcome"], dropna=False).found.agg(rows="size", rate="mean")
    return rates.reset_index().assign(link=link)[list(DTYPES)].astype(DTYPES)


def _has_filed(companies: pd.DataFrame, market: Market) -> pd.Series:
    """Whether each company has a filing in the 15 months before its day, which hold an annual report."""
    events = events_of(companies, market)
    age = companies.on[events.left].to_numpy() - events.occurred_on
    is_recent = (events.source == FILINGS) & age.dt.days.between(1, ANNUAL_REPORT_DAYS)
    return pd.Series(companies.index.isin(events.left[is_recent]), companies.index)


def deal_matches(examples: pd.DataFrame, market: Market) -> pd.DataFrame:
    """`examples` carry the index of their deals, and their `price_cover`."""
    deals = market.deals.loc[examples.index]
    as_of = examples.as_of
    targets = parties(deals, "target", as_of)
    found = {
        "target to companies": latest_snapshot(deals, "target", as_of, market, ["ticker"]).ticker.notna(),
        "bidder to companies": latest_snapshot(deals, "bidder", as_of, market, ["ticker"]).ticker.notna(),
        "target to prices": examples.has_price,
        "target to sentiment": market.sentiment_scores.find(targets, as_of, SENTIMENT_DAYS) >= 0,
        "target to news": market.headline_scores.find(targets, as_of, SENTIMENT_DAYS) >= 0,
        "target to filings": _has_filed(targets, market),
    }
    return pd.concat([_rates(link, each, examples.year, examples.outcome) for link, each in found.items()])


def event_matches(market: Market) -> pd.DataFrame:
    """Campaigns and bids that find a snapshot of the year before. A bid's outcome is whether it failed."""
    campaigns = market.campaigns
    deals = bids(market.deals)
    events = {
        "campaign to companies": (parties(campaigns, on=campaigns.started_on), np.nan),
        "bid to companies": (
            parties(deals, "target", deals.announced_on),
            deals.status.map({"failed": 1.0, "completed": 0.0}).astype(float),
        ),
    }
    rates = []
    for link, (named, outcome) in events.items():
        links = snapshot_links(market.snapshots, named, market)
        year = named.on.dt.year
        found = links.right[links.year.to_numpy(int) == year[links.right].to_numpy() - 1]
        rates.append(_rates(link, pd.Series(named.index.isin(found), named.index), year, outcome))
    return pd.concat(rates)


def by_outcome(matches: pd.DataFrame) -> pd.DataFrame:
    """Each link's rate for both outcomes, and whether they differ, within years, by more than chance."""
    labelled = matches.dropna(subset="outcome").assign(found=matches.rows * matches.rate)
    results = []
    for link, rows in labelled.groupby("link"):
        years = rows.groupby("year")
        total = years.rows.transform("sum")
        rate = years.found.transform("sum") / years.rows.transform("sum")
        events = rows.outcome == 1
        excess = (rows.found - rows.rows * rate)[events].sum()
        variance = (rows.rows * (1 - rows.rows / total) * rate * (1 - rate))[events].sum()
        sums = rows.groupby("outcome")[["found", "rows"]].sum().reindex([1.0, 0.0])
        results.append((link, *(sums.found / sums.rows), bool(abs(excess) > 3 * np.sqrt(variance) + 1e-9)))
    return pd.DataFrame(results, columns=["link", "with_event", "without_event", "differs"]).astype({"differs": bool})
