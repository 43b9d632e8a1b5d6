"""What there is to tell of each forecast deal: its terms, odds, closes, events, rival bids and precedents."""

from dataclasses import dataclass, replace

import pandas as pd

from deal_pipeline.evaluation.screens import endings
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import lacks_currency, listed_targets
from deal_pipeline.features.terms import deal_terms
from deal_pipeline.ingest.kinds import all_bidders
from deal_pipeline.schema import EVENTS
from deal_pipeline.schema.news import HEADLINES
from deal_pipeline.trading.arbitrage import LOOKS_BACK_DAYS, price_series, spreads
from deal_pipeline.trading.event_signals import EVENT_KINDS, SAME_NEWS, target_events
from deal_pipeline.trading.evidence import PRICED_BY_ASSETS, PRIORS
from deal_pipeline.trading.judging import quotes_with_hindsight
from deal_pipeline.trading.precedents import precedents
from deal_pipeline.trading.rivals import rivals
from deal_pipeline.trading.signals import forecast_deals
from deal_pipeline.trading.today import latest_terms, today_of

# A deal is shown from this long before its announcement and, if it failed, until this long after its end.
MARGIN = pd.Timedelta(days=30)
MOST_HEADLINES = 10
TERMS = [
    "kind", "announced_on", "resolved_on", "value_musd", "offer_price_usd", "exchange_ratio", "cash_per_share_usd",
    "premium_pct", "stake_before_pct", "is_hostile", "is_tender_offer", "has_final_terms",
]  # fmt: skip


@dataclass(frozen=True)
class Dossiers:
    """Each frame names its deal by `year` and `id`."""

    # One row a deal, with every revision made.
    terms: pd.DataFrame
    revisions: pd.DataFrame
    # The rows of `deal_odds`, with the market's `implied_failure`.
    odds: pd.DataFrame
    closes: pd.DataFrame
    events: pd.DataFrame
    rivals: pd.DataFrame
    precedents: pd.DataFrame


def _of_deals(rows: pd.DataFrame, labels: pd.Series, deals: pd.DataFrame) -> pd.DataFrame:
    """The rows, each with the `year` and `id` of the deal whose label is beside it."""
    return rows.assign(year=deals.year[labels].array, id=deals.deal_id[labels].array)


def _last_day(deals: pd.DataFrame, market: Market) -> pd.Series:
    end = deals.resolved_on.fillna(deals.presumed_on).fillna(today_of(market))
    return end.mask(deals.status == "failed", end + MARGIN).clip(upper=today_of(market))


def _closes(deals: pd.DataFrame, last_day: pd.Series, market: Market) -> pd.DataFrame:
    """The target's closes, in the shares of the last one."""
    series = price_series(listed_targets(deals, deals.announced_on, market), last_day, market.closes)
    last = market.closes.last_close(series, last_day, LOOKS_BACK_DAYS)
    path = market.closes.paths(series, deals.announced_on - MARGIN, last.traded_on.fillna(deals.announced_on))
    path = path[~path.deal.isin(deals.index[lacks_currency(deals, last)])]
    return _of_deals(path[["day"]].assign(close_usd=path.value / path.deal.map(last.shares)), path.deal, deals)


def _odds(odds: pd.DataFrame, priced_ids: pd.Series, market: Market) -> pd.DataFrame:
    """A day whose own offer is not known takes the market's odds from the final offer, and `is_final` marks that."""
    deals = market.deals.set_index("deal_id", drop=False).loc[odds.deal_id].set_axis(odds.index)
    odds = odds.assign(is_final=False)
    lacking = deals[odds.implied_completion.isna() & ~odds.is_today & odds.deal_id.isin(priced_ids.unique())]
    lacking = lacking[lacking.has_final_terms == 1]
    if len(lacking):
        quoted = quotes_with_hindsight(lacking, odds.as_of[lacking.index], market)
        implied = spreads(quoted).implied_completion[quoted.warning.isna()].dropna()
        odds.loc[implied.index, "implied_completion"] = implied
        odds.loc[implied.index, "is_final"] = True
    rows = odds[["year", "as_of", "failure_probability", "break_probability", "is_final"]]
    return rows.assign(
        id=odds.deal_id, implied_failure=1 - odds.implied_completion.mask(deals.kind.isin(PRICED_BY_ASSETS))
    )


