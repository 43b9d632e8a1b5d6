"""The model of an open deal: whether it completes, is outbid or breaks, when it closes, and what its shares fetch.

It is a landmark model: it learns from earlier deals as they stood on set days of their lives.
"""

from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
import pandas as pd
from scipy.special import log_expit, logit

from deal_pipeline.features.prices import RUN_UP
from deal_pipeline.learning.endings import DaysLeft, censoring_weights, chances, fit_with_priors
from deal_pipeline.learning.frames import Array, Encoder
from deal_pipeline.schema.deals import ENDINGS
from deal_pipeline.trading.event_signals import EVENT_SIGNALS
from deal_pipeline.trading.evidence import FIRST_FORECAST, OLDEST_DAYS, PRIORS, evidence_of, relative_risk
from deal_pipeline.trading.payoffs import usual_payoffs
from deal_pipeline.trading.price_signals import PRICE_SIGNALS
from deal_pipeline.trading.signals import TERMS
from deal_pipeline.training.folds import Fold

HALF_LIFE_YEARS = 6
# A deal is learned from on about this many days, which all share one ending.
DAYS_A_DEAL = 3
FEWEST_END_DATES = 10
# The standard deviations of the prior on whether a failure is a break: for the overall share, and for each term.
SHARE_DOUBT = 2
TERM_DOUBT = 0.3
CLOSE_DATES = {"expected_close_on": "median", "close_from": "early", "close_by": "late"}
FROM_PRICES = [*PRICE_SIGNALS, "spread_pct", "implied_completion"]
FOR_CLOSING = ["age", "has_later_bid", "has_earlier_bid", "volatility", "fall", "spread_pct", *EVENT_SIGNALS]


@dataclass(frozen=True)
class BreakShare:
    """A logit for the share of a first forecast in which no better bid follows."""

    terms: list[str]
    encoder: Encoder
    weights: Array

    @staticmethod
    def _inputs(signals: pd.DataFrame, terms: list[str]) -> pd.DataFrame:
        return signals[terms].assign(risk=relative_risk(signals))

    @classmethod
    def fit(cls, failed: pd.DataFrame, terms: list[str]) -> Self:
        if failed.empty:
            return cls([], Encoder(pd.DataFrame({"risk": [0.0]})), np.zeros(2))
        encoder = Encoder(inputs := cls._inputs(failed, terms))
        X = np.column_stack([np.ones(len(failed)), encoder.encode(inputs)])
        doubt = np.array([SHARE_DOUBT] + [TERM_DOUBT] * (X.shape[1] - 1))
        broke = (failed.ending == "broke").to_numpy(int)
        even_odds = np.zeros((len(X), 1))
        weights = fit_with_priors(X, even_odds, broke, failed.weight.to_numpy(), np.zeros((len(doubt), 1)), doubt)
        return cls(terms, encoder, weights.ravel())

    def first_log_odds(self, signals: pd.DataFrame) -> Array:
        """The first forecast, as the log-odds of being outbid and of breaking against completing."""
        encoded = self.encoder.encode(self._inputs(signals, self.terms))
        share = self.weights[0] + encoded @ self.weights[1:]
        return np.asarray(
            logit(signals[["first_probability"]].to_numpy()) + log_expit(np.column_stack([-share, share]))
        )


@dataclass(frozen=True)
class DealModel:
    """Its methods take the rows of `signals_on`, each with its deal's `first_probability` and `base_rate`."""

    base_rate: float
    break_share: BreakShare
    # One row a piece of evidence, with what it adds to the log-odds of `outbid` and of `broke`.
    weights: pd.DataFrame
    # None where the files lack end dates.
    days_left: DaysLeft | None
    payoffs: dict[str, float]
    # The signals that it must not read.
    withheld: list[str]

    def _usable(self, signals: pd.DataFrame) -> pd.DataFrame:
        """A deal whose year has no forecast starts from the base rate."""
        signals = signals.fillna(dict.fromkeys(["first_probability", "base_rate"], self.base_rate))
        return signals.assign(**dict.fromkeys(self.withheld, np.nan))

    def _closing_dates(self, signals: pd.DataFrame) -> dict[str, pd.Series]:
        days = pd.DataFrame(np.nan, signals.index, list(CLOSE_DATES.values()))
        if self.days_left and len(signals):
            days = self.days_left.predict(signals).where(signals.age < OLDEST_DAYS, axis=0)
        return {name: signals.as_of + pd.to_timedelta(days[each].round(), "D") for name, each in CLOSE_DATES.items()}

    def odds(self, signals: pd.DataFrame) -> pd.DataFrame:
        """The chance of each ending, the closing date with its range, and each ending's payoff."""
        signals = self._usable(signals)
        first = self.break_share.first_log_odds(signals)
        _, outbid, broke = chances(first + evidence_of(signals, first).to_numpy() @ self.weights.to_numpy()).T
        columns = {
            "failure_probability": outbid + broke,
            "outbid_probability": outbid,
            "break_probability": broke,
            **self._closing_dates(signals),
            "completed_payoff": self.payoffs["completed"],
            "outbid_payoff": self.payoffs["outbid"],
            "break_payoff": self.payoffs["broke"],
        }
        return pd.DataFrame(columns, signals.index)

    def steps(self, signals: pd.DataFrame) -> pd.DataFrame:
        """One row a deal and `step` that moved it, in order. Each of the two changes adds up to the deal's chance."""
        signals = self._usable(signals)
        moves = {FIRST_FORECAST: self.break_share.first_log_odds(signals)}
        evidence = evidence_of(signals, moves[FIRST_FORECAST])
        for step, weights in self.weights.groupby(lambda name: PRIORS[name].step, sort=False):
            moves[step] = evidence[weights.index].to_numpy() @ weights.to_numpy()
        so_far = np.array([chances(log_odds) for log_odds in np.cumsum(list(moves.values()), axis=0)])
        changes = np.diff(so_far, axis=0, prepend=0)
        parts = [
            signals[["deal_id", "as_of"]]
            .assign(place=place, step=step, failure_change=change[:, 1:].sum(axis=1), break_change=change[:, 2])
            .loc[moves[step].any(axis=1) | (step == FIRST_FORECAST)]
            for place, (step, change) in enumerate(zip(moves, changes, strict=True))
        ]
        return pd.concat(parts).sort_values(["deal_id", "as_of", "place"], ignore_index=True)


