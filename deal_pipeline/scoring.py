"""Scores rows that are not in the home, with its stored models and the features of training. Nothing is written."""

from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import pandas as pd
from scipy.special import expit

from deal_pipeline.errors import PipelineError
from deal_pipeline.evaluation.reasons import missing_pct, top_reasons
from deal_pipeline.evaluation.screens import bands
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.history import restated_deals
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import ranked_among
from deal_pipeline.features.probes import features_fed
from deal_pipeline.features.ratios import company_ratios, public_on, ratios_of
from deal_pipeline.ingest.freshness import fresh_through
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.ingest.reader import FileSummary, read_file
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.loading import accounts_of, market_of, users_columns, valid_rows
from deal_pipeline.schema import Column, Kind, Known, Table
from deal_pipeline.settings import Settings, load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.studies import STUDIES
from deal_pipeline.studies.study import Candidates
from deal_pipeline.training import company_odds
from deal_pipeline.training.forecasting import Forecaster, Forecasts
from deal_pipeline.training.plan import Plan, study_plan
from deal_pipeline.warehouse.store import WHOLE, Store, Stored, Years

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
SNAPSHOT_DATES = ("period_ended_on", "published_on")
TOO_OLD = "it is older than the first model"
NOT_PUBLIC = "its snapshot was not public by then; without a published_on, it counts from 31 December"


def _stored(store: Store, asset: str) -> Years:
    """A table as the last run left it, whatever has come into raw/ since."""
    years = store.years(asset)
    listed = years[WHOLE].manifest.metadata["years"] if WHOLE in years.slots else []
    if not years.slots or not set(years) >= store.years_on_disk(asset).union(listed):
        raise PipelineError(f"{asset} is not built, or is damaged. Run: deal-pipeline run {store.home}")
    return years


def _models(store: Store, plan: Plan, year: int) -> Stored:
    """A year's stored forecasts and their models, if they answer the plan's question."""
    stored = store.stored(f"studies/{plan.name}/forecasts", year)
    if not stored or stored.manifest.metadata["question_hash"] != plan.question_hash:
        raise PipelineError(f"the stored models of {plan.name} are damaged, or of other settings or code. Run again")
    return stored


def _read(store: Store, settings: Settings, path: Path, wanted: list[str]) -> tuple[str, Merged, FileSummary]:
    """The table that the file holds, and its rows."""
    faults = []
    for name in dict.fromkeys(STUDIES[study].requires[0] for study in wanted):
        rows, summary = read_file(path, path.name, name, settings, has_outcomes=False)
        if not summary.fault:
            known = valid_rows(settings.table(name), store.years(f"valid_{name}"))
            return name, merge_rows(rows, settings.table(name), known), summary
        faults.append(f"As {name}, {summary.fault}")
    raise PipelineError("\n".join(faults))


def _unread(summary: FileSummary) -> str:
    unknown = ", ".join(header for header, use, _ in summary.columns if use != "used")
    cells = (f"{count:,} unreadable in {name}, taken as missing" for name, count in summary.bad_cells.items())
    return "; ".join([*([f"columns not used: {unknown}"] if unknown else []), *cells, *summary.notes])


def _as_snapshots(settings: Settings, companies: pd.DataFrame, market: Market) -> pd.DataFrame:
    ratios = company_ratios(companies, market.companies, users_columns(settings))
    return ranked_among(ratios, market.snapshots)


def _features(plan: Plan, settings: Settings, market: Market, rows: pd.DataFrame) -> pd.DataFrame:
    """What each row's own cells give, in the rows' order."""
    if not plan.study.is_about_companies:
        return plan.study.candidates(rows, market, plan.settings).rows
    return ranked_among(ratios_of(rows, market.companies, users_columns(settings)), market.snapshots)


def _links(column: Column, table: Table) -> bool:
    """Whether a column dates a row or links it to other tables. It then serves every model, though it is no feature."""
    is_identity = column.known is Known.EXPORT or column.name.endswith(("_name", "_ticker", "_id"))
    return not column.is_users and (is_identity or column.name in (*table.dated_by, *SNAPSHOT_DATES))


def _may_be_learned(column: Column, known: pd.DataFrame) -> bool:
    """A flag that the home's rows never fill can only make a category that no model has seen."""
    is_new_flag = column.kind is Kind.FLAG and known[column.name].isna().all()
    return column.known is not Known.RESOLUTION and not is_new_flag


