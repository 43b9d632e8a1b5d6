"""Buy each target at the first close after the forecast, and hold it until the deal ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import DRAWS, measure, resamples, with_intervals
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS, listed_targets
from deal_pipeline.features.timelines import Array, day_numbers
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads

WEEKDAYS_A_YEAR = 261
BLOCK_DAYS = 20
# Closes are as traded. A rise past this multiple in one day, after a bid, is a reverse split and no gain.
REVERSE_SPLIT = 2.5
# A stake grows with the expected return up to this, so that one wide spread cannot become the whole book.
FULL_STAKE_RETURN_PCT = 10


@dataclass(frozen=True)
class Backtest:
    # One row a strategy.
    rows: pd.DataFrame
    curves: pd.DataFrame
    trades: pd.DataFrame
    against_market: pd.DataFrame


def _holdings(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """One row a deal and day held.

    A failed deal is sold at the first close after its end, so it takes the fall. One that completes, unless for cash
    alone, is sold the day before its end, as the merged company may have the ticker from then.
    """
    series = market.closes.find(listed_targets(deals, deals.announced_on, market), deals.as_of, PRICE_HOLDS_DAYS)
    start = day_numbers(deals.as_of)
    end = day_numbers(deals.resolved_on.fillna(deals.presumed_on).fillna(market.as_of))
    is_for_cash = (deals.has_cash == 1) & (deals.has_stock != 1) & deals.exchange_ratio.isna()
    end -= ((deals.status == "completed") & ~is_for_cash).to_numpy()
    held = market.closes.between(series, start, end, one_more=(deals.status == "failed").to_numpy())
    in_time = held.groupby("row").day.transform("first") - start[held.row] <= PRICE_HOLDS_DAYS
    held = held[in_time].assign(deal=deals.index[held.row[in_time]])
    growth = held.value / held.groupby("deal").value.shift()
    splits = growth.where(growth > REVERSE_SPLIT, 1).groupby(held.deal).cumprod()
    return held.assign(value=held.value / splits, was_split=splits > 1)


def daily_returns(held: pd.DataFrame, stakes: pd.Series, cost_bps: float) -> pd.Series:
    """The day's profit over the value of all positions. Nothing is rebalanced, and idle days earn nothing."""
    by_deal = held.groupby("deal")
    value = stakes[held.deal].to_numpy() * held.value / by_deal.value.transform("first")
    before = value.groupby(held.deal).shift()
    bought, sold = value.where(before.isna(), 0), value.where(held.day == by_deal.day.transform("last"), 0)
    flows = pd.DataFrame({"bought": bought, "sold": sold, "gain": value - before}).groupby(held.day).sum()
    # A position with no close on a day is still part of the book.
    invested = (flows.bought + flows.gain - flows.sold).cumsum().shift(fill_value=0) + flows.bought
    returns = (flows.gain - cost_bps / 10_000 * (flows.bought + flows.sold)) / invested.where(invested > 1e-9)
    returns.index = pd.to_datetime(returns.index, unit="D")
    return returns.reindex(returns.index.union(pd.bdate_range(returns.index[0], returns.index[-1]))).fillna(0)


def _sharpe(returns: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(WEEKDAYS_A_YEAR) * returns.mean(axis=-1) / returns.std(axis=-1))


def performance(returns: pd.Series) -> dict[str, float]:
    """The interval resamples blocks of days, as one day's return is not independent of the next."""
    values, equity = returns.to_numpy(), (1 + returns).cumprod()
    starts = np.random.default_rng(0).integers(len(values), size=(DRAWS, len(values) // BLOCK_DAYS + 1, 1))
    draws = values[((starts + np.arange(BLOCK_DAYS)) % len(values)).reshape(DRAWS, -1)]
    low, high = pd.Series(_sharpe(draws)).dropna().quantile([0.025, 0.975])
    return {
        "annual_return_pct": 100 * (equity.iloc[-1] ** (WEEKDAYS_A_YEAR / len(values)) - 1),
        "max_drawdown_pct": 100 * (1 - equity / equity.cummax().clip(lower=1)).max(),
        "sharpe": float(_sharpe(values)),
        "sharpe_low": low,
        "sharpe_high": high,
    }


def _against_market(trades: pd.DataFrame) -> pd.DataFrame:
    both = trades.dropna(subset=["implied_completion", "outcome"])
    if both.outcome.nunique() < 2:
        return pd.DataFrame({"forecast": []}, dtype="str")
    truth, weights = both.outcome.to_numpy(), resamples(len(both))
    ours, theirs = (
        measure(truth, each.to_numpy(), np.nan, weights) for each in (both.probability, 1 - both.implied_completion)
    )
    named = {"ours": ours, "market-implied": theirs, "ours less the market's": ours - theirs}
    counts = {"deals": len(both), "failed": int(truth.sum())}
    return pd.DataFrame(
        {"forecast": name, **counts, **with_intervals(draws[["roc_auc", "brier"]])} for name, draws in named.items()
    )


def backtest(deals: pd.DataFrame, market: Market, settings: Arbitrage) -> Backtest | None:
    """`deals` have their forecast's `as_of`, `probability`, `band` and `outcome`. None if none has prices."""
    deals = deals[deals.as_of.between(market.prices.traded_on.min(), market.prices.traded_on.max())]
    held = _holdings(deals, market) if len(deals) else deals
    if held.empty:
        return None
    trades = held.groupby("deal").agg(
        first=("day", "first"), last=("day", "last"), paid=("value", "first"), sold=("value", "last")
    )
    bought, bought_on, sold_on = (
        deals.loc[trades.index],
        *(pd.to_datetime(trades[day], unit="D") for day in ("first", "last")),
    )
    # A break price that the user sets today was not known on the day of purchase.
    quoted = quotes(bought, bought_on, market, settings.model_copy(update={"break_prices": {}}))
    priced = spreads(quoted, bought.probability, trades["last"] - trades["first"])[
        ["implied_completion", "expected_return_pct"]
    ]
    trades = (
        bought[["deal_id", "year", "target_name", "status", "probability", "outcome"]]
        .join(priced)
        .assign(
            bought_on=bought_on,
            sold_on=sold_on,
            return_pct=100 * (trades.sold / trades.paid - 1),
            prices_end_early=~(bought.resolved_on - sold_on <= pd.Timedelta(days=PRICE_HOLDS_DAYS)),
        )
    )
    stakes = {
        "Hold all deals": pd.Series(1.0, trades.index),
        "Skip the riskiest": (bought.band != "high").astype(float),
        "Size by expected return": trades.expected_return_pct.clip(0, FULL_STAKE_RETURN_PCT).fillna(0),
    }
    returns = pd.DataFrame({name: daily_returns(held, stake, settings.cost_bps) for name, stake in stakes.items()})
    counts = {
        "split": held.deal[held.was_split].nunique(),
        "lacked_prices": len(deals) - len(trades),
        "undated": int((bought.resolved_on.isna() & (bought.status != "pending")).sum()),
        "prices_end_early": int(trades.prices_end_early.sum()),
    }
    summary = pd.DataFrame(
        {"strategy": name, "deals": int((stake > 0).sum()), **performance(returns[name]), **counts}
        for name, stake in stakes.items()
    )
    curves = (1 + returns).cumprod().assign(day=returns.index)
    return Backtest(summary, curves, trades, _against_market(trades))
