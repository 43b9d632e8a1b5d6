"""The leak audit: columns that foretell the outcome too well to have been known in time."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy.special import kl_div

from deal_pipeline.learning.frames import Array

# No honest single column of these studies comes near this ROC AUC.
IMPLAUSIBLE_AUC = 0.9
# Nor does a gap in one divide or multiply the odds by this much. Banks lack many ratios, and activists spare them.
GAP_ODDS = (1 / 8, 4)
# Nobody has checked when a user's own column was filled in, so its gaps get less benefit of the doubt.
USERS_GAP_ODDS = (1 / 2.5, 2.5)
USERS_GAP_SURE = 3.5
# Nor does one value make an event all but certain, or cut its rate to this share of the usual.
CERTAIN_SHARE = 0.95
RULED_OUT_SHARE = 0.02
# A column filled in afterwards has had time to be filled for old rows only.
FADE_AUC = 0.15
OLD_AUC = 0.72
# Each finding must also be this many standard errors from chance, as a run makes thousands of tests.
SURE = 4.5
BINS = 20


def _bins(column: pd.Series) -> Array:
    """0 for a gap. Numbers go into twentieths, and a value that sits on an edge has a bin to itself."""
    if column.dtype.kind not in "fiub":
        return np.asarray(pd.factorize(column)[0] + 1)
    values = column.to_numpy(float)
    filled = np.sort(values[~np.isnan(values)])
    edges = np.unique(filled[np.linspace(0, len(filled) - 1, BINS + 1).astype(int)]) if len(filled) else filled
    bins: Array = 1 + edges.searchsorted(values) + edges.searchsorted(values, "right")
    return np.where(np.isnan(values), 0, bins)


def _held_out_auc(bins: Array, truth: Array) -> tuple[float, float]:
    """ROC AUC and its standard error, when each half of the rows is scored by the other half's rates."""
    size = bins.max(initial=0) + 1
    half = np.arange(len(bins)) % 2
    counts = np.bincount((bins * 2 + half) * 2 + truth, minlength=4 * size).reshape(size, 2, 2)
    events = counts[..., 1].sum(axis=0)
    others = counts[..., 0].sum(axis=0)
    if not (events.all() and others.all()):
        return 0.5, np.inf
    aucs = []
    for learn, test in ((0, 1), (1, 0)):
        rate = events[learn] / (events[learn] + others[learn])
        ranks = np.unique((counts[:, learn, 1] + 2 * rate) / (counts[:, learn].sum(axis=1) + 2), return_inverse=True)[1]
        misses, hits = (np.bincount(ranks, counts[:, test, outcome]) for outcome in (0, 1))
        aucs.append(hits @ (misses.cumsum() - misses / 2) / (events[test] * others[test]))
    return float(np.mean(aucs)), float(np.sqrt((1 / events.sum() + 1 / others.sum()) / 12))


def gap_odds(is_gap: Array, truth: Array, period: Array) -> tuple[float, float]:
    """How a gap multiplies the odds within a year (Mantel and Haenszel), and the test statistic."""
    cells = (
        np.bincount((period * 2 + is_gap) * 2 + truth, minlength=4 * (period.max() + 1)).reshape(-1, 4).astype(float)
    )
    # Each year's 2 x 2 table: gaps with the event (a) and without (b), and values with it (c) and without (d).
    d, c, b, a = cells.T
    n = np.maximum(cells.sum(axis=1), 2)
    variance = ((a + b) * (c + d) * (a + c) * (b + d) / (n**2 * (n - 1))).sum()
    seen = a.sum()
    expected = ((a + b) * (a + c) / n).sum()
    # By the likelihood ratio: the usual z-score takes three events among a few gaps for a sure sign.
    surprise = np.sqrt(max(0, 2 * kl_div(seen, expected) * expected / variance)) if variance else 0
    return float(((a * d / n).sum() + 0.05) / ((b * c / n).sum() + 0.05)), float(surprise)


def _finding(column: pd.Series, truth: Array, period: Array, is_old: Array, is_users: bool) -> str | None:
    bins = _bins(column)
    low, high = USERS_GAP_ODDS if is_users else GAP_ODDS
    sure = USERS_GAP_SURE if is_users else SURE
    auc, error = _held_out_auc(bins, truth)
    if auc >= IMPLAUSIBLE_AUC and auc - 0.5 > SURE * error:
        return f"alone it predicts the outcome with a ROC AUC of {auc:.2f}"
    for rows, where in ((slice(None), ""), (is_old, " in old years")):
        odds, surprise = gap_odds(bins[rows] == 0, truth[rows], period[rows])
        if not low < odds < high and surprise > sure:
            return f"a gap in it multiplies the odds of the event by {odds:.2g}{where}"
    sizes = np.bincount(bins)
    hits = np.bincount(bins, truth)
    is_certain = (hits >= CERTAIN_SHARE * sizes) & (hits * -np.log10(truth.mean()) > 8)
    if truth.mean() < 0.5 and is_certain.any():
        return f"some of its values give the event away: {hits[is_certain].sum():.0f} of {sizes[is_certain].sum()} rows"
    # The far end of an honest strong number can be as empty of events, so this is for labels and counts.
    rules_out = (hits <= RULED_OUT_SHARE * sizes * truth.mean()) & (sizes * truth.mean() >= SURE**2)
    if is_users and rules_out.any() and (column.dtype.kind not in "fiub" or column.nunique() <= BINS):
        return f"some of its values rule the event out: {hits[rules_out].sum():.0f} of {sizes[rules_out].sum()} rows"
    old, old_error = _held_out_auc(bins[is_old], truth[is_old])
    recent, recent_error = _held_out_auc(bins[~is_old], truth[~is_old])
    if old >= OLD_AUC and old - recent >= max(FADE_AUC, SURE * np.hypot(old_error, recent_error)):
        return f"its ROC AUC is {old:.2f} in old years and {recent:.2f} in recent ones"
    return None


def audit(features: pd.DataFrame, outcome: pd.Series, year: pd.Series, users: Collection[str] = ()) -> dict[str, str]:
    """Each suspect column of some training rows, with what is wrong with it."""
    truth = outcome.to_numpy(int)
    period = (year - year.min()).to_numpy(int)
    is_old = period <= min(np.quantile(period, 0.5), max(0, period.max() - 1))
    findings = {name: _finding(column, truth, period, is_old, name in users) for name, column in features.items()}
    return {name: finding for name, finding in findings.items() if finding}