def _fed_by_header(
    plan: Plan, settings: Settings, market: Market, rows: pd.DataFrame, summary: FileSummary
) -> dict[str, set[str]]:
    """The features that each of the file's headers feeds, but for those that date or link its rows."""
    table = settings.table(plan.study.requires[0])
    named = {header: names.split(", ") for header, use, names in summary.columns if use == "used"}
    given = {
        header: [table[name] for name in names if not _links(table[name], table)] for header, names in named.items()
    }
    known = getattr(market, table.name)
    probed = [column for columns in given.values() for column in columns if _may_be_learned(column, known)]
    fed = features_fed(rows, probed, partial(_features, plan, settings, market))
    return {
        header: {feature for column in columns for feature in fed.get(column.name, ())}
        for header, columns in given.items()
        if any(column.known is Known.RESOLUTION or rows[column.name].notna().any() for column in columns)
    }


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


def _for_new_deals(market: Market) -> Market:
    """The market with its deals counted as complete while they are fresh, as a new deal always comes after them."""
    if "deals" not in market.coverage:
        return market
    last = pd.Timestamp(fresh_through("deals", market.coverage["deals"][1]))
    return replace(market, counted_through=market.counted_through | {"deals": last})


def _stale_history(accounts: dict[str, ValidTable], market: Market, as_of: pd.Series) -> pd.Series:
    """For each row, a warning on each of the home's tables that ends too early to give it a history."""
    warnings = pd.Series("", as_of.index, dtype="str")
    for table in ("deals", "campaigns"):
        if table in market.coverage:
            last = accounts[table].data_end
            warning = f"the home's history ends on {last} for {table}, so counts of them are missing; "
            warnings = warnings.mask(as_of > market.counted_through[table], warnings + warning)
    return warnings


def stored_tables(store: Store, plan: Plan, assets: list[str]) -> dict[str, Years]:
    """Some tables as the last run left them, if the plan's stored models can read them."""
    tables = {asset: _stored(store, asset) for asset in assets}
    # Tables that other code stored may have other fields, so this refusal comes before they are read.
    if forecast_years := list(store.years(f"studies/{plan.name}/forecasts")):
        _models(store, plan, max(forecast_years))
    return tables


def stored_forecaster(store: Store, plan: Plan, year: int) -> Forecaster:
    """A year's models."""
    return _models(store, plan, year).read(Forecasts).forecaster


def _with_models(candidates: Candidates, years: set[int]) -> pd.DataFrame:
    """The candidates, each with a `note` or a `model_year`. A later model than its own year's has seen its future."""
    rows = candidates.rows
    model_year = rows.year.map(lambda own: max((year for year in years if year <= own), default=None))
    note = candidates.reasons
    return rows.assign(note=note.mask(note.isna() & model_year.isna(), TOO_OLD), model_year=model_year)


def _deals(plan: Plan, market: Market, rows: pd.DataFrame, years: set[int]) -> pd.DataFrame:
    """New deals as cases. One that restates a deal of the home stands in its place, or it would be its own rival."""
    restated = restated_deals(rows, market)
    candidates = plan.study.candidates(rows.assign(deal_id=restated.fillna(rows.deal_id)), market, plan.settings)
    warning = ("read as new terms for the home's deal " + restated + "; ").fillna("")
    cases = _with_models(candidates, years)
    return cases.assign(id=rows.deal_id[cases.index], warning=warning[cases.index])


def _companies_on(plan: Plan, market: Market, rows: pd.DataFrame, day: pd.Timestamp, years: set[int]) -> pd.DataFrame:
    """The companies as cases on a day, each by its last snapshot that was public by then."""
    named = pd.DataFrame({"id": rows.ticker, "name": rows.name.fillna(rows.ticker), "as_of": day, "warning": ""})
    is_public = public_on(rows) <= day
    if day > pd.Timestamp(date.today()) or not is_public.any():
        return named.drop_duplicates("id").assign(note=NOT_PUBLIC)
    if not (year := company_odds.model_year(years, day)):
        return named.drop_duplicates("id").assign(note=TOO_OLD)
    section = CrossSection(market, year, day)
    known = company_odds.standing(plan, section, section.repriced(section.latest(rows)))
    stale = company_odds.stale_history(market, day)
    cases = known.features.assign(
        note=known.notes,
        model_year=year,
        warning=f"{stale}; " if stale else "",
        event_chance=company_odds.event_chance(plan, known.events),
        events_since=company_odds.in_words(known.events),
    )
    unpublished = named[~named.id.isin(rows.ticker[is_public])].drop_duplicates("id")
    return pd.concat([cases, unpublished.assign(note=NOT_PUBLIC)])


