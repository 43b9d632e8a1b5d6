"""A snapshot's returns, volatility and market value, brought up to date from the closes since it came out."""

import numpy as np
import pandas as pd

from deal_pipeline.features.closes import NEIGHBOUR_DAYS, SMALL_SPLIT_TOLERANCE, SPLIT_SIZED_MOVE
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS
from deal_pipeline.features.ratios import public_on, safe_divide
from deal_pipeline.ingest.entities import parties

RETURN_DAYS = {"3m": 91, "6m": 182, "1y": 365, "2y": 730, "3y": 1096, "4y": 1461, "5y": 1826}
VOLATILITY_DAYS = (30, 90, 180)
RSI_DAYS = (14, 30)
TRADING_DAYS_A_YEAR = 252
THREE_FOR_TWO = 1.5
DAY = pd.Timedelta(days=1)


def last_trading_day(market: Market, day: pd.Timestamp) -> pd.Timestamp:
    """The last day with any close, up to a day. NaT if there is none."""
    days = market.trading_days
    return days[days <= day].max()


def series_on(rows: pd.DataFrame, day: pd.Timestamp, within_days: int, market: Market) -> pd.Series:
    """Each company's price series, if it has a close in the days up to a day, or else -1."""
    morrow = pd.Series(day + DAY, rows.index, dtype="datetime64[us]")
    return pd.Series(market.closes.find(parties(rows, on=morrow), morrow, within_days), rows.index)


def _quoted_on(rows: pd.DataFrame) -> pd.Series:
    """The day that each snapshot's market figures are of. A restated snapshot keeps its original's."""
    return rows.restated_from.fillna(public_on(rows))


def _daily_moves(rows: pd.DataFrame, through: pd.Timestamp, market: Market) -> pd.DataFrame:
    """One row for each company, as `row`, and `day` since its snapshot, with the `log_return` of that day.

    A move that may be a split that no file states is left out, as is one across a break in the prices.
    """
    start = _quoted_on(rows)
    series = series_on(rows, through, PRICE_HOLDS_DAYS, market).to_numpy()
    paths = market.closes.paths(series, start - PRICE_HOLDS_DAYS * DAY, pd.Series(through, rows.index))
    before = paths.groupby("deal")[["day", "value"]].shift()
    growth = paths.value / before.value
    is_like_a_split = ~growth.between(1 / SPLIT_SIZED_MOVE, SPLIT_SIZED_MOVE)
    is_like_a_split |= (growth * THREE_FOR_TWO - 1).abs() <= SMALL_SPLIT_TOLERANCE
    is_daily = paths.day - before.day <= NEIGHBOUR_DAYS * DAY
    is_since = paths.day > start[paths.deal].to_numpy()
    moves = pd.DataFrame({"row": paths.deal, "day": paths.day, "log_return": np.log(growth)})
    moves = moves[is_since & is_daily & ~is_like_a_split]
    return moves.assign(later_moves=moves.groupby("row").cumcount(ascending=False))


def _returns(rows: pd.DataFrame, moves: pd.DataFrame, through: pd.Timestamp) -> dict[str, pd.Series]:
    """Each horizon's return: from the closes since the snapshot, and before that from the snapshot's own returns."""
    names = [f"return_{span}_pct" for span in RETURN_DAYS]
    horizons = np.array(list(RETURN_DAYS.values()))
    stated = np.log1p(rows[names].clip(lower=-99.99).to_numpy(float) / 100)
    elapsed = (through - _quoted_on(rows)).dt.days.to_numpy()
    earlier = np.full(stated.shape, np.nan)
    for place, curve in enumerate(stated):
        is_stated = ~np.isnan(curve)
        days_back = horizons[is_stated] - elapsed[place]
        earlier[place, is_stated] = np.interp(days_back, [0, *horizons[is_stated]], [0, *curve[is_stated]])
    age = (through - moves.day).dt.days
    since = [moves.log_return.where(age < days, 0).groupby(moves.row).sum() for days in horizons]
    return {name: 100 * np.expm1(since[place][rows.index] + earlier[:, place]) for place, name in enumerate(names)}


def _volatility(stated: pd.Series, moves: pd.DataFrame, days: int) -> pd.Series:
    """Over so many trading days. The snapshot's figure stands for those before it."""
    recent = moves[moves.later_moves < days]
    squares = (TRADING_DAYS_A_YEAR * (100 * recent.log_return) ** 2).groupby(recent.row)
    return np.sqrt((squares.sum() + (days - squares.count()) * stated**2) / days)


def _rsi(stated: pd.Series, moves: pd.DataFrame, days: int) -> pd.Series:
    """Wilder's index, once there are as many moves as it has days."""
    weighted = moves.log_return * (1 - 1 / days) ** moves.later_moves
    gains = weighted.clip(lower=0).groupby(moves.row)
    index = 100 * safe_divide(gains.sum(), weighted.abs().groupby(moves.row).sum())
    return index.where(gains.count() >= days).fillna(stated).where(stated.notna())


def _valuation(rows: pd.DataFrame, growth: pd.Series) -> dict[str, pd.Series]:
    """The figures that move with the share price, while the accounts and the number of shares stand still."""
    gain = rows.market_cap_musd * (growth - 1)
    enterprise_growth = 1 + safe_divide(gain, rows.enterprise_value_musd).fillna(0)
    equity_to_assets = safe_divide(rows.price_to_book.abs(), rows.assets_to_equity.abs())
    equity_to_assets = safe_divide(rows.market_cap_musd, rows.total_assets_musd).fillna(equity_to_assets).fillna(0)
    return {
        "market_cap_musd": rows.market_cap_musd * growth,
        "enterprise_value_musd": rows.enterprise_value_musd + gain.fillna(0),
        "price_to_earnings": rows.price_to_earnings * growth,
        "price_to_book": rows.price_to_book * growth,
        "fcf_yield_pct": rows.fcf_yield_pct / growth,
        "ev_to_sales": rows.ev_to_sales * enterprise_growth,
        "tobins_q": rows.tobins_q + equity_to_assets * (growth - 1),
    }


def repriced(rows: pd.DataFrame, through: pd.Timestamp, market: Market) -> pd.DataFrame:
    """Rows of `companies` as of a trading day, with their `return_since_pct`. One with no close stays as it is."""
    rows = rows.assign(return_since_pct=np.nan)
    is_earlier = _quoted_on(rows) < through
    if not is_earlier.any():
        return rows
    moves = _daily_moves(rows[is_earlier], through, market)
    growth = np.exp(moves.log_return.groupby(moves.row).sum())
    priced = rows.loc[growth.index]
    figures = {"return_since_pct": 100 * (growth - 1)} | _returns(priced, moves, through) | _valuation(priced, growth)
    for days in VOLATILITY_DAYS:
        figures[f"volatility_{days}d_pct"] = _volatility(priced[f"volatility_{days}d_pct"], moves, days)
    for days in RSI_DAYS:
        figures[f"rsi_{days}d"] = _rsi(priced[f"rsi_{days}d"], moves, days)
    rows.update(pd.DataFrame(figures))
    return rows
