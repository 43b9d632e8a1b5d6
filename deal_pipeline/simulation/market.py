"""The market, year by year, as it stood on a date."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from deal_pipeline.schema import TABLES
from deal_pipeline.schema.dating import as_it_stood
from deal_pipeline.simulation import companies, deals, news, signals

PRICED_YEARS = 5
# An export of these holds the rows up to its day.
EXPORTED_BY = {"news": "published_at", "events": "occurred_on", "filings": "Date Filed"}


@dataclass(frozen=True)
class Size:
    companies: int
    deals_a_year: int
    years: int = 10


SIZES = {"demo": Size(900, 400, 8), "papers": Size(2_000, 1_750), "ten-times": Size(20_000, 17_500)}


def simulate(size: Size, as_of: pd.Timestamp, seed: int = 0, sentiment_effect: float = 1) -> dict[str, pd.DataFrame]:
    """The tables, `filings` as in the SEC's index, and `truth`: the chance that each event was drawn with."""
    parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
    first = as_of.year - size.years
    firms = companies.new_firms(np.arange(size.companies), np.random.default_rng(seed))
    numbered = size.companies
    for year in range(first, as_of.year + 1):
        random = np.random.default_rng([seed, year])
        chances = {"activism": companies.campaign_chance(firms, year), "takeover": companies.bid_chance(firms, year)}
        parts["truth"] += [
            pd.DataFrame({"study": study, "year": year - 1, "id": firms.ticker, "probability": chance})
            for study, chance in chances.items()
        ]
        attacked = random.random(len(firms)) < chances["activism"]
        bid_for = (random.random(len(firms)) < chances["takeover"]) & (firms.busy_until.dt.year < year)
        parts["campaigns"].append(companies.campaigns(firms[attacked], year, random))
        # A fifth of the unlisted targets are rumours that come to nothing.
        unlisted = numbered + np.arange(max(0, size.deals_a_year - bid_for.sum()) * 5 // 4)
        targets = pd.concat([firms[bid_for], companies.new_firms(unlisted, random)])
        bids = deals.bids(targets, firms, year, sentiment_effect, random)
        bids = pd.concat([bids, deals.rival_bids(bids, random)], ignore_index=True)
        bids["exchange_ratio"] = signals.exchange_ratios(bids)
        parts["deals"].append(bids)
        parts["sentiment"].append(signals.sentiment(bids, random))
        of_news = np.random.default_rng([seed, year, 1])
        parts["news"].append(news.headlines(bids, parts["sentiment"][-1], of_news))
        parts["filings"].append(news.filings(bids, firms, year, of_news))
        parts["events"].append(news.own_events(bids, of_news))
        if year > as_of.year - PRICED_YEARS:
            parts["prices"].append(signals.prices(bids, random))

        firms.loc[attacked, "last_campaign_year"] = year
        ends = bids.groupby("target_ticker").resolved_on.max().reindex(firms.ticker).set_axis(firms.index)
        firms["busy_until"] = ends.fillna(firms.busy_until)
        sold = pd.concat(
            [
                each.target_ticker[(each.status == "completed") & (each.resolved_on.dt.year == year)]
                for each in parts["deals"]
            ]
        )
        firms = firms[~firms.ticker.isin(sold)]
        listings = numbered + len(unlisted) + np.arange(size.companies - len(firms))
        numbered += len(unlisted) + len(listings)
        firms = pd.concat(
            [companies.a_year_older(firms, random), companies.new_firms(listings, random)], ignore_index=True
        )
        parts["companies"].append(companies.snapshot(firms, year, random))
    tables = {name: pd.concat(frames, ignore_index=True) for name, frames in parts.items()}
    truth = pd.concat([tables.pop("truth"), *_deal_truth(tables["deals"])], ignore_index=True)
    return {name: _as_exported(rows, name, as_of) for name, rows in tables.items()} | {"truth": truth}


def _deal_truth(bids: pd.DataFrame) -> list[pd.DataFrame]:
    asked = {"completion": (bids.announced_on, bids.failure_chance), "rumour": (bids.rumoured_on, bids.rumour_chance)}
    return [
        pd.DataFrame({"study": study, "year": on.dt.year, "id": bids.deal_id, "probability": chance}).dropna()
        for study, (on, chance) in asked.items()
    ]


def _as_exported(rows: pd.DataFrame, name: str, as_of: pd.Timestamp) -> pd.DataFrame:
    if name in EXPORTED_BY:
        return rows[rows[EXPORTED_BY[name]] <= as_of]
    table = TABLES[name]
    written = [column for column in table.names if column in rows]
    if name in ("sentiment", "prices"):
        rows = rows.drop_duplicates(["ticker", *table.dated_by], keep="last")
    if name == "deals":
        rows = rows.reindex(columns=table.names).astype(table.dtypes).assign(outcome_known_on=rows.resolved_on)
        # Were its announcement as far off as can be, a rumour that led nowhere would show no terms.
        rows = rows.assign(announced_on=rows.announced_on.fillna(pd.Timestamp(2200, 1, 1)))
    rows = as_it_stood(rows, table, as_of)[written]
    if name == "deals":
        rows = rows.assign(
            **{party: rows[party].where(rows.announced_on.notna()) for party in ("bidder_name", "bidder_ticker")}
        )
    return rows
