"""The completion study's deal sheet and backtest."""

import pickle
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from deal_pipeline.evaluation import backtest as backtests
from deal_pipeline.evaluation.arbitrage import quotes, spreads
from deal_pipeline.evaluation.outlook import Pace, check_outlooks
from deal_pipeline.evaluation.reasons import LOWERS, RAISES
from deal_pipeline.stages.build import once
from deal_pipeline.stages.findings import forecast_folds, screen, study_stage
from deal_pipeline.stages.fitting import SCORES
from deal_pipeline.stages.folds import Fold, FoldStage, Parts
from deal_pipeline.stages.forecasting import blend_inputs, earlier_risks
from deal_pipeline.stages.plan import Plan, example_rows, features_for
from deal_pipeline.stages.publishing import is_backdated, publish
from deal_pipeline.warehouse import record
from deal_pipeline.warehouse.store import ROWS, WHOLE, Entry

SHEET = "deal_sheet"
# A move of the log-odds since the first forecast that is worth a reason of its own.
NOTABLE_SHIFT = 0.4
PRICES_MAY_LEAD = pd.Timedelta(days=35)
CLOSE_DATES = {"expected_close_on": "median", "close_from": "early", "close_by": "late"}


def _learn_pace(fold: Fold) -> tuple[Parts, dict[str, Any]]:
    training = fold.training.join(earlier_risks(fold), on=["year", "id"])
    pace = Pace.learn(training, fold.features(training), fold.facts["columns"])
    facts = {"rows": len(training), "open_rows": int(training.outcome.isna().sum())}
    return {ROWS: pd.DataFrame({"fitted": [pickle.dumps(pace)]})}, facts


HAZARDS = FoldStage("hazards", blend_inputs, _learn_pace, needs_of_earlier_years=(SCORES,))


def _paces(plan: Plan) -> dict[int, Pace]:
    HAZARDS.ensure(plan, [fold.year for fold in forecast_folds(plan)])
    paces = {fold.year: pickle.loads(fold.read(HAZARDS.name).fitted[0]) for fold in forecast_folds(plan)}
    return {year: pace for year, pace in paces.items() if pace}


@once
def _screened(plan: Plan) -> pd.DataFrame:
    """Every example, with its forecast where it has one, by deal id."""
    screen(plan)
    columns = ["id", "probability", "base_rate", "band", "missing_pct", "reasons", "model_version"]
    forecasts = plan.build.store.read(plan.asset("screen"), columns=columns)
    return example_rows(plan).merge(forecasts, how="left", on="id").set_index("id", drop=False).rename_axis(None)


def _outlooks(plan: Plan, pending: pd.DataFrame, pace: Pace | None) -> pd.DataFrame:
    """By deal id. Without a model of the pace, a deal keeps its first forecast and gets no date."""
    rows = _screened(plan)[_screened(plan).id.isin(pending.deal_id)]
    outlook = pd.DataFrame({"chance": rows.probability, **dict.fromkeys(CLOSE_DATES.values(), np.nan)})
    if pace and len(rows):
        outlook = pace.outlook(rows, features_for(plan, rows), (plan.data_end - rows.as_of).dt.days)
    dates = {name: rows.as_of + pd.to_timedelta(np.ceil(outlook[days]), "D") for name, days in CLOSE_DATES.items()}
    shift = logit(outlook.chance) - logit(rows.probability)
    since = (rows.rival_on <= plan.data_end).map({True: " A later bid has come; ", False: " Time open so far; "})
    news = (pd.Series(np.where(shift > 0, RAISES, LOWERS), rows.index) + since).where(shift.abs() > NOTABLE_SHIFT, "")
    reasons = (news.astype("str") + rows.reasons).str.removesuffix("; ")
    return rows.assign(first_probability=rows.probability, probability=outlook.chance, reasons=reasons, **dates)


def _why_blank(plan: Plan, sheet: pd.DataFrame, has_pace: bool) -> pd.Series:
    left_out = plan.build.store.read(plan.asset("examples"), WHOLE, "left_out").set_index("id").reason
    faults = {
        "no model has enough history for its year": sheet.probability.isna(),
        "its year has no forecast, so this rests on the hazards alone": sheet.first_probability.isna(),
        "the files lack end dates, so this is the first forecast": pd.Series(not has_pace, sheet.index),
        "open for over two years, so no date is given": sheet.expected_close_on.isna(),
    }
    notes = pd.Series(np.select(list(faults.values()), list(faults), ""), sheet.index, dtype="str")
    return sheet.deal_id.map(left_out).astype("str").fillna(notes.mask(notes == ""))


