"""What a changed figure or an added event does to a company's chance of a campaign and of a bid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from deal_pipeline.features.companies import summaries
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.ratios import safe_divide, share_class_groups
from deal_pipeline.last_run import stored_forecaster, stored_tables
from deal_pipeline.loading import market_of
from deal_pipeline.schema import Column, Kind, Known, Table
from deal_pipeline.settings import load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.training import company_odds as odds
from deal_pipeline.training.forecasting import Forecaster
from deal_pipeline.training.plan import Plan, study_plan
from deal_pipeline.warehouse.store import Store
from deal_pipeline.what_if.answer import Answer, Changes, Value, read_changes, shown, with_row

# What a board can change. An amount is compared with those of other companies as a share of the column beside it.
CHANGEABLE = {
    "has_dual_class": None,
    "has_classified_board": None,
    "has_poison_pill": None,
    "board_size": None,
    "insider_pct": None,
    "free_float_pct": None,
    "payout_ratio_pct": None,
    "dividends_musd": "market_cap_musd",
    "net_debt_musd": "market_cap_musd",
    "capex_musd": "revenue_musd",
    "free_cash_flow_musd": "revenue_musd",
    "operating_margin_pct": None,
    "ebitda_margin_pct": None,
    "roic_pct": None,
    "cash_conversion_days": None,
    "sales_growth_pct": None,
    "employee_growth_pct": None,
}
KINDS = {odds.CAMPAIGN, odds.BID}.union(*odds.EVENT_CHANCES.values())
QUARTILES = [0.25, 0.75]
LEVERS_SHOWN = 5
# A change that moves the chance by less than this is not worth a line.
NEGLIGIBLE = 0.00005


@dataclass(frozen=True)
class Company:
    """One company today, as one study's model sees it."""

    plan: Plan
    forecaster: Forecaster
    section: CrossSection
    # Its one row of `companies`.
    row: pd.DataFrame
    known: odds.Standing

    def chances(self, variants: list[Changes], events: Sequence[str] = ()) -> pd.Series:
        """Its chance with each set of changes. Its peers stay as they are."""
        repeated = [0] * len(variants)
        rows = self.row.iloc[repeated].reset_index(drop=True)
        for place, changes in enumerate(variants):
            for column, value in changes.items():
                rows.loc[place, column.name] = value
        snapshots = self.section.snapshots(rows)
        changed = snapshots.join(summaries(snapshots))
        features = self._history_with(events).iloc[repeated].reset_index(drop=True)
        shared = features.columns.intersection(list(self.plan.catalogue)).intersection(changed.columns)
        features[shared] = changed[shared].astype(features.dtypes[shared])
        flags = self.known.events.iloc[repeated].reset_index(drop=True).assign(**dict.fromkeys(events, True))
        return odds.chances(self.plan, self.forecaster, features, flags)

    def _history_with(self, events: Sequence[str]) -> pd.DataFrame:
        """Its features, with a campaign or a bid of today in its history if the events have one."""
        if not events:
            return self.known.features
        market = self.section.market
        own = self.row.iloc[0]
        if odds.CAMPAIGN in events:
            campaign = {"ticker": own.ticker, "name": own["name"], "started_on": self.section.day}
            market = replace(market, campaigns=with_row(market.campaigns, campaign))
        if odds.BID in events:
            bid = {"target_ticker": own.ticker, "target_name": own["name"], "announced_on": self.section.day}
            market = replace(market, deals=with_row(market.deals, bid | {"kind": "takeover", "status": "pending"}))
        return odds.candidates_on(self.plan, self.section, self.row, market).rows

    def each_alone(self, changes: Sequence[tuple[Column, Value]]) -> tuple[float, list[float]]:
        """Its chance as it is, and with each change alone."""
        before, *after = self.chances([{}] + [{column: value} for column, value in changes])
        return before, after

    def in_words(self, column: Column, value: Value) -> str:
        return f"{column.name} from {shown(column, self.row[column.name].iloc[0])} to {shown(column, value)}"


def _other_values(column: Column, company: Company) -> list[float]:
    """A flag's other value, or the quartiles of a figure in the company's sector."""
    own = company.row.iloc[0]
    if pd.isna(own[column.name]):
        return []
    if column.kind is Kind.FLAG:
        return [1 - own[column.name]]
    peers = company.section.companies
    peers = peers[peers.sector == own.sector] if pd.notna(own.sector) else peers
    if scale := CHANGEABLE[column.name]:
        return list(safe_divide(peers[column.name], peers[scale]).quantile(QUARTILES).mul(own[scale]).dropna())
    return list(peers[column.name].quantile(QUARTILES).dropna())


