"""Buy each target at the first close after the forecast, and hold it until the deal ends or its odds say to sell."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import DRAWS
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.kinds import all_bidders, offers
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import NO_REACTION, expected_return_pct, quotes, spreads
from deal_pipeline.trading.holdings import WEEK, hedges, holdings
from deal_pipeline.trading.judging import against_market
from deal_pipeline.trading.today import earlier_terms

WEEKDAYS_A_YEAR = 261
BLOCK_DAYS = 20
# A stake grows with the expected return up to this, so that one wide spread cannot become the whole book.
FULL_STAKE_RETURN_PCT = 10
FOR_STAKES = ["deal_id", "as_of", "expected_return_pct", "break_probability"]


@dataclass(frozen=True)
class Backtest:
    # One row a strategy.
    rows: pd.DataFrame
    curves: pd.DataFrame
    trades: pd.DataFrame
    against_market: pd.DataFrame


def daily_returns(held: pd.DataFrame, stakes: pd.Series, cost_bps: float) -> pd.Series:
    """The day's profit over the value of all targets held. Idle days earn nothing.

    `stakes` gives, for each row held, the position after that close, in dollars at the deal's first close.
    """
    by_deal = held.groupby("deal")
    shares = (stakes / by_deal.value.transform("first")).where(held.deal.duplicated(keep="last"), 0)
    before = shares.groupby(held.deal).shift(fill_value=0)
    traded = shares - before
    flows = pd.DataFrame(
        {
            "bought": traded.clip(lower=0) * held.value,
            "change": (shares * held.value).groupby(held.deal).diff().fillna(shares * held.value),
            "gain": before * (by_deal.value.diff() - by_deal.hedge.diff()),
            "turnover": traded.abs() * (held.value + held.hedge),
        }
    )
    flows = flows.groupby(held.day).sum()
    # A position with no close on a day is still part of the book.
    invested = flows.change.cumsum().shift(fill_value=0) + flows.bought
    returns = (flows.gain - cost_bps / 10_000 * flows.turnover) / invested.where(invested > 1e-9)
    return returns.reindex(returns.index.union(pd.bdate_range(returns.index[0], returns.index[-1]))).fillna(0)


def _sharpe(returns: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.asarray(np.sqrt(WEEKDAYS_A_YEAR) * returns.mean(axis=-1) / returns.std(axis=-1))


def annual_return_pct(returns: pd.Series) -> float:
    return float(100 * ((1 + returns).prod() ** (WEEKDAYS_A_YEAR / len(returns)) - 1))


def performance(returns: pd.Series) -> dict[str, float]:
    """The interval resamples blocks of days, as one day's return is not independent of the next."""
    values = returns.to_numpy()
    equity = (1 + returns).cumprod()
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


def _odds_in_force(held: pd.DataFrame, deals: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    """For each row held, its deal's latest odds from before that day: no close is traded on the odds that it made."""
    days = held[["deal", "day"]].sort_values("day", kind="stable")
    odds = odds.merge(deals.deal_id.rename_axis("deal").reset_index(), on="deal_id")
    odds = odds.drop(columns=["deal_id", "day"], errors="ignore").sort_values("as_of", kind="stable")
    latest = pd.merge_asof(days, odds, left_on="day", right_on="as_of", by="deal", allow_exact_matches=False)
    return latest.set_axis(days.index).sort_index()


def _stakes(held: pd.DataFrame, bought: pd.DataFrame, trades: pd.DataFrame, odds: pd.DataFrame) -> dict[str, pd.Series]:
    """Each strategy's stake for each row held, whose `odds` are those in force."""
    is_first_forecast = odds.as_of == held.deal.map(bought.as_of)
    expected = odds.expected_return_pct.mask(is_first_forecast, held.deal.map(trades.expected_return_pct))
    return {
        "Hold all deals": pd.Series(1.0, held.index),
        "Skip the riskiest": held.deal.map(bought.band != "high").astype(float),
        "Size by expected return": expected.clip(0, FULL_STAKE_RETURN_PCT).fillna(0),
        "Sell likely breaks": (odds.break_probability < held.deal.map(bought.base_rate)).astype(float),
    }


def _trades(
    deals: pd.DataFrame, held: pd.DataFrame, odds: pd.DataFrame, market: Market, settings: Arbitrage
) -> pd.DataFrame:
    """One row for each deal that has closes to trade at, and whose price answered its bid."""
    first = held.groupby("deal").first()
    last = held.groupby("deal").last()
    bought = deals.loc[first.index]
    # Neither a break price that the user sets today nor an offer that was raised later was known on the day.
    settings = settings.model_copy(update={"break_prices": {}})
    quoted = quotes(earlier_terms(bought, first.day, market), first.day, market, settings)
    first_odds = _odds_in_force(first.reset_index(), deals, odds).set_axis(first.index)
    hedged_gain = last.value - first.value - (last.hedge - first.hedge)
    trades = bought[
        ["deal_id", "year", "target_name", "target_ticker", "status", "ending", "probability", "outcome"]
    ].assign(
        bidder_name=all_bidders(market.deals).set_axis(market.deals.deal_id)[bought.deal_id].to_numpy(),
        implied_completion=spreads(quoted).implied_completion,
        expected_return_pct=expected_return_pct(quoted, first_odds),
        bought_on=first.day,
        sold_on=last.day,
        return_pct=100 * (last.value / first.value - 1),
        hedged_return_pct=(100 * hedged_gain / first.value).where(first.hedge > 0),
        prices_end_early=~(bought.resolved_on - last.day <= WEEK),
    )
    return trades[quotes(bought, first.day, market, settings).note != NO_REACTION]


def backtest(deals: pd.DataFrame, odds: pd.DataFrame, market: Market, settings: Arbitrage) -> Backtest | None:
    """`deals` have their forecast's `as_of`, `probability`, `base_rate`, `band` and `outcome`.

    `odds` are the rows of `deal_odds`. None if no deal has prices.
    """
    deals = offers(deals[deals.as_of.between(market.trading_days.min(), market.trading_days.max())])
    if deals.empty:
        return None
    held, notes = holdings(deals, market)
    if held.empty:
        return None
    held = held.assign(hedge=hedges(deals, held, market))
    trades = _trades(deals, held, odds, market, settings)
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
        "hedged": int(trades.hedged_return_pct.count()),
        "undated": int((bought.resolved_on.isna() & (bought.status != "pending")).sum()),
        "prices_end_early": int(trades.prices_end_early.sum()),
    }
    held = held[held.deal.isin(trades.index)]
    stakes = _stakes(held, bought, trades, _odds_in_force(held, deals, odds[FOR_STAKES]))
    # A strategy that bought nothing has no return, which is not a return of 0.
    returns = pd.DataFrame(
        {name: daily_returns(held, stake, settings.cost_bps) for name, stake in stakes.items() if stake.any()}
    )
    figures = {name: performance(returns[name]) for name in returns}
    sound = held[~held.deal.isin(trades.index[has_possible_split])]
    for name in figures if len(sound) else ():
        without = daily_returns(sound, stakes[name][sound.index], settings.cost_bps).reindex(
            returns.index, fill_value=0
        )
        figures[name]["annual_return_without_splits_pct"] = annual_return_pct(without)
    summary = pd.DataFrame(
        {"strategy": name, "deals": held.deal[stake > 0].nunique(), **figures.get(name, {}), **counts}
        for name, stake in stakes.items()
    )
    curves = (1 + returns).cumprod().assign(day=returns.index)
    return Backtest(summary, curves, trades, against_market(odds, market))
