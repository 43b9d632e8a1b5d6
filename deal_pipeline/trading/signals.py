"""All that was known of an open deal on a day: its terms, its age, rival bids, prices and events."""

from dataclasses import dataclass, replace

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.terms import deal_terms, line_of_business
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads
from deal_pipeline.trading.event_signals import event_signals
from deal_pipeline.trading.payoffs import payoffs
from deal_pipeline.trading.price_signals import price_signals, share_paid_in_stock
from deal_pipeline.trading.rivals import rival_signals
from deal_pipeline.trading.today import revised_by, terms_on

# The days after its announcement on which a deal's odds are stored, and those that the model learns from.
STORED_DAYS = (0, 7, 30, 60, 90, 180)
LEARNED_DAYS = (*STORED_DAYS, 120, 270, 365, 540)
TERMS = [
    "log_value", "payment", "form", "kind", "industry", "bidder_kind", "has_offer_price",
    "has_majority", "is_hostile", "is_tender_offer", "is_cross_border",
]  # fmt: skip
# A deal's signals take each of its closes, so only this many deals are in memory at once.
BATCH_DEALS = 20_000
QUOTED = {
    **dict.fromkeys(["price_usd", "offer_usd", "break_price_usd", "spread_pct", "implied_completion"], "float64"),
    "is_break_price_set": "bool",
    "note": "str",
}


@dataclass(frozen=True)
class Signals:
    # One row a deal and day on which it was open.
    rows: pd.DataFrame
    # One row a deal: how it ended, what its shares fetched, and when each of those was known.
    endings: pd.DataFrame


def forecast_deals(examples: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The deals that the study asks about, each with the `year` and the day `first_on` of its first forecast."""
    asked = examples.set_index("id")[["year", "as_of"]].rename(columns={"as_of": "first_on"})
    return market.deals.join(asked, on="deal_id", how="inner")


def _quoted(deals: pd.DataFrame, asked: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """The price against the offer of each day. A figure with a warning is left out, as no model can read that."""
    offered = terms_on(deals.loc[asked.deal].set_axis(asked.index), asked.on, market)
    offered = offered[offered.offer_price_usd.notna() | offered.exchange_ratio.notna()]
    if offered.empty:
        return pd.DataFrame(columns=list(QUOTED)).astype(QUOTED)
    quoted = quotes(offered, asked.on[offered.index].clip(upper=market.priced_on), market, settings)
    quoted = quoted.assign(note=quoted.warning.fillna(quoted.note))
    return quoted.join(spreads(quoted))[list(QUOTED)]


def _as_traded(deals: pd.DataFrame, asked: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """For deals revised since the last close: the spread and the market's odds under the terms that it knew.

    Against an older price, a raised offer would look like a wider spread, and so like doubt.
    """
    is_since = market.revisions.known_on > market.priced_on
    asked = asked[asked.deal.map(deals.deal_id).isin(market.revisions.deal_id[is_since])]
    quoted = _quoted(deals, asked, replace(market, revisions=market.revisions[~is_since]), settings)
    return quoted[["spread_pct", "implied_completion"]].reindex(asked.index)


def _as_revised(deals: pd.DataFrame, asked: pd.DataFrame, market: Market) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The deals and the asked rows, where each row of a revised deal points at its own copy, with that day's terms."""
    rows = asked[asked.deal.map(deals.deal_id).isin(market.revisions.deal_id)]
    if rows.empty:
        return deals, asked
    labels = pd.Series(range(len(rows)), rows.index) + deals.index.max() + 1
    copies = revised_by(deals.loc[rows.deal].set_axis(rows.index), rows.on, market).set_axis(labels)
    return pd.concat([deals, copies]), asked.assign(deal=labels.combine_first(asked.deal))


def signals_on(deals: pd.DataFrame, asked: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """One row for each asked `deal`, which is a label of `deals`, and day `on`. `age` counts from `first_on`."""
    as_traded = _as_traded(deals, asked, market, settings)
    deals, asked = _as_revised(deals, asked, market)
    terms = deal_terms(deals).assign(industry=line_of_business(deals))[TERMS]
    about = deals[["deal_id", "year"]].join(terms).assign(in_stock=share_paid_in_stock(deals))
    of_row = deals.loc[asked.deal].set_axis(asked.index)
    # Events may be newer than the closes, which are then read as the deal sheet reads them.
    prices = price_signals(deals, asked.assign(on=asked.on.clip(upper=market.priced_on)), market)
    quoted = _quoted(deals, asked[prices.rise.notna()], market, settings).reindex(asked.index)
    quoted.loc[as_traded.index, as_traded.columns] = as_traded.where(prices.rise.notna(), axis=0)
    parts = [
        about.loc[asked.deal].set_axis(asked.index),
        asked.on.rename("as_of"),
        (asked.on - of_row.announced_on).dt.days.rename("day"),
        (asked.on - of_row.first_on).dt.days.rename("age"),
        rival_signals(deals, asked, market),
        prices,
        quoted.assign(is_break_price_set=quoted.is_break_price_set.eq(True)),
        event_signals(deals, asked, market),
    ]
    return pd.concat(parts, axis=1)


def _open_days(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Each deal's first forecast, and each later one of the `LEARNED_DAYS` on which it was known to be open."""
    end = deals.resolved_on.fillna(deals.presumed_on).mask(deals.status == "pending", market.as_of)
    days = [deals.first_on]
    for day in LEARNED_DAYS:
        on = deals.announced_on + pd.Timedelta(days=day)
        days.append(on[(on > deals.first_on) & (on < end)])
    return pd.concat(days).rename("on").rename_axis("deal").reset_index()


def past_signals(examples: pd.DataFrame, market: Market) -> dict[int, Signals]:
    """By the year of a deal's first forecast. A break price that the user sets today was not known on earlier days."""
    deals = forecast_deals(examples, market)
    batches = (deals[start : start + BATCH_DEALS] for start in range(0, max(len(deals), 1), BATCH_DEALS))
    rows = pd.concat(signals_on(batch, _open_days(batch, market), market, Arbitrage()) for batch in batches)
    endings = deals[["deal_id", "year", "ending", "ending_known_on", "resolved_on"]].join(payoffs(deals, market))
    return {
        year: Signals(of_year.sort_values(["deal_id", "day"]), endings[endings.year == year].sort_values("deal_id"))
        for year, of_year in rows.groupby("year")
    }
