"""A company's chance in the 12 months from any day: the last year-end's model, on what is known by that day."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import pandas as pd
from scipy.special import expit

from deal_pipeline.errors import NoResult
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.departures import departures
from deal_pipeline.features.market import Market
from deal_pipeline.studies.kinds import PRICE_AND_EVENT_ASSETS, YEARLY_ASSETS
from deal_pipeline.studies.study import Candidates
from deal_pipeline.training.forecasting import Forecaster
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.scores import log_odds
from deal_pipeline.warehouse.files import digest

CAMPAIGN = "campaign"
BID = "bid"
# An event after the model's year-end opens another road to the outcome, with this chance, once for each kind.
# These are the US market's in 2018 and 2019, rounded down, as `benchmarks/company_odds.py --events` fits them.
EVENT_CHANCES = {
    "activism": {CAMPAIGN: 0.08},
    "takeover": {CAMPAIGN: 0.01, "proxy-contest": 0.07},
}
HISTORY_TABLES = ("deals", "campaigns")
TABLE_ASSETS = [*YEARLY_ASSETS, *PRICE_AND_EVENT_ASSETS]


@dataclass(frozen=True)
class CompanyOdds:
    rows: pd.DataFrame
    # For each `as_of`, the `key` of all that its rows rest on.
    keys: pd.DataFrame


@dataclass(frozen=True)
class Standing:
    """Some companies on one day. Each frame is indexed alike."""

    # As a study's candidates have them.
    features: pd.DataFrame
    # One flag for each kind of event: whether there has been one since the year-end.
    events: pd.DataFrame
    # Why a company is not asked about, or NaN.
    notes: pd.Series


def model_year(years: Collection[int], day: pd.Timestamp) -> int | None:
    """The latest of the years that had ended by a day."""
    return max((year for year in years if pd.Timestamp(year, 12, 31) <= day), default=None)


def stale_history(market: Market, day: pd.Timestamp) -> str | None:
    """A warning that names the tables whose events may be missing on a day."""
    ends = {table: market.coverage[table][1] for table in HISTORY_TABLES if table in market.coverage}
    stale = [table for table, end in ends.items() if day > market.counted_through.get(table, end)]
    return "; ".join(f"{table} after {ends[table]:%Y-%m-%d} are not known" for table in stale) or None


def _events_since(plan: Plan, section: CrossSection, companies: pd.DataFrame, features: pd.DataFrame) -> pd.DataFrame:
    year_end = plan.study.cutoff(section.year)
    years_since = pd.DataFrame({CAMPAIGN: features.years_since_campaign, BID: features.years_since_bid})
    from_tables = (365.25 * years_since).round() < (section.day - year_end).days
    other_kinds = [kind for kind in EVENT_CHANCES[plan.name] if kind not in from_tables]
    return from_tables.join(section.last_events(companies, other_kinds, year_end).notna())


def candidates_on(plan: Plan, section: CrossSection, companies: pd.DataFrame, market: Market) -> Candidates:
    """Some of the section's `repriced` rows as the study sees them on its day, with a market's history."""
    # Where a table has stopped, what it last knew says more than a gap does, and `stale_history` tells of it.
    counted_through = dict.fromkeys(HISTORY_TABLES, section.day)
    market = replace(market, as_of=section.day, counted_through=counted_through)
    candidates = plan.study.candidates(section.snapshots(companies), market, plan.settings)
    return replace(candidates, rows=candidates.rows.assign(year=section.year))


def standing(plan: Plan, section: CrossSection, companies: pd.DataFrame) -> Standing:
    """What is known of some of the section's `repriced` rows on its day."""
    candidates = candidates_on(plan, section, companies, section.market)
    features = candidates.rows
    events = _events_since(plan, section, companies, features)
    # The study leaves out a company that is under a campaign or a bid. One that came under it since stays.
    busy = candidates.reasons.mask(events[plan.study.own_event])
    return Standing(features, events, departures(companies, section).fillna(busy))


def event_chance(plan: Plan, events: pd.DataFrame) -> pd.Series:
    """The chance that each company's events lead to the outcome, apart from what the model sees."""
    each = pd.Series(EVENT_CHANCES[plan.name])
    return 1 - (1 - events[each.index] * each).prod(axis=1)


def either(chance: pd.Series, other: pd.Series | float) -> pd.Series:
    """The chance that at least one of two independent things happens."""
    return chance + (1 - chance) * other


def in_words(events: pd.DataFrame) -> pd.Series:
    """The kinds of event that each company has had, or NaN."""
    flagged = events.stack()
    kinds = flagged[flagged].reset_index(level=1).iloc[:, 0]
    return kinds.groupby(level=0).agg(", ".join).reindex(events.index).astype("str")


def chances(plan: Plan, forecaster: Forecaster, features: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """Each company's chance of the study's event in the next 12 months."""
    from_model = expit(forecaster.blend.log_odds(log_odds(forecaster.members, features)))
    return either(pd.Series(from_model, features.index), event_chance(plan, events))


def odds_on(plan: Plan, forecaster: Forecaster, section: CrossSection) -> pd.DataFrame:
    """One row for each company that is asked about on the section's day."""
    companies = section.companies
    known = standing(plan, section, companies)
    is_asked = known.notes.isna()
    if not is_asked.any():
        return pd.DataFrame()
    features = known.features[is_asked]
    events = known.events[is_asked]
    probability = chances(plan, forecaster, features, events)
    rows = features[["id", "name", "as_of"]].assign(
        probability=probability,
        rank=probability.rank(method="min", ascending=False).astype(int),
        base_rate=forecaster.base_rate,
        model_year=section.year,
        snapshot_on=companies.published_on,
        return_since_pct=companies.return_since_pct,
        events_since=in_words(events),
        warning=stale_history(section.market, section.day),
    )
    rows.insert(0, "study", plan.name)
    return rows.astype({"warning": "str", "as_of": "datetime64[us]"})


def days_asked(first_year: int, today: pd.Timestamp) -> pd.DatetimeIndex:
    """Each quarter's end from the end of a year on, and today."""
    return pd.date_range(f"{first_year}-12-31", today, freq="QE", unit="us").union([today])


def _key(market: Market, day: pd.Timestamp, files_hash: str) -> str:
    """A hash of all that a day's odds rest on."""
    spans = {table: (first, min(last, day)) for table, (first, last) in market.coverage.items() if first <= day}
    missing = {table: [year for year in years if year <= day.year] for table, years in market.missing_years.items()}
    return digest(str(day), files_hash, str(spans), missing, stale_history(market, day))


def company_odds(
    plan: Plan,
    market: Market,
    years: list[int],
    forecaster: Callable[[int], Forecaster],
    files_hash: Callable[[pd.Timestamp], str],
    previous: CompanyOdds | None = None,
) -> CompanyOdds:
    """The odds from each quarter's end and from the market's last day, by the models of some `years`.

    `files_hash` gives a hash of the models and the tables' rows up to a day. Days of the `previous` result are
    reused while it stays the same.
    """
    keys = {day: _key(market, day, files_hash(day)) for day in days_asked(min(years), market.as_of)}
    parts = []
    for day, key in keys.items():
        if previous and key in set(previous.keys.key):
            parts.append(previous.rows[previous.rows.as_of == day])
        elif year := model_year(years, day):
            parts.append(odds_on(plan, forecaster(year), CrossSection(market, year, day)))
    if not (parts := [part for part in parts if len(part)]):
        raise NoResult("no company is asked about on any day")
    rows = pd.concat(parts, ignore_index=True)
    return CompanyOdds(rows, pd.DataFrame({"as_of": list(keys), "key": list(keys.values())}))
