"""Each deal's odds on set days of its life, and each pending deal's today."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from deal_pipeline.evaluation.reasons import LOWERS, RAISES
from deal_pipeline.features.market import Market
from deal_pipeline.features.terms import first_terms
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import expected_return_pct
from deal_pipeline.trading.evidence import FIRST_FORECAST
from deal_pipeline.trading.hazards import CLOSE_DATES, DealModel, with_first_forecasts
from deal_pipeline.trading.judging import by_band, by_day
from deal_pipeline.trading.signals import STORED_DAYS, forecast_deals, signals_on
from deal_pipeline.trading.today import today_of
from deal_pipeline.training.examples import Examples

# A move of the log-odds that is worth a reason of its own.
NOTABLE_SHIFT = 0.4
CHANCES = ["failure_probability", "outbid_probability", "break_probability"]
PAYOFFS = ["completed_payoff", "outbid_payoff", "break_payoff"]
DATES = ["as_of", *CLOSE_DATES]
FIGURES = ["first_probability", *CHANCES, "spread_pct", "implied_completion", "expected_return_pct", *PAYOFFS]
ODDS_TYPES = {
    "deal_id": "str",
    "year": "int64",
    "day": "int64",
    **dict.fromkeys(DATES, "datetime64[us]"),
    **dict.fromkeys(FIGURES, "float64"),
}
STEP_TYPES = {
    "deal_id": "str",
    "as_of": "datetime64[us]",
    "place": "int64",
    "step": "str",
    "failure_change": "float64",
    "break_change": "float64",
}


@dataclass(frozen=True)
class Odds:
    # One row a pending deal. A figure that cannot be given is missing, and the `note` says why.
    rows: pd.DataFrame
    # One row a deal and day.
    history: pd.DataFrame
    # How each pending deal came from its first forecast to today's odds.
    steps: pd.DataFrame
    # How such odds have held up on deals that have ended: by day, and by band of the chance.
    check: pd.DataFrame
    bands: pd.DataFrame


def _joined(parts: list[pd.DataFrame], types: dict[str, str]) -> pd.DataFrame:
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=list(types))
    return rows[list(types)].astype(types)


def _odds_of(signals: pd.DataFrame, model: DealModel) -> pd.DataFrame:
    odds = model.odds(signals)
    return signals.join(odds).assign(expected_return_pct=expected_return_pct(signals, odds))


def _by_model(signals: pd.DataFrame, models: dict[int, DealModel]) -> list[tuple[pd.DataFrame, DealModel]]:
    """The rows that each model speaks for. A deal takes its own year's, or else the first fitted by the row's day.

    So it keeps one model all its life, and its odds do not jump at New Year.
    """
    years = np.array([*sorted(models), np.inf])
    chosen = pd.Series(years[years.searchsorted(signals.year)], signals.index)
    return [(rows, models[int(year)]) for year, rows in signals.groupby(chosen.where(chosen <= signals.as_of.dt.year))]


def odds_on(
    deals: pd.DataFrame, on: pd.Series, market: Market, models: dict[int, DealModel], settings: Arbitrage
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each deal's odds on its day, as rows of `deal_odds`, and the steps that add up to them.

    `deals` are rows of `forecast_deals`, `with_first_forecasts`. They take the market's revisions of each day.
    `models` are by year. A deal for which none had been fitted by its day is left out.
    """
    asked = pd.DataFrame({"deal": deals.index, "on": on}, deals.index)
    signals = signals_on(deals, asked, market, settings).join(deals[["first_probability", "base_rate"]])
    by_model = _by_model(signals, models)
    odds = _joined([_odds_of(rows, model) for rows, model in by_model], ODDS_TYPES)
    return odds, _joined([model.steps(rows) for rows, model in by_model], STEP_TYPES)


