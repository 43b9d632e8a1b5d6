"""How the moving odds have held up. A deal counts on several days, so every interval resamples whole deals."""

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import measure, resamples, with_intervals
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads
from deal_pipeline.trading.evidence import PRICED_BY_ASSETS
from deal_pipeline.trading.signals import STORED_DAYS
from deal_pipeline.trading.today import terms_on

POOLED_DAYS = (30, 60, 90)
BAND_EDGES = (0, 0.05, 0.1, 0.2, 0.4, 0.6, 1)
OURS = "ours"
# A price is never quite sure.
SUREST = 0.01


def with_outcomes(odds: pd.DataFrame, deals: pd.DataFrame) -> pd.DataFrame:
    """The rows whose deal had a first forecast and has ended, with its `outcome`, `ending` and `resolved_on`."""
    ended = deals[deals.status.isin(["completed", "failed"]) & deals.outcome_known_on.notna()]
    ended = ended[["deal_id", "ending", "resolved_on"]].assign(outcome=(ended.status == "failed").astype(float))
    return odds[odds.first_probability.notna()].merge(ended, on="deal_id")


def by_deal_draws(rows: pd.DataFrame) -> Array:
    """As `resamples`, with one count for all the rows of a deal."""
    deal, ids = pd.factorize(rows.deal_id)
    return np.asarray(resamples(len(ids))[deal])


def compare(rows: pd.DataFrame, forecasts: dict[str, pd.Series]) -> pd.DataFrame:
    """One row a forecast of the rows' `outcome`, and one for the first's lead over each of the others."""
    if rows.outcome.nunique() < 2:
        return pd.DataFrame({"forecast": []}, dtype="str")
    weights = by_deal_draws(rows)
    draws = {}
    for name, chance in forecasts.items():
        draws[name] = measure(rows.outcome.to_numpy(), chance.to_numpy(), np.nan, weights)[["roc_auc", "brier"]]
    first, *others = forecasts
    draws |= {f"{first} less {name}": draws[first] - draws[name] for name in others}
    counts = {"deals": rows.deal_id.nunique(), "failed": rows.deal_id[rows.outcome == 1].nunique()}
    return pd.DataFrame({"forecast": name, **counts, **with_intervals(each)} for name, each in draws.items())


def _on_day(rows: pd.DataFrame) -> dict[str, float]:
    once = np.ones((len(rows), 1), np.float32)
    now, first = (
        measure(rows.outcome.to_numpy(), rows[name].to_numpy(), np.nan, once).iloc[0]
        for name in ("failure_probability", "first_probability")
    )
    closed = rows[rows.outcome == 0].dropna(subset=["resolved_on", "expected_close_on"])
    days_left = (closed.resolved_on - closed.as_of).dt.days
    return {
        "deals": len(rows),
        "realised_rate": now.realised_rate,
        "mean_forecast": now.mean_forecast,
        "roc_auc": now.roc_auc,
        "day_0_roc_auc": first.roc_auc,
        "brier": now.brier,
        "day_0_brier": first.brier,
        "close_error_days": (closed.expected_close_on - closed.resolved_on).dt.days.abs().mean(),
        "usual_given_day_error_days": (days_left - days_left.median()).abs().mean(),
        "in_range": closed.resolved_on.between(closed.close_from, closed.close_by).mean(),
    }


def by_day(odds: pd.DataFrame, deals: pd.DataFrame) -> pd.DataFrame:
    """The day's chance against the first forecast, and the closing date against the median wait of deals as old."""
    rows = with_outcomes(odds[odds.day.isin(STORED_DAYS) & odds.expected_close_on.notna()], deals)
    return pd.DataFrame([{"day": day, **_on_day(of_day)} for day, of_day in rows.groupby("day")] or {"day": []})


def by_band(odds: pd.DataFrame, deals: pd.DataFrame) -> pd.DataFrame:
    """For each band of the chance after day 0: its mean, and the rate at which it came true."""
    rows = with_outcomes(odds[odds.day > 0], deals)
    bands = []
    for band, held in rows.groupby(pd.cut(rows.failure_probability, BAND_EDGES)):
        weights = by_deal_draws(held)
        totals = weights.sum(axis=0)
        rates = pd.DataFrame({"realised_rate": held.outcome.to_numpy() @ weights / np.where(totals, totals, np.nan)})
        about = {"band_from": band.left, "band_to": band.right, "deals": held.deal_id.nunique()}
        bands.append(about | {"mean_forecast": held.failure_probability.mean()} | with_intervals(rates))
    return pd.DataFrame(bands or {"band_from": []})


def quotes_with_hindsight(deals: pd.DataFrame, on: pd.Series, market: Market) -> pd.DataFrame:
    """The `quotes` of each day. Where a file has only the final offer they rest on that, and `is_final` marks it."""
    quoted = quotes(terms_on(deals.assign(has_final_terms=0.0), on, market), on, market, Arbitrage())
    return quoted.assign(is_final=(deals.has_final_terms == 1) & deals.first_offer_price_usd.isna())


def market_views(odds: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The ended deals' rows on the pooled days that have a spread, with it and the market's `implied_failure`.

    Where a file has only final offers, these two rest on them and so have hindsight: `is_final` marks that.
    """
    rows = with_outcomes(odds[odds.day.isin(POOLED_DAYS)], market.deals)
    rows = rows[rows.as_of.between(market.trading_days.min(), market.trading_days.max())]
    if rows.empty:
        return rows.assign(spread_pct=np.nan, implied_failure=np.nan, is_final=False)
    deals = market.deals.set_index("deal_id", drop=False).loc[rows.deal_id].set_axis(rows.index)
    quoted = quotes_with_hindsight(deals, rows.as_of, market)
    implied = (quoted.offer_usd - quoted.price_usd) / (quoted.offer_usd - quoted.break_price_usd)
    rows = rows.assign(
        spread_pct=spreads(quoted).spread_pct,
        implied_failure=implied.where(quoted.offer_usd > quoted.break_price_usd).clip(SUREST, 1 - SUREST),
        is_final=quoted.is_final,
    )
    return rows[rows.spread_pct.notna() & ~deals.kind.isin(PRICED_BY_ASSETS)]


def against_market(odds: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Our chance of failure against the one that the price implies and against the spread, on the same rows."""
    rows = market_views(odds, market).dropna(subset="implied_failure")
    forecasts = {OURS: rows.failure_probability, "market-implied": rows.implied_failure}
    table = compare(rows, forecasts | {"the spread alone": rows.spread_pct.abs()})
    # A spread ranks deals, and is no chance.
    briers = {name: table[name].mask(table.forecast.str.contains("spread")) for name in table.filter(like="brier")}
    return table.assign(**briers, final_terms=rows.deal_id[rows.is_final].nunique())
