"""Scores rows that are not in the home, with its stored models and the features of training. Nothing is written."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from scipy.special import expit

from deal_pipeline.errors import PipelineError
from deal_pipeline.evaluation.reasons import missing_pct, top_reasons
from deal_pipeline.evaluation.screens import bands
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import peer_percentiles
from deal_pipeline.features.ratios import company_ratios
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.ingest.reader import FileSummary, read_file
from deal_pipeline.stages import tables
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.forecasting import Forecaster, load_forecaster
from deal_pipeline.stages.market import with_percentiles
from deal_pipeline.stages.plan import Plan, plan_of
from deal_pipeline.studies import STUDIES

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

LATE = pd.Timedelta(days=180)


def _read(build: Build, path: Path, wanted: list[str]) -> tuple[str, Merged, FileSummary]:
    """The table that the file holds, and its rows."""
    faults = []
    for name in dict.fromkeys(STUDIES[study].requires[0] for study in wanted):
        rows, summary = read_file(path, path.name, name, build.settings, has_outcomes=False)
        if not summary.fault:
            known = tables.valid_rows(build, name) if build.store.entry(f"valid_{name}") else None
            return name, merge_rows(rows, build.settings.table(name), known), summary
        faults.append(f"As {name}, {summary.fault}")
    raise PipelineError("\n".join(faults))


def _unread(summary: FileSummary) -> str:
    unknown = ", ".join(header for header, use, _ in summary.columns if use == "unknown")
    cells = (f"{count:,} unreadable in {name}, taken as missing" for name, count in summary.bad_cells.items())
    return "; ".join([*([f"columns not used: {unknown}"] if unknown else []), *cells, *summary.notes])


def _as_snapshots(build: Build, companies: pd.DataFrame, market: Market) -> pd.DataFrame:
    ratios = company_ratios(companies, market.companies, tables.users_columns(build))
    return with_percentiles(ratios, peer_percentiles(ratios, market.snapshots))


def _forecast(plan: Plan, forecaster: Forecaster, rows: pd.DataFrame) -> pd.DataFrame:
    # A row with no sentiment has a neutral window, as it has in training.
    features = rows.assign(**{name: 0.0 for name in forecaster.columns if name not in rows})
    contributions = forecaster.explain(features)
    rows = rows.assign(probability=expit(contributions.sum(axis=1)).to_numpy(), base_rate=forecaster.base_rate)
    described = {
        "reasons": top_reasons(contributions, features, plan.catalogue),
        "missing_pct": missing_pct(contributions, features),
    }
    return rows.assign(band=bands(rows), **described).filter(COLUMNS)


def _score(plan: Plan, rows: pd.DataFrame, years: list[int]) -> pd.DataFrame:
    market = replace(plan.market, as_of=plan.build.as_of)
    asked = _as_snapshots(plan.build, rows, market) if plan.study.is_about_companies else rows
    candidates = plan.study.candidates(asked, market, plan.settings)
    everyone = candidates.rows.assign(study=plan.name, note=candidates.reasons)
    # A row from the past gets its own year's model: a later one has seen its future.
    model_year = everyone.year.map(lambda own: max((year for year in years if year <= own), default=None))
    everyone["note"] = everyone.note.mask(everyone.note.isna() & model_year.isna(), "it is older than the first model")
    is_late = everyone.as_of > plan.data_end + LATE
    everyone["warning"] = is_late.map({True: f"the home's history ends on {plan.data_end.date()}; ", False: ""})
    wanted = everyone[everyone.note.isna()]
    scored = [
        _forecast(plan, load_forecaster(plan, int(year)), each).assign(model_year=int(year))
        for year, each in wanted.groupby(model_year)
    ]
    return pd.concat([*scored, everyone.drop(index=wanted.index).filter(COLUMNS)]).sort_index()


def score_file(build: Build, path: Path, study: str | None) -> pd.DataFrame:
    if study not in (None, *STUDIES):
        raise PipelineError(f"there is no study named {study!r}. Choose from: {', '.join(STUDIES)}")
    table, merged, summary = _read(build, path, [study] if study else list(STUDIES))
    rows = merged.kept.reset_index(drop=True)
    rejected = pd.concat([merged.rejected, merged.merged.assign(reason="it repeats another row's id")])
    plans = [plan_of(build, name) for name in ([study] if study else STUDIES) if STUDIES[name].requires[0] == table]
    built = {plan: years for plan in plans if (years := build.store.years(plan.asset("forecasts")))}
    if not built:
        raise PipelineError(f"the home has no model for these {table}. Run: deal-pipeline run {build.home}")
    scored = pd.concat([_score(plan, rows, years) for plan, years in built.items()])
    unasked = rows.rename(columns={"deal_id": "id", "target_name": "name"} if table == "deals" else {"ticker": "id"})
    unasked = unasked.loc[~unasked.id.isin(scored.id), ["id", "name"]].assign(
        note="no study with a model asks about it"
    )
    unread = pd.DataFrame({"note": "row " + rejected.row_number.astype("str") + ": " + rejected.reason})
    results = pd.concat([scored, unasked, unread], ignore_index=True).reindex(columns=COLUMNS)
    warning = (results.warning.astype("str").fillna("") + _unread(summary)).str.removesuffix("; ")
    return results.astype({"model_year": "Int64"}).assign(
        is_simulated=build.is_simulated, warning=warning.mask(warning == "")
    )


def in_lines(scored: pd.DataFrame) -> list[str]:
    lines = []
    for row in scored.astype(object).fillna("").itertuples():
        who = f"{row.name} ({row.id})" if row.id else "Not read"
        if row.note:
            lines.append(f"{who}: no {row.study} forecast: {row.note}".replace("  ", " "))
            continue
        chance = f"{row.probability:.1%} chance of {STUDIES[row.study].event}, in the {row.band} band"
        lines.append(f"{who}: {chance}{' (simulated)' * row.is_simulated}; {row.missing_pct:.0f}% of inputs missing")
        lines += [f"  {reason}" for reason in row.reasons.split("; ")]
    return lines + [f"Warning: {warning}" for warning in scored.warning.dropna().unique()]
