"""Asks Dagster for runs: those of the command line, and those that a backfill's years rest on."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from uuid import uuid4

import dagster as dg

from deal_pipeline.errors import TRACEBACK_HINT, PipelineError
from deal_pipeline.orchestration.causes import causes, tracebacks
from deal_pipeline.orchestration.home import Home, years_with_data
from deal_pipeline.orchestration.instance import history_kept_open
from deal_pipeline.orchestration.lineage import REFRESH, SITE, key_of
from deal_pipeline.orchestration.liveness import alive
from deal_pipeline.orchestration.refusals import in_words
from deal_pipeline.orchestration.tags import COMMAND_LINE, REQUESTED_BY, year_tags
from deal_pipeline.warehouse.ledger import Ledger, Node, Place
from deal_pipeline.warehouse.store import WHOLE

# Each year of a run costs two events an asset, so a run skips the first years if they need nothing. Up to this many are
# not skipped, so that a study that starts a year or two after its tables leaves no gap in the UI.
MAX_SPARE_YEARS = 2


@dataclass
class Requester:
    """Starts runs of one job, each in this process and each with its own page in the UI."""

    home: Path
    as_of: date
    instance: dg.DagsterInstance
    nodes: dict[str, Node]
    # Gives a job as it is now. Its partitions start where the data does, which reading the files can change.
    job_now: Callable[[str], dg.JobDefinition]
    job: str
    # The command line, or a run's id.
    requested_by: str
    # Told of each run as it starts: its title, and how many assets it has.
    announce: Callable[[str, int], None]

    def request(self, assets: Collection[str], years: range = range(0), title: str = "") -> None:
        """Runs these assets for these years, and raises the causes if that fails."""
        run_id = str(uuid4())
        config = {
            "resources": {"home": {"config": {"as_of": str(self.as_of)}}},
            # The UI shows a run's events, so the terminal is spared them.
            "loggers": {"console": {"config": {"log_level": "CRITICAL"}}},
        }
        self.announce(f"{title} {in_words(years)}".strip(), len(assets))
        with alive(self.home, run_id), history_kept_open(self.home):
            result = self.job_now(self.job).execute_in_process(
                config,
                self.instance,
                raise_on_error=False,
                asset_selection=[key_of(asset) for asset in assets],
                run_id=run_id,
                tags={REQUESTED_BY: self.requested_by, **year_tags(years)},
            )
        if not result.success:
            events = list(result.all_events)
            unforeseen = tracebacks(events)
            hint = [TRACEBACK_HINT] if unforeseen and self.requested_by == COMMAND_LINE else []
            error = PipelineError("\n".join(causes(events) + hint))
            error.add_note("\n".join(unforeseen))
            raise error

    def ledger(self) -> Ledger:
        """The ledger as the runs so far have left it."""
        return Home(self.home, self.nodes, self.as_of).ledger

    def read_files(self) -> None:
        """Requests the raw tables whose files or settings have changed. They say which years there are."""
        ledger = self.ledger()
        roots = [asset for asset, node in self.nodes.items() if not node.inputs]
        if outdated := [asset for asset in roots if not ledger.is_up_to_date(asset)]:
            self.request(outdated, title="raw files")

    def build_other_years(self, assets: Collection[str], asked: range) -> None:
        """Requests what the asked years of these assets rest on in other years, where that is not up to date."""
        every_year = years_with_data(self.home, self.as_of)
        if set(every_year) <= set(asked):
            return
        # Outcomes come from later years, so examples need their tables in every year.
        tables = [asset for asset in assets if self.nodes[asset].is_table]
        self.request_outdated(tables, every_year)
        folds = [asset for asset in assets if self.nodes[asset].is_yearly and asset not in tables]
        self.request_outdated(folds, range(every_year.start, min(asked.start, every_year.stop)))

    def update_site(self) -> None:
        """Requests the site if a run has left it behind: an experiment's, or one that skipped a study's summaries."""
        ledger = self.ledger()
        if ledger.outdated(SITE) == [(SITE, WHOLE)]:
            replace(self, job=REFRESH).request([SITE], title=SITE)

    def request_outdated(self, assets: Collection[str], years: range, title: str = "") -> None:
        """Requests those of the assets that are not up to date in these years, for only the years that need it."""
        ledger = self.ledger()
        in_history = self.instance.get_latest_materialization_events(list(map(key_of, assets)))
        wanted: dict[str, list[Place]] = {}
        for asset in assets:
            slots = [slot for slot in ledger.slots(asset) if slot == WHOLE or slot in years]
            # A history that was deleted is filled in again.
            unrecorded = [] if in_history.get(key_of(asset)) else [(asset, slot) for slot in slots]
            if places := ledger.outdated(asset, slots) + unrecorded:
                wanted[asset] = places
        years = self._years_of({place for places in wanted.values() for place in places}, years)
        if selection := [asset for asset in wanted if years or not self.nodes[asset].is_yearly]:
            self.request(selection, years, title)

    def _years_of(self, places: set[Place], years: range) -> range:
        """The part of the years that a run needs, to build these places."""
        if any(slot == WHOLE and self.nodes[asset].is_yearly for asset, slot in places):
            # That slot lists the asset's years, so they are not known yet.
            return years
        first = min((slot for _, slot in places if isinstance(slot, int) and slot in years), default=None)
        if first is None:
            return range(0)
        return years if first - years.start <= MAX_SPARE_YEARS else range(first, years.stop)
