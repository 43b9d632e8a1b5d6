"""What the pages say of a forecast's accuracy."""

from typing import Any

import pandas as pd
from sklearn.metrics import roc_auc_score

from deal_pipeline.evaluation.track_record import FORECAST
from deal_pipeline.features.market import YEAR


def against_the_logit(overall: pd.DataFrame) -> str | None:
    """Whether the forecast's lead over the logit is beyond noise, from the metrics of all years. None with no logit."""
    leads = overall.reindex(columns=["recipe", "lead_over_logit", "lead_over_logit_low", "lead_over_logit_high"])
    leads = leads[leads.recipe == FORECAST].dropna()
    if leads.empty:
        return None
    _, lead, low, high = leads.iloc[0]
    verdict = "within noise" if low <= 0 <= high else "beyond noise"
    side = "trails" if lead < 0 else "leads"
    return (
        f"The forecast {side} the logit by {abs(lead):.3f} of ROC AUC, which is {verdict}: "
        f"the 95% interval of the difference is {low:+.3f} to {high:+.3f}."
    )


def record_of(chances: pd.DataFrame, events: pd.DataFrame) -> dict[str, Any]:
    """For a page: the mean ROC AUC over the chances' days, and each band's hit rate.

    A chance comes true if its `id` has an event `on` a day of the 12 months after its `as_of`.
    """
    pairs = chances[["id", "as_of"]].reset_index(names="row").merge(events[["id", "on"]], on="id")
    came_true = pairs.row[pairs.on.between(pairs.as_of, pairs.as_of + YEAR, inclusive="right")]
    rows = chances.assign(outcome=chances.index.isin(came_true))
    days = [of_day for _, of_day in rows.groupby("as_of") if of_day.outcome.nunique() == 2]
    by_day = [float(roc_auc_score(of_day.outcome, of_day.probability)) for of_day in days]
    return {
        "rocAuc": sum(by_day) / len(by_day) if by_day else None,
        "hitRates": rows.groupby("band").outcome.mean().to_dict(),
    }


def roc_auc_by_day(check: pd.DataFrame) -> dict[int, float]:
    """The ROC AUC of past odds on each checked day of a deal's life."""
    measured = check.reindex(columns=["day", "roc_auc"]).dropna()
    return {int(day): float(roc_auc) for day, roc_auc in measured.itertuples(index=False)}


def at_age(days_open: float, by_day: dict[int, float]) -> str:
    """How well past deals of about this age were forecast, by the nearest day that was checked."""
    if not by_day or pd.isna(days_open):
        return "The accuracy of such odds has not been measured."
    day = min(by_day, key=lambda checked: abs(checked - days_open))
    oldest = ", the last that is checked" if days_open > max(by_day) else ""
    return f"Past odds on day {day}{oldest}: ROC AUC {by_day[day]:.2f}."
