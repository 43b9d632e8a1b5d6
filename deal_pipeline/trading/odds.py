"""Each pending deal's chance of failure and closing date, as of the last day of the data."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
import pandas as pd
from scipy.special import logit

from deal_pipeline.evaluation.reasons import LOWERS, RAISES
from deal_pipeline.trading.outlook import Pace, check_outlooks
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.forecasting import relative_risk
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.scores import Scores

# A move of the log-odds since the first forecast that is worth a reason of its own.
NOTABLE_SHIFT = 0.4
CLOSE_DATES = {"expected_close_on": "median", "close_from": "early", "close_by": "late"}
FROM_SCREEN = ["id", "probability", "base_rate", "missing_pct", "reasons"]


@dataclass(frozen=True)
class Hazards:
    # None where the files lack end dates.
    pace: Annotated[Pace | None, "pickled"]
    training_rows: int
    open_rows: int


@dataclass(frozen=True)
class Odds:
    """One row a pending deal. A figure that cannot be given is missing, and the `note` says why."""

    rows: pd.DataFrame
    # How such odds have held up on deals that have ended.
    check: pd.DataFrame


def relative_risks(plan: Plan, scores: dict[int, Scores]) -> dict[int, pd.Series]:
    """For each year, how much riskier than its base rate each deal's first forecast made it."""
    return {year: relative_risk(plan, of_year) for year, of_year in scores.items()}


def learn_hazards(fold: Fold, risks: dict[int, pd.Series]) -> Hazards:
    """When the fold's training deals ended, and how, given their first forecasts."""
    no_risks = pd.Series(index=pd.MultiIndex.from_frame(fold.rows[:0]), dtype=float, name="risk")
    earlier = pd.concat([no_risks, *(of_year for year, of_year in risks.items() if year < fold.year)])
    training = fold.training.join(earlier, on=["year", "id"])
    pace = Pace.learn(training, fold.training_features, fold.columns)
    return Hazards(pace, len(training), int(training.outcome.isna().sum()))


def _updated(rows: pd.DataFrame, examples: Examples, pace: Pace | None) -> pd.DataFrame:
    """The rows with today's `probability`. Without a model of the pace, a deal keeps its first and gets no date."""
    today = pd.Timestamp(examples.data_end)
    outlook = pd.DataFrame({"chance": rows.probability, **dict.fromkeys(CLOSE_DATES.values(), np.nan)})
    if pace and len(rows):
        outlook = pace.outlook(rows, examples.features_of(rows), (today - rows.as_of).dt.days)
    dates = {name: rows.as_of + pd.to_timedelta(np.ceil(outlook[days]), "D") for name, days in CLOSE_DATES.items()}
    shift = logit(outlook.chance) - logit(rows.probability)
    since = (rows.rival_on <= today).map({True: " A later bid has come; ", False: " Time open so far; "})
    news = (pd.Series(np.where(shift > 0, RAISES, LOWERS), rows.index) + since).where(shift.abs() > NOTABLE_SHIFT, "")
    reasons = (news.astype("str") + rows.reasons).str.removesuffix("; ")
    return rows.assign(first_probability=rows.probability, probability=outlook.chance, reasons=reasons, **dates)


def _why_blank(rows: pd.DataFrame, examples: Examples, has_pace: bool) -> pd.Series:
    faults = {
        "no model has enough history for its year": rows.probability.isna(),
        "its year has no forecast, so this rests on the hazards alone": rows.first_probability.isna(),
        "the files lack end dates, so this is the first forecast": pd.Series(not has_pace, rows.index),
        "open for over two years, so no date is given": rows.expected_close_on.isna(),
    }
    notes = pd.Series(np.select(list(faults.values()), list(faults), ""), rows.index, dtype="str")
    left_out = rows.id.map(examples.left_out.set_index("id").reason).astype("str")
    return left_out.fillna(notes.mask(notes == ""))


def todays_odds(examples: Examples, screen: pd.DataFrame, hazards: dict[int, Hazards], deals: pd.DataFrame) -> Odds:
    """The odds of each pending deal, by the newest year's hazards."""
    paces = {year: each.pace for year, each in hazards.items() if each.pace}
    forecast = examples.rows.merge(screen[FROM_SCREEN], how="left", on="id")
    pending = pd.DataFrame({"id": deals.deal_id[deals.status == "pending"]})
    updated = _updated(forecast[forecast.id.isin(pending.id)], examples, paces[max(paces)] if paces else None)
    shown = ["id", "year", "name", "probability", "first_probability", *CLOSE_DATES, "reasons", "missing_pct"]
    rows = pending.merge(updated[shown], how="left", on="id")
    rows = rows.assign(
        year=rows.year.astype("Int64"),
        note=_why_blank(rows, examples, bool(paces)),
        as_of=pd.Series(examples.data_end, rows.index, dtype="datetime64[us]"),
        # The newest year's version covers its hazards, and every earlier year's models.
        model_version=pd.Series(screen.model_version.tail(1).max(), rows.index, dtype="str"),
    )
    ended = forecast.dropna(subset=["probability", "outcome"]).groupby("year")
    checked = [paces[year].at_checked_days(each, examples.features_of(each)) for year, each in ended if year in paces]
    return Odds(rows, check_outlooks(pd.concat([pd.DataFrame(), *checked])))