def _cases(
    store: Store, settings: Settings, plan: Plan, rows: pd.DataFrame, years: set[int], as_of: date | None
) -> tuple[pd.DataFrame, Market]:
    """What the study makes of the rows, with each case's `note`, `warning` and `model_year`, and the home's market."""
    is_about_companies = plan.study.is_about_companies
    is_dated = is_about_companies and (as_of or rows.published_on.notna().any())
    tables = stored_tables(store, plan, company_odds.TABLE_ASSETS if is_dated else plan.study.table_assets)
    market = market_of(tables, settings, not is_about_companies)
    if is_dated:
        by_day = {pd.Timestamp(as_of): rows} if as_of else dict(iter(rows.groupby(public_on(rows))))
        cases = [_companies_on(plan, market, each, day, years) for day, each in by_day.items()]
        return pd.concat(cases, ignore_index=True), market
    market = replace(market, as_of=pd.Timestamp(as_of or date.today()))
    if is_about_companies:
        candidates = plan.study.candidates(_as_snapshots(settings, rows, market), market, plan.settings)
        found = _with_models(candidates, years).assign(warning="")
    else:
        market = _for_new_deals(market)
        found = _deals(plan, market, rows, years)
        if as_of:
            found["warning"] += "a deal is scored on its own date, whatever came between that and the as-of date; "
    found["warning"] += _stale_history(accounts_of(tables), market, found.as_of)
    return found, market


def _score(
    store: Store,
    settings: Settings,
    study: str,
    rows: pd.DataFrame,
    summary: FileSummary,
    years: set[int],
    as_of: date | None,
) -> pd.DataFrame:
    plan = study_plan(settings, study)
    cases, market = _cases(store, settings, plan, rows, years, as_of)
    cases = cases.assign(study=plan.name)
    wanted = cases[cases.note.isna()]
    left_out = cases.drop(index=wanted.index).filter(COLUMNS).drop(columns="model_year", errors="ignore")
    if wanted.empty:
        return left_out
    asked_rows = rows if plan.study.is_about_companies else rows.loc[wanted.index]
    fed = _fed_by_header(plan, settings, market, asked_rows, summary)
    scored = [
        _forecast(plan, stored_forecaster(store, plan, int(year)), each, fed)
        for year, each in wanted.groupby("model_year")
    ]
    return pd.concat([*scored, left_out]).sort_index()


def _past_day(given: str | date) -> date:
    try:
        day: date = date.fromisoformat(given) if isinstance(given, str) else pd.Timestamp(given).date()
    except ValueError as error:
        raise PipelineError(f"as_of, {given!r}, is not a date such as 2024-06-30") from error
    if day > date.today():
        raise PipelineError(f"as_of, {day}, is in the future")
    return day


def score_file(home: Path, path: Path, study: str | None, as_of: str | date | None = None) -> pd.DataFrame:
    """One row for each row of the file and each study that asks about it. Companies are brought up to `as_of`."""
    day = _past_day(as_of) if as_of else None
    if study not in (None, *STUDIES):
        raise PipelineError(f"there is no study named {study!r}. Choose from: {', '.join(STUDIES)}")
    store = Store(home)
    settings = load_settings(home)
    wanted = [study] if study else list(STUDIES)
    table, merged, summary = _read(store, settings, path, wanted)
    rows = merged.kept.reset_index(drop=True)
    rejected = pd.concat([merged.rejected, merged.merged.assign(reason="it repeats another row's id")])
    asking = [name for name in wanted if STUDIES[name].requires[0] == table]
    built = {name: years for name in asking if (years := store.years_on_disk(f"studies/{name}/forecasts"))}
    if not built:
        raise PipelineError(f"the home has no model for these {table}. Run: deal-pipeline run {home}")
    scored = pd.concat([_score(store, settings, name, rows, summary, years, day) for name, years in built.items()])
    unasked = rows.rename(columns={"deal_id": "id", "target_name": "name"} if table == "deals" else {"ticker": "id"})
    unasked = unasked.loc[~unasked.id.isin(scored.id), ["id", "name"]].assign(
        note="no study with a model asks about it"
    )
    unread = pd.DataFrame({"note": "row " + rejected.row_number.astype("str") + ": " + rejected.reason})
    results = pd.concat([scored, unasked, unread], ignore_index=True).reindex(columns=COLUMNS)
    warning = (results.warning.astype("str").fillna("") + _unread(summary)).str.removesuffix("; ")
    return results.astype({"model_year": "Int64"}).assign(
        is_simulated=is_simulated(home), warning=warning.mask(warning == "")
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