def _disputed_offers(plan: Plan) -> list[str]:
    conflicts = plan.build.store.read("valid_deals", WHOLE, "conflicts")
    return list(conflicts.key[conflicts.column.isin(["offer_price_usd", "cash_per_share_usd", "exchange_ratio"])])


def _quoted(plan: Plan, pending: pd.DataFrame) -> pd.DataFrame:
    """Prices may be a little newer than the deals. Much newer, and a deal may have ended unbeknown to us."""
    priced_on = min(max(plan.data_end, plan.market.prices.traded_on.max()), plan.data_end + PRICES_MAY_LEAD)
    on = pd.Series(priced_on, pending.index, dtype="datetime64[us]")
    quoted = quotes(pending, on, plan.market, plan.build.settings.arbitrage)
    is_disputed = pending.deal_id.isin(_disputed_offers(plan))
    return quoted.assign(note=quoted.note.mask(is_disputed, "the files disagree on the offer"), priced_on=on)


@once
def deal_sheet(plan: Plan) -> Entry:
    def make() -> tuple[Parts, dict[str, Any]]:
        build, market, paces, today = plan.build, plan.market, _paces(plan), plan.data_end
        pending = market.deals[market.deals.status == "pending"]
        outlooks = _outlooks(plan, pending, paces[max(paces)] if paces else None)
        forecast = outlooks.dropna(subset="probability").assign(
            as_of=today, was_open=True, is_simulated=build.is_simulated, is_backdated=is_backdated(plan)
        )
        # The newest year's version covers its hazards, and every earlier year's models.
        publish(plan, SHEET, forecast.assign(model_version=_screened(plan).model_version.dropna().tail(1).max()))
        outlooks["change"] = record.change_since_last(build.home, SHEET, forecast)
        sheet = pending[["deal_id", "target_name", "bidder_name", "announced_on", "value_musd"]].join(
            outlooks, on="deal_id"
        )
        quoted = _quoted(plan, pending)
        parts = [
            sheet[["deal_id", "target_name", "bidder_name", "announced_on", "value_musd"]],
            (today - sheet.announced_on).dt.days.rename("days_pending"),
            sheet.probability.rename("failure_probability"),
            sheet[["first_probability", "change", *CLOSE_DATES]],
            quoted.rename(columns={"note": "price_note"}),
            spreads(quoted, sheet.probability, (sheet.expected_close_on - quoted.priced_on).dt.days),
            sheet[["reasons", "missing_pct"]].assign(
                note=_why_blank(plan, sheet, bool(paces)), year=sheet.year.astype("Int64"), as_of=today
            ),
        ]
        rows = pd.concat(parts, axis=1).sort_values(["failure_probability", "deal_id"], ascending=[False, True])
        ended = _screened(plan).dropna(subset=["probability", "outcome"]).groupby("year")
        checked = [
            paces[year].at_checked_days(deals, features_for(plan, deals)) for year, deals in ended if year in paces
        ]
        return {ROWS: rows, "check": check_outlooks(pd.concat([pd.DataFrame(), *checked]))}, {"rows": len(rows)}

    HAZARDS.current_folds(plan)
    return study_stage(
        plan, SHEET, make, plan.build.settings.arbitrage.model_dump(), _disputed_offers(plan), is_backdated(plan)
    )


@once
def backtest(plan: Plan) -> Entry:
    def make() -> tuple[Parts, dict[str, Any]]:
        forecasts = _screened(plan).dropna(subset="probability")[["year", "as_of", "probability", "band", "outcome"]]
        deals = plan.market.deals.join(forecasts, on="deal_id", how="inner")
        result = backtests.backtest(deals, plan.market, plan.build.settings.arbitrage)
        if result is None:
            return {}, {"trades": 0}
        parts = {
            ROWS: result.summary,
            "curves": result.curves,
            "trades": result.trades,
            "market": result.against_market,
        }
        return parts, {"trades": len(result.trades)}

    return study_stage(plan, "backtest", make, plan.build.settings.arbitrage.model_dump())