def _levers(company: Company, table: Table) -> pd.DataFrame:
    """The changeable inputs that move the chance most, each at the value that moves it more."""
    tried = [(table[name], value) for name in CHANGEABLE for value in _other_values(table[name], company)]
    before, after = company.each_alone(tried)
    levers = pd.DataFrame(
        {
            "column": [column.name for column, _ in tried],
            "change": [company.in_words(column, value) for column, value in tried],
            "probability": pd.Series(after, dtype=float),
        }
    )
    size = (levers.probability - before).abs()
    strongest = size[size >= NEGLIGIBLE].sort_values(ascending=False, kind="stable")
    return levers.loc[strongest.index].drop_duplicates("column").head(LEVERS_SHOWN)


def _idle(company: Company, changes: Changes, events: Sequence[str]) -> list[str]:
    """The changes and events that leave the chance as it is, each taken alone."""
    before, after = company.each_alone(list(changes.items()))
    idle = [column.name for column, chance in zip(changes, after, strict=True) if abs(chance - before) < 1e-9]
    return idle + [kind for kind in events if abs(company.chances([{}], [kind])[0] - before) < 1e-9]


def _row_of(ticker: str, section: CrossSection) -> pd.DataFrame:
    """The row of the company with this ticker, for any of its share classes. It is empty if there is none."""
    companies = section.market.companies
    classes = section.latest(companies[(companies.year >= section.year) & (companies.ticker.str.upper() == ticker)])
    return section.companies[share_class_groups(section.companies).isin(share_class_groups(classes))]


def _companies(home: Path, ticker: str) -> list[Company]:
    """The company for each study that has a model, and that knows it."""
    store = Store(home)
    settings = load_settings(home)
    plans = [study_plan(settings, name) for name in odds.EVENT_CHANCES]
    built = [(plan, years) for plan in plans if (years := store.years_on_disk(f"studies/{plan.name}/forecasts"))]
    if not built:
        return []
    market = market_of(stored_tables(store, built[0][0], odds.TABLE_ASSETS), settings)
    sections = {year: CrossSection(market, year, market.as_of) for year in {max(years) for _, years in built}}
    companies = []
    for plan, years in built:
        section = sections[max(years)]
        if len(row := _row_of(ticker.upper(), section)):
            forecaster = stored_forecaster(store, plan, section.year)
            companies.append(Company(plan, forecaster, section, row, odds.standing(plan, section, row)))
    return companies


def _is_settable(column: Column) -> bool:
    return column.known is Known.SNAPSHOT and column.kind in (Kind.NUMBER, Kind.FLAG)


def company_answer(home: Path, ticker: str, texts: Sequence[str], events: Sequence[str]) -> Answer | None:
    """The answer for a company, or None if the home's newest snapshots do not have it."""
    if not (companies := _companies(home, ticker)):
        return None
    first = companies[0]
    table = first.section.market.schemas["companies"]
    changes = read_changes(texts, list(filter(_is_settable, table.columns)))
    rows = []
    levers = []
    notes = []
    for company in companies:
        event = company.plan.study.event
        if pd.notna(reason := company.known.notes.iloc[0]):
            notes.append(f"there is no chance of {event} to give: {reason}")
            continue
        outcome = f"{event} in 12 months"
        rows.append((outcome, company.chances([{}])[0], company.chances([changes], events)[0]))
        levers.append(_levers(company, table).assign(outcome=outcome))
        if idle := _idle(company, changes, events):
            notes.append(f"the chance of {event} does not move with {', '.join(idle)}")
    if changes:
        notes.append("ratios that the pipeline works out follow a change; those that your files state do not")
    if not KINDS.issuperset(events):
        notes.append(f"the kinds of event that move a company's odds are {', '.join(sorted(KINDS))}")
    if stale := odds.stale_history(first.section.market, first.section.day):
        notes.append(stale)
    own = first.row.iloc[0]
    return Answer(
        subject=f"{first.known.features.name.iloc[0]} ({own.ticker}){' (simulated)' * is_simulated(home)}",
        as_of=first.section.day,
        supposed=[first.in_words(*change) for change in changes.items()] + [f"a new event: {kind}" for kind in events],
        odds=pd.DataFrame(rows, columns=["outcome", "before", "after"]),
        levers=pd.concat([pd.DataFrame(columns=["outcome", "column", "change", "probability"]), *levers]),
        notes=notes,
    )
