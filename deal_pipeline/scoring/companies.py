"""New snapshots of companies as the cases of a study."""

from dataclasses import replace
from datetime import date

import pandas as pd

from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import ranked_among
from deal_pipeline.features.ratios import company_ratios, public_on, ratios_of
from deal_pipeline.last_run import stored_tables
from deal_pipeline.loading import accounts_of, market_of, users_columns
from deal_pipeline.scoring.cases import TOO_OLD, Cases, Request, stale_history, with_models
from deal_pipeline.training import company_odds
from deal_pipeline.training.plan import Plan

NOT_PUBLIC = "its snapshot was not public by then; without a published_on, it counts from 31 December"
YEAR_ENDS_ONLY = "the study forecasts from year-ends alone, so it takes no as-of date and no published_on"


def _companies_on(plan: Plan, market: Market, rows: pd.DataFrame, day: pd.Timestamp, years: set[int]) -> pd.DataFrame:
    """The companies as cases on a day, each by its last snapshot that was public by then."""
    named = pd.DataFrame({"id": rows.ticker, "name": rows.name.fillna(rows.ticker), "as_of": day, "warning": ""})
    if plan.name not in company_odds.EVENT_CHANCES:
        return named.drop_duplicates("id").assign(note=YEAR_ENDS_ONLY)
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


def _on_their_days(request: Request) -> tuple[pd.DataFrame, Market]:
    """The companies as cases on the as-of date or, without one, on the day that each snapshot was published."""
    rows = request.rows
    market = market_of(stored_tables(request.store, request.plan, company_odds.TABLE_ASSETS), request.settings)
    by_day = {request.day: rows} if request.as_of else dict(iter(rows.groupby(public_on(rows))))
    cases = [_companies_on(request.plan, market, each, day, request.years) for day, each in by_day.items()]
    return pd.concat(cases, ignore_index=True), market


def _at_year_ends(request: Request) -> tuple[pd.DataFrame, Market]:
    """Each snapshot as a case at the end of its year."""
    plan = request.plan
    tables = stored_tables(request.store, plan, plan.study.table_assets)
    market = replace(market_of(tables, request.settings), as_of=request.day)
    ratios = company_ratios(request.rows, market.companies, users_columns(request.settings))
    candidates = plan.study.candidates(ranked_among(ratios, market.snapshots), market, plan.settings)
    cases = with_models(candidates, request.years)
    return cases.assign(warning=stale_history(accounts_of(tables), market, cases.as_of)), market


def company_cases(request: Request) -> Cases:
    """The companies as cases on a day, if the request or the file gives one, and else at their year-ends."""
    is_dated = request.as_of or request.rows.published_on.notna().any()
    cases, market = _on_their_days(request) if is_dated else _at_year_ends(request)

    def features_of(companies: pd.DataFrame) -> pd.DataFrame:
        ratios = ratios_of(companies, market.companies, users_columns(request.settings))
        return ranked_among(ratios, market.snapshots)

    return Cases(cases, market, request.rows, features_of)
