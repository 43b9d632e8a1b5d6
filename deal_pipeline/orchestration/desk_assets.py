"""The assets of the user's own desk: the positions, the book, and what has changed. No model reads them."""

from datetime import UTC, datetime

import dagster as dg
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.ingest import positions as reading
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import OPTIONAL_INPUTS, all_years, declared, if_built, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole
from deal_pipeline.orchestration.sources import SETTINGS_FILE, files_of
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.positions import POSITIONS
from deal_pipeline.trading import book as booking
from deal_pipeline.trading import changes as comparing
from deal_pipeline.warehouse.encoding import ROWS
from deal_pipeline.warehouse.store import WHOLE, Stored, Years

DESK = "desk"
BOOK = f"{DESK}/book"
CHANGES = f"{DESK}/changes"
SHEET = "completion/deal_sheet"
ODDS = "completion/odds"
# Prices and sentiment have millions of rows, and reach the changes through the odds.
TABLES_OF_CHANGES = ("valid_deals", "valid_campaigns", "valid_events", "headline_events")


def _if_up_to_date(home: Home, asset: str, held: Years, frame: str = ROWS) -> pd.DataFrame:
    """An optional input's frame. One from earlier files would pass for today's, so it is then empty."""
    is_usable = home.ledger.is_up_to_date(asset) and not held[WHOLE].is_empty
    return held[WHOLE].frame(frame) if is_usable else pd.DataFrame()


def desk_assets() -> list[dg.AssetsDefinition]:
    @dg.asset(
        **declared(
            "raw_positions", "raw", [reading], ["positions", "files.positions"], metadata=columns.of_table(POSITIONS)
        ),
        deps=[files_of(POSITIONS.name), SETTINGS_FILE],
    )
    def raw_positions(context: Context, home: dg.ResourceParam[Home]) -> Events:
        """One typed row for each row of the files in raw/positions/."""
        folder = home.path / "raw" / POSITIONS.name
        yield from as_a_whole(
            context, home, lambda: reading.read_positions(folder, home.files(POSITIONS.name), home.settings)
        )

    @dg.asset(
        **declared(BOOK, DESK, [booking, loading], metadata={OPTIONAL_INPUTS: [SHEET]}),
        ins={"positions": whole("raw_positions"), "sheet": if_built(SHEET)}
        | {table: all_years(table) for table in ("valid_deals", "valid_companies")},
    )
    def book(
        context: Context, home: dg.ResourceParam[Home], positions: Stored, sheet: Years, **tables: Years
    ) -> Events:
        """One row per position or watched name: its gain on completion, its loss on a break, and its expected gain."""

        def make() -> booking.Book:
            market = home.market(tables)
            return booking.book_of(positions.read(reading.Positions), _if_up_to_date(home, SHEET, sheet), market)

        yield from as_a_whole(context, home, make)

    settings = ["alerts.move_points", "is_simulated", "is_in_the_past", "stale_tables"]

    @dg.asset(
        **declared(CHANGES, DESK, [comparing, loading], settings, metadata={OPTIONAL_INPUTS: [SHEET, ODDS]}),
        ins={"book": whole(BOOK), "sheet": if_built(SHEET), "odds": if_built(ODDS)}
        | {table: all_years(table) for table in (*(f"valid_{name}" for name in TABLES), "headline_events")},
    )
    def changes(
        context: Context, home: dg.ResourceParam[Home], book: Stored, sheet: Years, odds: Years, **tables: Years
    ) -> Events:
        """One row per change since the last live run, with the alerts on held and watched names."""

        def make() -> comparing.Changes:
            accounts = loading.accounts_of(tables)
            stale = {name: each.coverage for name, each in accounts.items() if each.is_stale(home.as_of)}
            is_backdated = home.as_of < home.today and any(each.hides_later_facts for each in accounts.values())
            run = comparing.Run(
                at=datetime.now(UTC),
                market=home.market({name: tables[name] for name in TABLES_OF_CHANGES}),
                sheet=_if_up_to_date(home, SHEET, sheet),
                steps=_if_up_to_date(home, ODDS, odds, "steps"),
                stale={name: str(span[1]) for name, span in stale.items() if span},
                watched=book.frame("names"),
                is_simulated=home.is_simulated,
                backdated_to=home.as_of if is_backdated else None,
            )
            # An upgrade must not lose the last run, so what other code stored is read too.
            stored = home.ledger.stored(CHANGES)
            before = stored.read(comparing.Changes) if stored else None
            alert_move = home.settings.alerts.move_points / 100
            return comparing.changes_of(run, before, alert_move, home.settings.alert_webhook is not None)

        yield from as_a_whole(context, home, make)

    return [raw_positions, book, changes]
