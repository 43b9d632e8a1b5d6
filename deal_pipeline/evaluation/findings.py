"""What is worked out from all of a study's forecasts: metrics, drift and screens."""

from dataclasses import dataclass

import pandas as pd

from deal_pipeline.evaluation import drift
from deal_pipeline.evaluation.reasons import missing_pct, top_reasons
from deal_pipeline.evaluation.screens import endings, ranked
from deal_pipeline.evaluation.track_record import FORECAST, leaked_columns, on_broken_deals, track_record
from deal_pipeline.features.catalogue import ERA
from deal_pipeline.features.companies import CompanyEvents
from deal_pipeline.features.market import Market
from deal_pipeline.features.ratios import last_of_each_year
from deal_pipeline.schema.dating import year_end
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, WITH_DEAL_SHEET
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.scores import by_recipe


@dataclass(frozen=True)
class Metrics:
    rows: pd.DataFrame
    # Of the published forecast, over all years.
    roc_auc: float | None = None
    brier: float | None = None
    lift: float | None = None


def metrics(
    plan: Plan,
    forecasts: pd.DataFrame,
    scores: pd.DataFrame,
    used: dict[int, list[str]],
    withheld: pd.DataFrame,
    deals: pd.DataFrame | None = None,
) -> Metrics:
    """The accuracy of the forecast and of each recipe, by year and over all years. `deals` give their endings.

    A year whose fold `used` a column that was later `withheld` names it under `leaked`, and has no part in the total.
    """
    leaked = leaked_columns(used, withheld)
    cutoff = plan.study.cutoff
    columns = by_recipe(scores).reset_index(drop=True)
    columns.insert(0, FORECAST, forecasts.probability, allow_duplicates=True)
    table = track_record(forecasts, columns, cutoff, pooled=plan.study.kind.pools_years, leaky_years=leaked)
    if deals is not None:
        table = table.merge(on_broken_deals(forecasts, deals, cutoff, leaked), how="left", on=["year", "recipe"])
    table["leaked"] = table.year.map(leaked).astype("str")
    table.insert(0, "study", plan.name)
    headline = table.head(1).filter(["roc_auc", "brier", "lift"]).mean().dropna()
    return Metrics(table, **headline.to_dict())


def drifts(plan: Plan, examples: Examples, forecasts: pd.DataFrame, companies: pd.DataFrame | None) -> pd.DataFrame:
    """One row for each column and year that differs from the years around it."""
    catalogue = plan.catalogue
    # A rank cannot drift, so the ratio behind it is watched.
    watched = [catalogue[name].ratio or name for name in plan.all_columns if catalogue[name].theme != ERA]
    found = list(drift.shifts(examples.features[list(dict.fromkeys(watched))], examples.rows.year))
    found += drift.miscalibrated(forecasts)
    if companies is not None:
        found += drift.swapped_columns(last_of_each_year(companies))
    table = drift.drift_table(found)
    table.insert(0, "study", plan.name)
    return table


def _reasons(plan: Plan, examples: Examples, contributions: pd.DataFrame) -> pd.DataFrame:
    features = examples.features_of(contributions)
    return features[["industry"]].assign(
        missing_pct=missing_pct(contributions, features),
        reasons=top_reasons(contributions, features, plan.catalogue),
    )


def _with_events_since(rows: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Months after a snapshot, some of the companies on its list have had their bid or campaign."""
    years = market.snapshots.year
    newest = market.snapshots[years == years[year_end(years) <= market.as_of].max()]
    events = CompanyEvents(newest, market)
    dates = {"campaign_on": events.next_on("campaigns"), "bid_on": events.next_on("deals")}
    since = pd.DataFrame({"year": newest.year, "id": newest.ticker, **dates})
    return rows.merge(since, how="left", on=["year", "id"])


def _with_deal_terms(rows: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The rows with each deal's parties, value and ending. A deal is asked about once, so it has no `change`."""
    deals = market.deals
    about = deals[["bidder_name", "value_musd", "announced_on"]].assign(
        ticker=deals.target_ticker, ending=endings(deals)
    )
    return rows.join(about.set_axis(deals.deal_id), on="id").drop(columns="change")


# What each kind of study's screen shows beside the forecasts.
SCREEN_DETAILS = {OF_COMPANIES: _with_events_since, OF_DEALS: _with_deal_terms, WITH_DEAL_SHEET: _with_deal_terms}


def screen(
    plan: Plan, examples: Examples, forecasts: pd.DataFrame, explanations: list[pd.DataFrame], market: Market
) -> pd.DataFrame:
    """Each forecast with its rank, band and top reasons. `explanations` has a frame for each year of forecasts."""
    dtypes = {"industry": "str", "missing_pct": "float64", "reasons": "str"}
    nothing = pd.DataFrame(columns=list(dtypes)).astype(dtypes)
    reasons = pd.concat([nothing, *(_reasons(plan, examples, each) for each in explanations)], ignore_index=True)
    return SCREEN_DETAILS[plan.study.kind](ranked(forecasts.join(reasons)), market)
