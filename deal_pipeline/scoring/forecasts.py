"""One study's forecasts of a file's rows, with their reasons."""

import pandas as pd
from scipy.special import expit

from deal_pipeline.evaluation.reasons import missing_pct, top_reasons
from deal_pipeline.evaluation.screens import bands
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.last_run import stored_forecaster
from deal_pipeline.scoring.cases import Request
from deal_pipeline.scoring.companies import company_cases
from deal_pipeline.scoring.deals import deal_cases
from deal_pipeline.scoring.headers import features_by_header
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, WITH_DEAL_SHEET
from deal_pipeline.training import company_odds
from deal_pipeline.training.forecasting import Forecaster
from deal_pipeline.training.plan import Plan

COLUMNS = [
    "study",
    "id",
    "name",
    "as_of",
    "probability",
    "band",
    "reasons",
    "missing_pct",
    "model_year",
    "is_simulated",
    "note",
    "warning",
]
# How each kind of study makes cases of new rows.
CASES = {OF_COMPANIES: company_cases, OF_DEALS: deal_cases, WITH_DEAL_SHEET: deal_cases}


def _forecast(plan: Plan, forecaster: Forecaster, rows: pd.DataFrame, fed: dict[str, set[str]]) -> pd.DataFrame:
    # A row with no sentiment has a neutral window, as it has in training.
    features = rows.assign(**{name: 0.0 for name in forecaster.columns if name not in rows})
    contributions = forecaster.explain(features)
    from_model = expit(contributions.sum(axis=1)).set_axis(rows.index)
    probability = company_odds.either(from_model, rows.get("event_chance", 0))
    rows = rows.assign(probability=probability, base_rate=forecaster.base_rate)
    described = {
        "reasons": top_reasons(contributions, features, plan.catalogue),
        "missing_pct": missing_pct(contributions, features).fillna(0),
    }
    if "events_since" in rows:
        described["reasons"] += ("; Since the year-end: " + rows.events_since).fillna("")
    if idle := [header for header, names in fed.items() if names.isdisjoint(contributions.columns)]:
        rows["warning"] += f"columns with no part in the {plan.name} model: {', '.join(idle)}; "
    return rows.assign(band=bands(rows), **described).filter(COLUMNS)


def forecasts_of(request: Request, summary: FileSummary) -> pd.DataFrame:
    """One row for each case, with its forecast or a `note`."""
    plan = request.plan
    cases = CASES[plan.study.kind](request)
    rows = cases.rows.assign(study=plan.name)
    wanted = rows[rows.note.isna()]
    left_out = rows.drop(index=wanted.index).filter(COLUMNS).drop(columns="model_year", errors="ignore")
    if wanted.empty:
        return left_out
    fed = features_by_header(cases, request.settings.table(plan.study.table), summary)
    scored = [
        _forecast(plan, stored_forecaster(request.store, plan, int(year)), each, fed)
        for year, each in wanted.groupby("model_year")
    ]
    return pd.concat([*scored, left_out]).sort_index()
