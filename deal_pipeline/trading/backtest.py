"""Buy each target at the first close after the forecast, and hold it until the deal ends."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import DRAWS, measure, resamples, with_intervals
from deal_pipeline.features.market import Market
from deal_pipeline.features.terms import first_terms
from deal_pipeline.features.timelines import Array
from deal_pipeline.ingest.kinds import all_bidders, offers
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import NO_REACTION, quotes, spreads
from deal_pipeline.trading.holdings import WEEK, holdings

WEEKDAYS_A_YEAR = 261
BLOCK_DAYS = 20
# A stake grows with the expected return up to this, so that one wide spread cannot become the whole book.
FULL_STAKE_RETURN_PCT = 10


@dataclass(frozen=True)
class Backtest:
    # One row a strategy.
    rows: pd.DataFrame
    curves: pd.DataFrame
    trades: pd.DataFrame
    against_market: pd.DataFrame


def daily_returns(held: pd.DataFrame, stakes: pd.Series, cost_bps: float) -> pd.Series:
    """The day's profit over the value of all positions. Nothing is rebalanced, and idle days earn nothing."""
    by_deal = held.groupby("deal")
    value = stakes[held.deal].to_numpy() * held.value / by_deal.value.transform("first")
    before = value.groupby(held.deal).shift()
    bought = value.where(before.isna(), 0)
    sold = value.mask(held.deal.duplicated(keep="last"), 0)
    flows = pd.DataFrame({"bought": bought, "sold": sold, "gain": value - before}).groupby(held.day).sum()
    # A position with no close on a day is still part of the book.
    invested = (flows.bought + flows.gain - flows.sold).cumsum().shift(fill_value=0) + flows.bought
    returns = (flows.gain - cost_bps / 10_000 * (flows.bought + flows.sold)) / invested.where(invested > 1e-9)
    return returns.reindex(returns.index.union(pd.bdate_range(returns.index[0], returns.index[-1]))).fillna(0)


def _sharpe(returns: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(WEEKDAYS_A_YEAR) * returns.mean(axis=-1) / returns.std(axis=-1))


def annual_return_pct(returns: pd.Series) -> float:
    return float(100 * ((1 + returns).prod() ** (WEEKDAYS_A_YEAR / len(returns)) - 1))


def performance(returns: pd.Series) -> dict[str, float]:
    """The interval resamples blocks of days, as one day's return is not independent of the next."""
    values, equity = returns.to_numpy(), (1 + returns).cumprod()
    starts = np.random.default_rng(0).integers(len(values), size=(DRAWS, len(values) // BLOCK_DAYS + 1, 1))
    draws = values[((starts + np.arange(BLOCK_DAYS)) % len(values)).reshape(DRAWS, -1)]
    low, high = pd.Series(_sharpe(draws)).dropna().quantile([0.025, 0.975])
    return {
        "annual_return_pct": annual_return_pct(returns),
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


def _trades(deals: pd.DataFrame, held: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """One row for each deal that has closes to trade at, and whose price answered its bid."""
    first = held.groupby("deal").first()
    last = held.groupby("deal").last()
    bought = deals.loc[first.index]
    # Neither a break price that the user sets today nor an offer that was raised later was known on the day.
    settings = settings.model_copy(update={"break_prices": {}})
    quoted = quotes(first_terms(bought), first.day, market, settings)
    priced = spreads(quoted, bought.probability, (last.day - first.day).dt.days)
    trades = bought[["deal_id", "year", "target_name", "status", "ending", "probability", "outcome"]].assign(
        bidder_name=all_bidders(market.deals).set_axis(market.deals.deal_id)[bought.deal_id].to_numpy(),
        implied_completion=priced.implied_completion,
        expected_return_pct=priced.expected_return_pct,
        bought_on=first.day,
        sold_on=last.day,
        return_pct=100 * (last.value / first.value - 1),
        prices_end_early=~(bought.resolved_on - last.day <= WEEK),
    )
    return trades[quotes(bought, first.day, market, settings).note != NO_REACTION]


def backtest(deals: pd.DataFrame, market: Market, settings: Arbitrage) -> Backtest | None:
    """`deals` have their forecast's `as_of`, `probability`, `band` and `outcome`. None if none has prices."""
    deals = offers(deals[deals.as_of.between(market.prices.traded_on.min(), market.prices.traded_on.max())])
    if deals.empty:
        return None
    held, notes = holdings(deals, market)
    if held.empty:
        return None
    trades = _trades(deals, held, market, settings)
    if trades.empty:
        return None
    trades = trades.assign(note=notes)
    bought = deals.loc[trades.index]
    has_possible_split = trades.note.str.contains("possible split")
    counts = {
        "split": int(has_possible_split.sum()),
        "lacked_prices": len(deals) - held.deal.nunique(),
        "never_reacted": held.deal.nunique() - len(trades),
        "final_terms": int((bought.has_final_terms == 1).sum()),
        "undated": int((bought.resolved_on.isna() & (bought.status != "pending")).sum()),
        "prices_end_early": int(trades.prices_end_early.sum()),
    }
    stakes = {
        "Hold all deals": pd.Series(1.0, trades.index),
        "Skip the riskiest": (bought.band != "high").astype(float),
        "Size by expected return": trades.expected_return_pct.clip(0, FULL_STAKE_RETURN_PCT).fillna(0),
    }
    held = held[held.deal.isin(trades.index)]
    # A strategy that bought nothing has no return, which is not a return of 0.
    returns = pd.DataFrame(
        {name: daily_returns(held, stake, settings.cost_bps) for name, stake in stakes.items() if stake.any()}
    )
    figures = {name: performance(returns[name]) for name in returns}
    sound = held[~held.deal.isin(trades.index[has_possible_split])]
    for name in figures if len(sound) else ():
        without = daily_returns(sound, stakes[name], settings.cost_bps).reindex(returns.index, fill_value=0)
        figures[name]["annual_return_without_splits_pct"] = annual_return_pct(without)
    summary = pd.DataFrame(
        {"strategy": name, "deals": int((stake > 0).sum()), **figures.get(name, {}), **counts}
        for name, stake in stakes.items()
    )
    curves = (1 + returns).cumprod().assign(day=returns.index)
    return Backtest(summary, curves, trades, _against_market(trades))
