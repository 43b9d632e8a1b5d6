"""What a changed term or an added event does to a pending deal's odds, spread and expected return."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.revisions import REVISION_TYPES, terms_of
from deal_pipeline.last_run import stored_tables
from deal_pipeline.loading import accounts_of, market_of
from deal_pipeline.schema.news import USER
from deal_pipeline.settings import Arbitrage, load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.studies.kinds import TRADING_ASSETS
from deal_pipeline.trading.deal_sheet import OFFER_COLUMNS, REVISED_SINCE, figures_of
from deal_pipeline.trading.event_signals import EVENT_KINDS
from deal_pipeline.trading.hazards import DealModel, Hazards
from deal_pipeline.trading.odds import odds_on, open_deals
from deal_pipeline.trading.today import latest_terms, today_of
from deal_pipeline.training.plan import study_plan
from deal_pipeline.warehouse.store import WHOLE, Store, Stored
from deal_pipeline.what_if.answer import Answer, Changes, Figure, read_changes, shown, with_row

STUDY = "completion"
CHANCES = {
    "completion_probability": "completion",
    "failure_probability": "failure",
    "outbid_probability": "being outbid",
    "break_probability": "a break",
}
FIGURES = {
    "offer_usd": ("Offer", "${:,.2f}"),
    "price_usd": ("Price", "${:,.2f}"),
    "spread_pct": ("Spread", "{:.2f}%"),
    "expected_return_pct": ("Expected return", "{:.2f}%"),
    "expected_close_on": ("Expected close", "{:%Y-%m-%d}"),
}


@dataclass(frozen=True)
class Deal:
    """One pending deal today."""

    # Its one row of `open_deals`.
    row: pd.DataFrame
    market: Market
    models: dict[int, DealModel]
    conflicts: pd.DataFrame
    settings: Arbitrage

    def figures(self, changes: Changes, events: Sequence[str] = ()) -> pd.Series:
        """Its odds and prices, as on the deal sheet, with these changes and events."""
        market = self._supposing(changes, events)
        today = pd.Series(today_of(market), self.row.index, dtype="datetime64[us]")
        odds, _ = odds_on(self.row, today, market, self.models, self.settings)
        if odds.empty:
            raise PipelineError("the deal has no odds, as no model has enough history for its year")
        odds = odds.set_axis(self.row.index)
        pending = latest_terms(market.deals.loc[self.row.index], market)
        priced = figures_of(pending, odds, self.conflicts, market, self.settings)
        return priced.join(odds.drop(columns=priced.columns, errors="ignore")).iloc[0]

    def _supposing(self, changes: Changes, events: Sequence[str]) -> Market:
        """The market with each change as a revision that no close has followed, and each event as of today."""
        market = self.market
        own = self.row.iloc[0]
        today = today_of(market)
        terms = {column.name: value for column, value in changes.items()}
        known_on = max(today + pd.Timedelta(days=1), market.revisions.known_on.max())
        cells = [(own.deal_id, name, value, known_on, "what-if") for name, value in terms.items()]
        supposed = pd.DataFrame(cells, columns=list(REVISION_TYPES), dtype=object).astype(REVISION_TYPES)
        all_events = market.events
        for kind in events:
            target = {"ticker": own.target_ticker, "name": own.target_name, "company_id": own.target_id}
            all_events = with_row(all_events, target | {"occurred_on": today, "kind": kind, "source": USER})
        revisions = pd.concat([market.revisions, supposed], ignore_index=True)
        return replace(market, revisions=revisions, events=all_events)


def _stored(store: Store, asset: str) -> Stored:
    stored = store.stored(f"studies/{STUDY}/{asset}")
    if not stored or stored.is_empty:
        raise PipelineError(f"{STUDY}/{asset} is not built, or is damaged. Run: deal-pipeline run {store.home}")
    return stored


def _deal(store: Store, deal_id: str) -> Deal:
    settings = load_settings(store.home)
    plan = study_plan(settings, STUDY)
    tables = stored_tables(store, plan, TRADING_ASSETS)
    market = market_of(tables, settings, ends_with=plan.study.kind.market_ends_with)
    examples = store.years(f"studies/{STUDY}/examples").frame()
    is_backdated = accounts_of(tables)["deals"].hides_later_facts
    deals = open_deals(examples, _stored(store, "screen").frame(), market, is_backdated)
    if deal_id not in set(deals.deal_id):
        why = _stored(store, "odds").frame().set_index("id").note[deal_id]
        raise PipelineError(f"deal {deal_id} has no odds: {why}")
    models = {year: each.model for year, each in store.years(f"studies/{STUDY}/hazards").read(Hazards).items()}
    conflicts = tables["valid_deals"][WHOLE].frame("conflicts")
    return Deal(deals[deals.deal_id == deal_id], market, models, conflicts, settings.arbitrage)


def _notes(deal: Deal, changes: Changes, events: Sequence[str], before: pd.Series, after: pd.Series) -> list[str]:
    def is_idle(figures: pd.Series) -> bool:
        return bool(figures[[*CHANCES, *FIGURES]].equals(before[[*CHANCES, *FIGURES]]))

    idle = [column.name for column, value in changes.items() if is_idle(deal.figures({column: value}))]
    idle += [kind for kind in events if is_idle(deal.figures({}, [kind]))]
    # A supposed offer has a note of its own below, and no date.
    supposed_on = REVISED_SINCE.format(after.revised_on) if changes and pd.notna(after.revised_on) else None
    parts = pd.Series([before.price_note, after.price_note], dtype="str").dropna().str.split("; ").explode()
    notes = [note for note in parts.unique() if note != supposed_on]
    if idle:
        notes.append(f"no figure moves with {', '.join(idle)}")
    if changes:
        notes.append("the first forecast stays as it was made, on the announced terms")
    if any(column.name in OFFER_COLUMNS for column in changes):
        notes.append(
            "the price stays at its last close, so a new offer moves the spread and the return, and not the odds. "
            "The event raised-bid supposes the news of it"
        )
    if not set(EVENT_KINDS).issuperset(events):
        notes.append(f"the kinds of event that move a deal's odds are {', '.join(sorted(EVENT_KINDS))}")
    return notes


def deal_answer(home: Path, deal_id: str, texts: Sequence[str], events: Sequence[str]) -> Answer | None:
    """The answer for a pending deal, or None if the home's deal sheet does not have it."""
    store = Store(home)
    stored = store.stored(f"studies/{STUDY}/deal_sheet")
    if not stored or stored.is_empty or deal_id not in (sheet := stored.frame().set_index("deal_id")).index:
        return None
    deal = _deal(store, deal_id)
    table = deal.market.schemas["deals"]
    settable = [table[name] for name in terms_of(table) if name != "first_offer_price_usd"]
    changes = read_changes(texts, [column for column in settable if not column.is_users])
    before = deal.figures({})
    after = deal.figures(changes, events)
    own = latest_terms(deal.row, deal.market).iloc[0]
    supposed = [
        f"{column.name} from {shown(column, own[column.name])} to {shown(column, value)}"
        for column, value in changes.items()
    ]
    notes = _notes(deal, changes, events, before, after)
    if pd.notna(note := sheet.note[deal_id]):
        notes.insert(0, note)
    return Answer(
        subject=f"{own.target_name} (deal {deal_id}){' (simulated)' * is_simulated(home)}",
        as_of=today_of(deal.market),
        supposed=supposed + [f"a new event: {kind}" for kind in events],
        odds=pd.DataFrame(
            [(outcome, before[name], after[name]) for name, outcome in CHANCES.items()],
            columns=["outcome", "before", "after"],
        ),
        levers=pd.DataFrame(columns=["outcome", "change", "probability"]),
        notes=notes,
        figures=[Figure(label, form, before[name], after[name]) for name, (label, form) in FIGURES.items()],
    )