def _news(steps: pd.DataFrame) -> pd.Series:
    """By deal: the steps that have moved its odds far, as reasons."""
    shift = logit(steps.groupby("deal_id").failure_change.cumsum()).groupby(steps.deal_id).diff()
    notable = steps.assign(shift=shift)[(shift.abs() > NOTABLE_SHIFT) & (steps.step != FIRST_FORECAST)]
    notable = notable.sort_values("shift", key=abs, ascending=False, kind="stable")
    signs = pd.Series(np.where(notable["shift"] > 0, RAISES, LOWERS), notable.index, dtype="str")
    return (signs + " Since the bid: " + notable.step + "; ").groupby(notable.deal_id).sum()


def _why_blank(rows: pd.DataFrame, examples: Examples, has_end_dates: pd.Series) -> pd.Series:
    faults = {
        "no model has enough history for its year": rows.probability.isna(),
        "its year has no forecast, so this starts from the base rate": rows.first_probability.isna(),
        "the files lack end dates, so this is the first forecast": ~has_end_dates,
        "open for over two years, so no date is given": rows.expected_close_on.isna(),
    }
    notes = pd.Series(np.select(list(faults.values()), list(faults), ""), rows.index, dtype="str")
    left_out = rows.id.map(examples.left_out.set_index("id").reason).astype("str")
    return left_out.fillna(notes.mask(notes == ""))


def _pending_rows(
    today: pd.DataFrame, steps: pd.DataFrame, examples: Examples, screen: pd.DataFrame, market: Market
) -> pd.DataFrame:
    """Every pending deal, with those of `today`'s odds that there are."""
    pending = pd.DataFrame({"id": market.deals.deal_id[market.deals.status == "pending"]})
    odds = today[["deal_id", "first_probability", *CHANCES, *CLOSE_DATES, *PAYOFFS]]
    rows = pending.merge(examples.rows[["id", "year", "name"]], how="left", on="id")
    rows = rows.merge(screen[["id", "missing_pct", "reasons"]], how="left", on="id")
    rows = rows.join(odds.set_index("deal_id"), on="id").rename(columns={"failure_probability": "probability"})
    reasons = rows.id.map(_news(steps)).astype("str").fillna("") + rows.reasons.astype("str").fillna("")
    return rows.assign(
        year=rows.year.astype("Int64"),
        reasons=reasons.str.removesuffix("; ").mask(reasons == ""),
        as_of=pd.Series(today_of(market), rows.index, dtype="datetime64[us]"),
        # The newest year's version covers every earlier year's models.
        model_version=pd.Series(screen.model_version.tail(1).max(), rows.index, dtype="str"),
    )


def open_deals(examples: pd.DataFrame, screen: pd.DataFrame, market: Market, is_backdated: bool) -> pd.DataFrame:
    """The pending deals, as `odds_on` takes them. In a backdated run, a file's latest offer may be a later one."""
    deals = with_first_forecasts(forecast_deals(examples, market), screen)
    deals = deals[deals.status == "pending"]
    return first_terms(deals) if is_backdated else deals


def all_odds(
    examples: Examples,
    screen: pd.DataFrame,
    past: pd.DataFrame,
    models: dict[int, DealModel],
    market: Market,
    settings: Arbitrage,
    is_backdated: bool,
) -> Odds:
    """The odds of the `past` signals and of today."""
    past = with_first_forecasts(past[past.day.isin(STORED_DAYS) | (past.age == 0)], screen)
    earlier = [_odds_of(rows, model) for rows, model in _by_model(past, models)]

    deals = open_deals(examples.rows, screen, market, is_backdated)
    on = pd.Series(today_of(market), deals.index, dtype="datetime64[us]")
    today, steps = odds_on(deals, on, market, models, settings)

    history = pd.concat([_joined(earlier, ODDS_TYPES).assign(is_today=False), today.assign(is_today=True)])
    history = history.drop_duplicates(["deal_id", "day"], keep="last").sort_values(["deal_id", "day"])
    rows = _pending_rows(today, steps, examples, screen, market)
    dated = [each for of_year, model in _by_model(today, models) if model.days_left for each in of_year.deal_id]
    rows = rows.assign(note=_why_blank(rows, examples, rows.id.isin(dated)))
    return Odds(rows, history, steps, by_day(history, market.deals), by_band(history, market.deals))
