"""A study's metrics by year and recipe."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import best_threshold, mean_of, measure, resamples, with_intervals

FORECAST = "forecast"
THRESHOLD_YEARS = 3


def _thresholds(rows: pd.DataFrame, score: pd.Series, cutoff: Callable[[int], pd.Timestamp]) -> pd.Series:
    """Each year's threshold is the best one of earlier years' scores whose outcome was known by its cut-off."""
    by_year = {}
    for year in rows.year.unique():
        known = rows.year.between(year - THRESHOLD_YEARS, year - 1) & (rows.known_on <= cutoff(year))
        by_year[year] = best_threshold(rows.outcome[known].to_numpy(), score[known].to_numpy())
    return rows.year.map(by_year)


def track_record(
    rows: pd.DataFrame, scores: pd.DataFrame, cutoff: Callable[[int], pd.Timestamp], pooled: bool
) -> pd.DataFrame:
    """`scores` has a column a recipe. The row with no year is for all years: `pooled`, or the mean of years."""
    rows = rows[rows.outcome.notna()]
    truth, weights = rows.outcome.to_numpy(), resamples(len(rows))
    years = {year: places for year, places in rows.groupby("year").indices.items() if 0 < truth[places].mean() < 1}
    results = []
    for recipe, score in scores.loc[rows.index].items() if years else ():
        values, thresholds = score.to_numpy(), _thresholds(rows, score, cutoff).to_numpy()
        draws = {year: measure(truth[at], values[at], thresholds[at], weights[at]) for year, at in years.items()}
        overall = mean_of(draws.values())
        if pooled:
            overall = measure(truth, values, thresholds, weights).assign(lift=overall.lift)
        for year, each in [(None, overall), *draws.items()]:
            at = years.get(year, np.arange(len(truth)))
            results.append(
                {
                    "year": year,
                    "recipe": recipe,
                    "rows": len(at),
                    "events": int(truth[at].sum()),
                    **with_intervals(each),
                }
            )
    return pd.DataFrame(results or {"year": [], "recipe": [], "roc_auc": []}).astype({"year": "Int64", "recipe": "str"})


def on_broken_deals(
    forecasts: pd.DataFrame, deals: pd.DataFrame, cutoff: Callable[[int], pd.Timestamp]
) -> pd.DataFrame:
    """The forecast's ROC AUC on broken against completed deals. Outbid ones are easier to spot, and cost nothing."""
    ending = forecasts.id.map(deals.set_index("deal_id").ending)
    rows = forecasts[(forecasts.outcome == 0) | (ending == "broke")]
    table = track_record(rows, rows.probability.to_frame(FORECAST), cutoff, pooled=True)
    figures = table.reindex(columns=["roc_auc", "roc_auc_low", "roc_auc_high", "events"]).add_prefix("broken_")
    return table[["year", "recipe"]].join(figures)