def _during(deals: pd.DataFrame, last_day: pd.Series, market: Market) -> pd.DataFrame:
    events = target_events(deals, market)
    return events[(events.after_bid >= -SAME_NEWS) & (events.occurred_on <= events.deal.map(last_day))]


def _strongest_headlines(
    pending: pd.DataFrame, last_day: pd.Series, news: pd.DataFrame, market: Market
) -> pd.DataFrame:
    as_events = news.rename(columns={"counts_on": "occurred_on", "headline": "note", "score": "value"})
    as_events = as_events.assign(kind="headline", source=HEADLINES).reindex(columns=EVENTS.names).astype(EVENTS.dtypes)
    headlines = _during(pending, last_day, replace(market, events=as_events))
    return headlines.sort_values("value", key=abs, ascending=False, kind="stable").groupby("deal").head(MOST_HEADLINES)


def _events(deals: pd.DataFrame, last_day: pd.Series, news: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The target's events while the deal was open, and a pending deal's best and worst other headlines."""
    events = _during(deals, last_day, market)
    headlines = _strongest_headlines(deals[deals.status == "pending"], last_day, news, market)
    rows = pd.concat([events[events.kind != "annual-report"], headlines])
    rows = rows[rows.note.isna() | ~rows.duplicated(["deal", "occurred_on", "note"])]
    rows = rows.sort_values(["deal", "occurred_on", "kind"], kind="stable")
    # An event has the name of its step, where it has one.
    what = rows.kind.map(lambda kind: PRIORS[kind].step if kind in EVENT_KINDS else kind).astype("str")
    return _of_deals(rows[["occurred_on", "note"]].assign(what=what), rows.deal, deals)


def _contests(deals: pd.DataFrame, last_day: pd.Series, market: Market) -> pd.DataFrame:
    """Each `deal` with each `other` offer for its target, even one that ended just before it was announced."""
    earlier = deals.assign(announced_on=deals.announced_on - MARGIN)
    found = rivals(earlier, pd.DataFrame({"deal": deals.index, "on": last_day}, deals.index), market)
    return found.rename(columns={"row": "deal"})


def _others(pairs: pd.DataFrame, deals: pd.DataFrame, everyone: pd.DataFrame) -> pd.DataFrame:
    """For each pair of a `deal` and an `other`, how that one was bid and how it ended."""
    other = everyone.loc[pairs.other]
    rows = other[["target_name", "bidder_name", "announced_on", "resolved_on", "value_musd", "offer_price_usd"]].assign(
        ending=endings(other).array,
        other_id=other.deal_id.array,
        other_year=deals.year.reindex(other.index).array,
    )
    return _of_deals(rows, pairs.deal, deals)


def dossiers(examples: pd.DataFrame, odds: pd.DataFrame, news: pd.DataFrame, market: Market) -> Dossiers:
    """`odds` are the rows of `deal_odds`. A pending deal's precedents are as of today, another's of its forecast."""
    deals = forecast_deals(examples, market)
    everyone = latest_terms(market.deals, market)
    everyone = everyone.assign(bidder_name=all_bidders(everyone))
    latest = everyone.loc[deals.index]
    last_day = _last_day(deals, market)
    closes = _closes(deals, last_day, market)
    revisions = market.revisions.merge(deals.deal_id.rename_axis("deal").reset_index())
    similar = precedents(deals, deals.first_on.mask(deals.status == "pending", today_of(market)))
    return Dossiers(
        terms=latest[TERMS].assign(payment=deal_terms(latest).payment, year=deals.year, id=deals.deal_id),
        revisions=_of_deals(revisions[["column", "value", "known_on", "source"]], revisions.deal, deals),
        odds=_odds(odds, closes.id, market),
        closes=closes,
        events=_events(deals, last_day, news, market),
        rivals=_others(_contests(deals, last_day, market), deals, everyone),
        precedents=_others(similar, deals, everyone),
    )