@dataclass(frozen=True)
class Hazards:
    model: Annotated[DealModel, "pickled"]
    training_rows: int
    open_rows: int


def with_first_forecasts(signals: pd.DataFrame, forecasts: pd.DataFrame) -> pd.DataFrame:
    """The rows with the `first_probability` and `base_rate` of their deal, where it has a forecast."""
    first = forecasts.reindex(columns=["id", "probability", "base_rate"]).set_index("id").astype(float)
    return signals.assign(
        first_probability=signals.deal_id.map(first.probability), base_rate=signals.deal_id.map(first.base_rate)
    )


def _as_they_stood(signals: pd.DataFrame, endings: pd.DataFrame, cutoff: pd.Timestamp) -> pd.DataFrame:
    """The rows before the cut-off, each with the `ending` that was known by then, its `days_left` and a `weight`."""
    rows = signals[signals.as_of < cutoff].merge(endings.drop(columns="year"), on="deal_id")
    is_known = rows.ending_known_on <= cutoff
    watched = (cutoff - rows.as_of).dt.days.to_numpy()
    until_known = (rows.ending_known_on.where(is_known) - rows.as_of).dt.days.to_numpy(float)
    return rows.assign(
        ending=rows.ending.where(is_known),
        days_left=(rows.resolved_on.where(is_known) - rows.as_of).dt.days,
        weight=censoring_weights(until_known, watched, 0.5 ** (watched / 365.25 / HALF_LIFE_YEARS)),
    )


def _has_end_dates(first_days: pd.DataFrame) -> bool:
    """Whether most completed deals and most failed ones have a date of their own."""
    is_completed = first_days.ending == "completed"
    lengths = [first_days.days_left[is_completed], first_days.days_left[~is_completed]]
    return all(days.count() >= max(FEWEST_END_DATES, len(days) / 2) for days in lengths)


def _learn_weights(ended: pd.DataFrame, break_share: BreakShare) -> pd.DataFrame:
    rows = ended[ended.age > 0]
    priors = pd.DataFrame(PRIORS.values(), list(PRIORS))
    first = break_share.first_log_odds(rows)
    weights = fit_with_priors(
        evidence_of(rows, first).to_numpy(),
        first,
        rows.ending.map(ENDINGS.index).to_numpy(int),
        rows.weight.to_numpy() / DAYS_A_DEAL,
        priors[["outbid", "broke"]].to_numpy(float),
        priors.doubt.to_numpy(),
    )
    return pd.DataFrame(weights, priors.index, ["outbid", "broke"])


def learn_hazards(fold: Fold, cutoff: pd.Timestamp, signals: pd.DataFrame, endings: pd.DataFrame) -> Hazards:
    """The fold's model, from what was known by its cut-off. The `signals` come `with_first_forecasts`."""
    terms = [name for name in TERMS if name in fold.columns]
    # The audit withholds the run-up where the prices hold only survivors.
    withheld = FROM_PRICES if fold.withheld.feature.isin(list(RUN_UP)).any() else []
    rows = _as_they_stood(signals, endings, cutoff).assign(**dict.fromkeys(withheld, np.nan))
    training_rows = len(rows)
    ended = rows.dropna(subset="ending").fillna(dict.fromkeys(["first_probability", "base_rate"], fold.base_rate))
    # At a million rows, each copy takes half a gigabyte.
    del rows
    first_days = ended[ended.age == 0]
    break_share = BreakShare.fit(first_days[first_days.ending != "completed"], terms)
    weights = pd.DataFrame(0.0, list(PRIORS), ["outbid", "broke"])
    days_left = None
    if _has_end_dates(first_days):
        weights = _learn_weights(ended, break_share)
        is_closed = (ended.ending == "completed") & ended.days_left.notna()
        closed = ended.loc[is_closed, [*terms, *FOR_CLOSING, "days_left", "weight", "deal_id"]]
        days_left = DaysLeft.fit(
            closed[terms + FOR_CLOSING],
            closed.days_left.to_numpy(),
            closed.weight.to_numpy(),
            closed.deal_id.to_numpy(),
        )
    model = DealModel(fold.base_rate, break_share, weights, days_left, usual_payoffs(endings, cutoff), withheld)
    return Hazards(model, training_rows, open_rows=training_rows - len(ended))
