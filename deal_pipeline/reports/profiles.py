"""What the tables say of each company: who it is, its peers, and its campaigns and bids."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.screens import endings
from deal_pipeline.features.companies import CompanyEvents
from deal_pipeline.features.history import OPEN_BID_DAYS
from deal_pipeline.features.market import Market
from deal_pipeline.features.ratios import RATIOS, company_ratios, one_row_a_company, public_on, share_class_groups
from deal_pipeline.reports.reasons import industry_medians
from deal_pipeline.reports.tables import DisplayColumn
from deal_pipeline.schema.dating import year_end
from deal_pipeline.schema.events import LAPSE_DAYS

# The assets that a market needs for profiles.
PROFILE_TABLES = ("valid_companies", "valid_campaigns", "valid_deals")
PEERS = 8
MEASURES = [
    DisplayColumn("market_cap_musd", "Market value, $m", "count"),
    DisplayColumn("return_1y_pct", "1-year return", "pct"),
    DisplayColumn("return_3y_pct", "3-year return", "pct"),
    DisplayColumn("ev_to_ebitda", "EV / EBITDA", "number"),
    DisplayColumn("operating_margin_pct", "Operating margin", "pct"),
    DisplayColumn("roic_pct", "ROIC", "pct"),
    DisplayColumn("net_debt_to_ebitda", "Net debt / EBITDA", "number"),
    DisplayColumn("insider_pct", "Insiders own", "pct"),
]
CAMPAIGN = ["id", "activist", "started_on", "ended_on", "stake_pct", "is_current"]
BID = ["id", "deal_id", "bidder_name", "announced_on", "resolved_on", "value_musd", "ending", "is_current"]


@dataclass(frozen=True)
class Profiles:
    """Each frame names its company by `id`, the ticker of its most traded share class."""

    # One row a company, as of its last snapshot. Only those in the newest snapshot have the `MEASURES`.
    companies: pd.DataFrame
    # Each `ticker` that a study has known a company by, as its most traded class can change from year to year.
    tickers: pd.DataFrame
    # The newest snapshot's `industry_medians`, whose `id` is an industry.
    medians: pd.DataFrame
    peers: pd.DataFrame
    # Newest first. One `is_current` if it was open on the newest snapshot's date, or came later.
    campaigns: pd.DataFrame
    bids: pd.DataFrame


def nearest_peers(companies: pd.DataFrame) -> pd.DataFrame:
    """For each company's `id`, each `peer` of its industry that is among the nearest in market value, nearest first."""
    rows = companies.assign(size=np.log(companies.market_cap_musd.where(companies.market_cap_musd > 0)))
    rows = rows.sort_values(["size", "id"])
    groups = rows.groupby(rows.industry.fillna(rows.sector), dropna=False)[["id", "size"]]
    # In order of size, the nearest are among the next few on either side.
    neighbours = [groups.shift(step) for step in range(-PEERS, PEERS + 1) if step]
    pairs = pd.concat(
        pd.DataFrame({"id": rows.id, "peer": each.id, "distance": (each["size"] - rows["size"]).abs()})
        for each in neighbours
    )
    nearest = pairs.dropna(subset="peer").sort_values(["id", "distance", "peer"]).groupby("id").head(PEERS)
    return nearest[["id", "peer"]]


def _latest_tickers(snapshots: pd.DataFrame, everyone: pd.DataFrame) -> pd.Series:
    """For each snapshot row, the ticker that stood for its company when its own share class was last seen."""
    chosen = snapshots.ticker.set_axis(share_class_groups(snapshots))
    last_seen = everyone.assign(chosen=share_class_groups(everyone).map(chosen)).dropna(subset="chosen")
    return snapshots.ticker.map(last_seen.sort_values("year").groupby("ticker").chosen.last())


def _companies(snapshots: pd.DataFrame, ratios: pd.DataFrame, everyone: pd.DataFrame, newest: int) -> pd.DataFrame:
    measures = ratios[["ticker", "year", *(measure.name for measure in MEASURES)]]
    last = snapshots[snapshots.ticker == snapshots.id].drop_duplicates("id", keep="last")
    listings = everyone.drop_duplicates(["year", "ticker"])
    classes = (listings.ticker + " | ").groupby(share_class_groups(listings)).sum().str.removesuffix(" | ")
    rows = last[["id", "ticker", "year", "sector", "industry"]].assign(
        name=last.name.fillna(last.ticker),
        tickers=share_class_groups(last).map(classes),
        as_of=public_on(last),
        is_listed=last.year >= newest,
    )
    return rows.merge(measures, how="left", on=["ticker", "year"]).drop(columns="ticker")


def _of_companies(events: pd.DataFrame, links: pd.DataFrame, snapshots: pd.DataFrame) -> pd.DataFrame:
    """The events that are linked to any snapshot of a company, each once and with the company's `id`."""
    pairs = pd.DataFrame({"id": snapshots.id[links.left].array, "event": links.right.array}).drop_duplicates()
    return events.loc[pairs.event].reset_index(drop=True).assign(id=pairs.id.array)


def _is_current(start: pd.Series, end: pd.Series, lapse_days: int, day: pd.Timestamp) -> pd.Series:
    return ~(end <= day) & ((day - start).dt.days < lapse_days)


def profiles_of(market: Market) -> Profiles:
    """The profile of every company that has a snapshot. There must be one."""
    users_columns = [column.name for column in market.schemas["companies"].columns if column.is_users]
    everyone = market.companies
    snapshots = one_row_a_company(everyone, users_columns)
    snapshots["id"] = _latest_tickers(snapshots, everyone)
    # In a year that has not ended, only some companies have published.
    ended = snapshots.year[year_end(snapshots.year) <= public_on(snapshots).max()]
    newest = ended.max() if len(ended) else snapshots.year.min()
    ratios = company_ratios(everyone[everyone.year >= newest], everyone[everyone.year >= newest - 2], users_columns)
    companies = _companies(snapshots, ratios, everyone, newest)
    day = companies.as_of.max()
    links = CompanyEvents(snapshots, market)
    campaigns = _of_companies(market.campaigns, links.campaigns, snapshots)
    campaigns["is_current"] = _is_current(campaigns.started_on, campaigns.ended_on, LAPSE_DAYS["ended_on"], day)
    offers = _of_companies(market.deals, links.bids, snapshots).dropna(subset="announced_on")
    offers["is_current"] = _is_current(offers.announced_on, offers.outcome_known_on, OPEN_BID_DAYS + 1, day)
    offers["ending"] = endings(offers)
    return Profiles(
        companies=companies,
        tickers=snapshots[["id", "ticker"]].drop_duplicates(),
        medians=industry_medians(ratios[ratios.year == newest], RATIOS),
        peers=nearest_peers(companies[companies.is_listed]),
        campaigns=campaigns.sort_values(["started_on", "activist", "id"], ascending=False)[CAMPAIGN],
        bids=offers.sort_values(["announced_on", "deal_id", "id"], ascending=False)[BID],
    )
