"""A study's metrics by year and recipe."""

from collections.abc import Callable, Collection

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import best_threshold, mean_of, measure, resamples, with_intervals

FORECAST = "forecast"
# The recipe that the others are measured against.
BASELINE = "logit"
THRESHOLD_YEARS = 3


def _thresholds(rows: pd.DataFrame, score: pd.Series, cutoff: Callable[[int], pd.Timestamp]) -> pd.Series:
    """Each year's threshold is the best one of earlier years' scores whose outcome was known by its cut-off."""
    by_year = {}
    for year in rows.year.unique():
        known = rows.year.between(year - THRESHOLD_YEARS, year - 1) & (rows.known_on <= cutoff(year))
        by_year[year] = best_threshold(rows.outcome[known].to_numpy(), score[known].to_numpy())
    return rows.year.map(by_year)


def leaked_columns(used: dict[int, list[str]], withheld: pd.DataFrame) -> dict[int, str]:
    """For each year whose fold `used` columns that a later year's audit found to leak, their names."""
    leaked = {}
    for year, columns in used.items():
        found_later = withheld.feature[withheld.year > year]
        if names := sorted(set(found_later).intersection(columns)):
            leaked[year] = ", ".join(names)
    return leaked


def track_record(
    rows: pd.DataFrame,
    scores: pd.DataFrame,
    cutoff: Callable[[int], pd.Timestamp],
    pooled: bool,
    leaky_years: Collection[int] = (),
) -> pd.DataFrame:
    """Metrics by year, for each recipe's column of `scores`.

    The row with no year is for all years but the `leaky_years`: `pooled`, or the mean of years. `lead_over_logit`
    is a recipe's ROC AUC less the baseline's, and its interval is paired.
    """
    rows = rows[rows.outcome.notna()]
    truth = rows.outcome.to_numpy()
    weights = resamples(len(rows))
    years = {year: places for year, places in rows.groupby("year").indices.items() if 0 < truth[places].mean() < 1}
    sound_years = [year for year in years if year not in leaky_years]
    sound = np.flatnonzero(~rows.year.isin(list(leaky_years)))
    measured: dict[tuple[str, int | None], pd.DataFrame] = {}
    for recipe, score in scores.loc[rows.index].items() if years else ():
        values = score.to_numpy()
        thresholds = _thresholds(rows, score, cutoff).to_numpy()
        draws = {year: measure(truth[at], values[at], thresholds[at], weights[at]) for year, at in years.items()}
        # With no sound year there is no figure.
        overall = next(iter(draws.values())) * np.nan
        if sound_years:
            overall = mean_of(draws[year] for year in sound_years)
        if sound_years and pooled:
            overall = measure(truth[sound], values[sound], thresholds[sound], weights[sound]).assign(lift=overall.lift)
        measured |= {(recipe, year): each for year, each in [(None, overall), *draws.items()]}
    results = []
    for (recipe, year), each in measured.items():
        at = years.get(year, sound)
        baseline = measured[BASELINE, year].roc_auc if BASELINE in scores else np.nan
        figures = with_intervals(each.assign(lead_over_logit=each.roc_auc - baseline))
        results.append({"year": year, "recipe": recipe, "rows": len(at), "events": int(truth[at].sum()), **figures})
    return pd.DataFrame(results or {"year": [], "recipe": [], "roc_auc": []}).astype({"year": "Int64", "recipe": "str"})


def on_broken_deals(
    forecasts: pd.DataFrame, deals: pd.DataFrame, cutoff: Callable[[int], pd.Timestamp], leaky_years: Collection[int]
) -> pd.DataFrame:
    """The forecast's ROC AUC on broken against completed deals. Outbid ones are easier to spot, and cost nothing."""
    ending = forecasts.id.map(deals.set_index("deal_id").ending)
    rows = forecasts[(forecasts.outcome == 0) | (ending == "broke")]
    table = track_record(rows, rows.probability.to_frame(FORECAST), cutoff, pooled=True, leaky_years=leaky_years)
    figures = table.reindex(columns=["roc_auc", "roc_auc_low", "roc_auc_high", "events"]).add_prefix("broken_")
    return table[["year", "recipe"]].join(figures)
