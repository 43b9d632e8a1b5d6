"""A deal's chance of failure and its closing date, given that it is still open after so many days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from deal_pipeline.evaluation.metrics import measure
from deal_pipeline.learning.survival import HORIZON, CompetingRisks

PACE_FEATURES = [
    *("log_value", "payment", "form", "industry", "bidder_kind", "has_offer_price"),
    *("has_majority", "is_hostile", "is_tender_offer", "is_cross_border", "open_bids"),
]
CHECKED_DAYS = (0, 30, 90, 180)
MAX_ROWS = 8_000
HALF_LIFE_YEARS = 6
HANDOVER_DAYS = 120


@dataclass(frozen=True)
class Pace:
    """Days count from each deal's as-of date."""

    model: CompetingRisks
    columns: list[str]
    days_to_close: np.ndarray

    @classmethod
    def learn(cls, training: pd.DataFrame, features: pd.DataFrame, usable: list[str]) -> "Pace | None":
        """`training` has a `risk`: the log-odds of each deal's first forecast, less those of its year's base rate.

        None where the files lack end dates, which leaves most deals of one outcome with the same length.
        """
        training, features = training.tail(MAX_ROWS), features.tail(MAX_ROWS)
        for outcome in (0, 1):
            days = training.days[(training.outcome == outcome) & (training.days <= HORIZON)]
            if len(days) < 10 or days.value_counts(normalize=True).max() > 0.5:
                return None
        columns = [name for name in PACE_FEATURES if name in usable]
        days, outcome, rival, age = training[["days", "outcome", "rival_after_days", "age_years"]].to_numpy(float).T
        model = CompetingRisks().fit(
            features[columns].assign(risk=training.risk), days, outcome, rival, 0.5 ** (age / HALF_LIFE_YEARS)
        )
        return cls(model, columns, np.sort(training.days[training.outcome == 0]))

    def outlook(self, deals: pd.DataFrame, features: pd.DataFrame, days: pd.Series) -> pd.DataFrame:
        """It starts at the first forecast, and hands over to the hazards, which know how fast that goes stale."""
        inputs = features[self.columns].assign(risk=logit(deals.probability) - logit(deals.base_rate))
        has_rival = ((deals.rival_on - deals.as_of).dt.days <= days).to_numpy()
        now = self.model.outlook(inputs, days.to_numpy(), has_rival).set_axis(deals.index)
        start = self.model.outlook(inputs, np.zeros(len(deals)), np.zeros(len(deals), bool)).set_axis(deals.index)
        lead = (logit(deals.probability) - logit(start.chance)).fillna(0)
        chance = expit(logit(now.chance) + lead * 0.5 ** (days / HANDOVER_DAYS))
        return now.where(days < HORIZON, axis=0).assign(chance=chance)

    def at_checked_days(self, deals: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
        """The outlook for each ended deal on each checked day that it lived past."""
        lasted, parts = (deals.known_on - deals.as_of).dt.days, []
        for day in CHECKED_DAYS:
            if (is_open := lasted > day).any():
                longer = self.days_to_close[self.days_to_close > day]
                outlook = self.outlook(deals[is_open], features[is_open], pd.Series(day, deals.index[is_open]))
                parts.append(
                    outlook.join(deals[["probability", "outcome"]]).assign(
                        day=day,
                        lasted=lasted,
                        usual=max(day, np.median(self.days_to_close)),
                        usual_given_day=np.median(longer) if len(longer) else day,
                    )
                )
        return pd.concat(parts) if parts else pd.DataFrame()


def check_outlooks(outlooks: pd.DataFrame) -> pd.DataFrame:
    """By day: the updated chance against the day-0 forecast, and the closing date against the usual time."""
    results = []
    for day, rows in outlooks.groupby("day") if len(outlooks) else ():
        closed, once = rows[rows.outcome == 0], np.ones((len(rows), 1), np.float32)
        now, first = (
            measure(rows.outcome.to_numpy(), rows[name].to_numpy(), np.nan, once).iloc[0]
            for name in ("chance", "probability")
        )
        results.append(
            {
                "day": day,
                "deals": len(rows),
                "realised_rate": now.realised_rate,
                "mean_forecast": now.mean_forecast,
                "roc_auc": now.roc_auc,
                "day_0_roc_auc": first.roc_auc,
                "brier": now.brier,
                "day_0_brier": first.brier,
                "close_error_days": (closed["median"] - closed.lasted).abs().mean(),
                "usual_error_days": (closed.usual - closed.lasted).abs().mean(),
                "usual_given_day_error_days": (closed.usual_given_day - closed.lasted).abs().mean(),
                "in_range": closed.lasted.between(closed.early, closed.late).mean(),
            }
        )
    return pd.DataFrame(results or {"day": []})
