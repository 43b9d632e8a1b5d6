"""What had happened to a company by a date: campaigns against it, bids for it, and bids by it."""

import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import link, name_keys, parties
from deal_pipeline.ingest.kinds import offers
from deal_pipeline.schema.events import LAPSE_DAYS

# A bid with no recorded end stops counting as open after this long.
OPEN_BID_DAYS = 730
LOOK_BACK_YEARS = 6
CONTEST_DAYS = 120

CAMPAIGN_HISTORY = themed(
    "Activists",
    campaigns_2y="Campaigns in the last 2 years",
    campaigns_5y="Campaigns in the last 5 years",
    years_since_campaign="Years since the last campaign began",
    activists_holding="Activists still holding a stake",
    activist_stake_pct="Stake that those activists began with, %",
    is_under_campaign="Under a campaign",
)
BID_HISTORY = themed(
    "Earlier bids",
    open_bids="Other bids still open",
    bids_1y="Bids received in the last year",
    failed_bids_5y="Failed bids in the last 5 years",
    completed_bids="Earlier bids that completed",
    years_since_bid="Years since the last bid",
)
BIDDER_RECORD = themed(
    "Bidder",
    bids_made_2y="Bids made in the last 2 years",
    bids_made_completed="Earlier bids made that completed",
    bids_made_failed="Earlier bids made that failed",
    bids_made_open="Other bids made that are still open",
)


def bids(deals: pd.DataFrame) -> pd.DataFrame:
    """The announced bids for control, each once."""
    return deals[(deals.kind == "takeover") & deals.same_deal_as.isna()]


def dated_pairs(links: pd.DataFrame, events: pd.DataFrame, as_of: pd.Series, date: str, *columns: str) -> pd.DataFrame:
    """Each link with its event's columns, and the event's `age` in days on the left row's as-of date."""
    pairs = events.loc[links.right, [date, *columns]].set_axis(links.index)
    pairs = pairs.assign(left=links.left, as_of=as_of[links.left].to_numpy())
    return pairs.assign(age=(pairs.as_of - pairs[date]).dt.days)


def _totals(pairs: pd.DataFrame, known: pd.Series, **values: pd.Series) -> pd.DataFrame:
    totals = pd.DataFrame(values, dtype=float).groupby(pairs.left).sum().reindex(known.index, fill_value=0)
    return totals.where(known, axis=0)


def _years_since(pairs: pd.DataFrame, known: pd.Series) -> pd.Series:
    years = pairs.age.groupby(pairs.left).min().reindex(known.index) / 365.25
    return years.fillna(LOOK_BACK_YEARS).clip(upper=LOOK_BACK_YEARS).where(known)


def _still_open(pairs: pd.DataFrame, known: pd.Series, is_open: pd.Series) -> pd.Series:
    """How many are open. Where the table stops, one that was last seen open still counts, but none is not known."""
    count = is_open.astype(float).groupby(pairs.left).sum().reindex(known.index, fill_value=0)
    return count.where(known | (count > 0))


def _lasts(pairs: pd.DataFrame, end: str) -> pd.Series:
    """Whether a campaign or stake goes on. One with a later end lapses too, as having an end is a later fact."""
    return ~(pairs[end] <= pairs.as_of) & (pairs.age < LAPSE_DAYS[end])


