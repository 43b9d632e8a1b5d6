"""The warehouse as Dagster's IO manager."""

from typing import Any

import dagster as dg
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import REACH
from deal_pipeline.orchestration.refusals import as_failure, refusal
from deal_pipeline.warehouse.ledger import Reach
from deal_pipeline.warehouse.store import WHOLE, Draft, Slot, Stored, Years


class Warehouse(dg.IOManager):
    """Loads what the annotation asks for: a lazy `Years` or `Stored` for a stage, and else a DataFrame."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def handle_output(self, context: dg.OutputContext, obj: list[Draft]) -> None:
        asset = context.asset_key.to_user_string()
        ledger = self._home.ledger
        with as_failure():
            for draft in obj:
                ledger.commit(asset, draft)
        for warning in ledger.store.warnings_of_open_files(ledger.nodes[asset].folder):
            context.log.warning(warning)

    def load_input(self, context: dg.InputContext) -> Any:
        asset = context.asset_key.to_user_string()
        ledger = self._home.ledger
        wanted = context.dagster_type.typing_type
        # A stage's inputs are judged together, before it runs, so that one message names all that is missing.
        if wanted is Years:
            reach = Reach[(context.definition_metadata or {})[REACH]]
            asked = [] if reach is Reach.ALL_YEARS else [int(year) for year in context.asset_partition_keys]
            return self._years(asset, reach.of(ledger.slots(asset), asked))
        if wanted is Stored and (stored := ledger.stored(asset)):
            return stored
        with as_failure():
            return self._frame(asset, context)

    def _years(self, asset: str, slots: list[Slot]) -> Years:
        ledger = self._home.ledger
        return ledger.store.years(ledger.nodes[asset].folder, slots)

    def _frame(self, asset: str, context: dg.InputContext) -> pd.DataFrame:
        """The rows of the years that Dagster asks for, or of all years if it names none."""
        slots = self._home.ledger.slots(asset)
        if self._home.ledger.nodes[asset].is_yearly and context.has_asset_partitions:
            asked = {WHOLE, *map(int, context.asset_partition_keys)}
            slots = [slot for slot in slots if slot in asked]
        if outdated := self._home.ledger.outdated(asset, slots):
            raise PipelineError(refusal(self._home.path, f"Loading {asset}", outdated))
        years = self._years(asset, slots)
        if any(stored.manifest.rows is None and not stored.is_empty for stored in years.slots.values()):
            raise PipelineError(f"{asset} holds no table")
        return years.frame()


@dg.io_manager(required_resource_keys={"home"}, description="Stores each asset's years under the home's warehouse/.")
def warehouse(context: dg.InitResourceContext) -> Warehouse:
    return Warehouse(context.resources.home)