def campaign_history(links: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    pairs = dated_pairs(links, market.campaigns, as_of, "started_on", "ended_on", "stake_ended_on", "stake_pct")
    pairs = pairs[pairs.age >= 0]
    known = market.is_recorded("campaigns", as_of)
    holding = _lasts(pairs, "stake_ended_on")
    history = _totals(
        pairs,
        known,
        campaigns_2y=pairs.age <= 730,
        campaigns_5y=pairs.age <= 1826,
        activists_holding=holding,
        activist_stake_pct=pairs.stake_pct.where(holding, 0),
    )
    running = _still_open(pairs, known, _lasts(pairs, "ended_on"))
    return history.assign(is_under_campaign=running.clip(upper=1), years_since_campaign=_years_since(pairs, known))


def _earlier_deals(links: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    pairs = dated_pairs(links, market.deals, as_of, "announced_on", "status", "outcome_known_on", "value_musd")
    pairs = pairs[pairs.age >= 0]
    status = pairs.status.where(pairs.outcome_known_on <= pairs.as_of)
    return pairs.assign(status=status, is_open=status.isna() & (pairs.age <= OPEN_BID_DAYS))


def bid_history(links: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    pairs = _earlier_deals(links, as_of, market)
    known = market.is_recorded("deals", as_of)
    history = _totals(
        pairs,
        known,
        bids_1y=pairs.age <= 365,
        failed_bids_5y=(pairs.status == "failed") & (pairs.age <= 1826),
        completed_bids=pairs.status == "completed",
    )
    history.insert(0, "open_bids", _still_open(pairs, known, pairs.is_open))
    return history.assign(years_since_bid=_years_since(pairs, known))


def bidder_record(links: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    pairs = _earlier_deals(links, as_of, market)
    return _totals(
        pairs,
        market.is_recorded("deals", as_of),
        bids_made_2y=pairs.age <= 730,
        bids_made_completed=pairs.status == "completed",
        bids_made_failed=pairs.status == "failed",
        bids_made_open=pairs.is_open,
    )


def largest_completed(links: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.Series:
    """A deal's value is the final one, so it counts only once that deal has closed."""
    pairs = _earlier_deals(links, as_of, market)
    return pairs.value_musd.where(pairs.status == "completed").groupby(pairs.left).max().reindex(as_of.index)


def rival_bids(deals: pd.DataFrame, for_target: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.Series:
    """How many of the linked bids for each deal's target are recent, and came from another bidder."""
    pairs = _earlier_deals(for_target, as_of, market)
    own = name_keys(deals.bidder_name[for_target.left]).set_axis(pairs.index)
    other = name_keys(market.deals.bidder_name[for_target.right]).set_axis(pairs.index)
    is_rival = (own != other) & (pairs.age <= CONTEST_DAYS)
    return _totals(pairs, market.is_recorded("deals", as_of), rival_bids=is_rival).rival_bids


def other_deals(subjects: pd.DataFrame, role: str, as_of: pd.Series, others: pd.DataFrame) -> pd.DataFrame:
    """Links to the other deals of each deal's target or bidder that were announced before its as-of date.

    One of the same day is left out, as the files do not say which came first.
    """
    links = link(parties(subjects, role, as_of), parties(others, role, others.announced_on))
    pairs = dated_pairs(links, others, as_of, "announced_on", "deal_id", "same_deal_as")
    own_id = subjects.deal_id[links.left].to_numpy()
    return links[(pairs.age > 0) & (pairs.deal_id != own_id) & (pairs.same_deal_as != own_id)]


def restated_deals(deals: pd.DataFrame, market: Market) -> pd.Series:
    """For each new deal, the id of the market's deal between the same parties that was open on its day, or NaN."""
    known = market.deals[market.deals.announced_on.notna()]
    by_role = [
        link(parties(deals, role, deals.announced_on), parties(known, role, known.announced_on))
        for role in ("target", "bidder")
    ]
    links = by_role[0].merge(by_role[1], on=["left", "right"])
    pairs = _earlier_deals(links, deals.announced_on, market)
    pairs = pairs.assign(deal_id=known.same_deal_as.fillna(known.deal_id)[links.right[pairs.index]].to_numpy())
    latest = pairs[pairs.is_open].sort_values("announced_on").groupby("left").deal_id.last()
    return latest.reindex(deals.index).astype("str").mask(deals.deal_id.isin(known.deal_id))


def next_bid_on(deals: pd.DataFrame, market: Market) -> pd.Series:
    """When the next bid for each deal's target came. A later fact: never a feature of the deal itself."""
    others = offers(market.deals)
    links = link(parties(deals, "target", deals.announced_on), parties(others, "target", others.announced_on))
    pairs = dated_pairs(links, others, deals.announced_on, "announced_on")
    later = pairs[pairs.age.between(-OPEN_BID_DAYS, -1)]
    return later.announced_on.groupby(later.left).min().reindex(deals.index)
