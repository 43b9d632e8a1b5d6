"""A home as one run sees it: its settings, its as-of date, and which of its results are up to date."""

import json
from collections.abc import Callable
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any

from deal_pipeline.errors import PipelineError
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.corrections import Corrections, read_corrections
from deal_pipeline.loading import market_of
from deal_pipeline.news.scores import scorer_version
from deal_pipeline.orchestration.lineage import SITE, slug
from deal_pipeline.plugins import named_code_version
from deal_pipeline.publishing import lost_batches
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.corrections import CORRECTIONS
from deal_pipeline.settings import RATES_FILE, Settings, load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.training.plan import Plan, study_plan
from deal_pipeline.warehouse.files import (
    Listing,
    data_files,
    digest,
    existing_home,
    file_digest,
    listing,
    quiet_listing,
)
from deal_pipeline.warehouse.ledger import Ledger, Node
from deal_pipeline.warehouse.record import retracted_batches
from deal_pipeline.warehouse.store import Manifest, Store, Years


class Home:
    def __init__(self, path: Path, nodes: dict[str, Node], as_of: date) -> None:
        self.today = date.today()
        if as_of > self.today:
            raise PipelineError(f"as_of, {as_of}, is in the future")
        self.path = existing_home(path)
        self.as_of = as_of
        self.settings = load_settings(path)
        self.ledger = Ledger(nodes, Store(self.path), self._setting)
        # Whether the run was given all that its years need. Any other year that is missing was not asked for.
        self.has_prerequisites = False
        self._last_market: dict[str, Market] = {}
        self._files: dict[str, Listing] = {}
        self._hashes: dict[str, list[tuple[str, str | None]]] = {}

    @cached_property
    def is_simulated(self) -> bool:
        return is_simulated(self.path)

    @cached_property
    def _values(self) -> dict[str, Any]:
        return self.settings.model_dump()

    @cached_property
    def corrections(self) -> Corrections:
        return read_corrections(self.path / "raw" / CORRECTIONS.name, self.settings)

    def plan(self, study: str) -> Plan:
        return study_plan(self.settings, study)

    def market(self, tables: dict[str, Years], *, ends_with: str | None = None) -> Market:
        """The market of an asset's input tables. The next asset gets the same one, if it reads the same tables."""
        key = digest({name: years.version for name, years in tables.items()}, ends_with)
        if key not in self._last_market:
            self.free_market()
            self._last_market[key] = market_of(tables, self.settings, ends_with=ends_with)
        return self._last_market[key]

    def free_market(self) -> None:
        """Lets go of the last market. Dagster holds on to a run's resources after the run has ended."""
        self._last_market.clear()

    def files(self, table: str) -> Listing:
        """A table's files, as they were when the run first looked."""
        if table not in self._files:
            self._files[table] = quiet_listing(self.path / "raw" / table)
        return self._files[table]

    def file_hashes(self, table: str) -> list[tuple[str, str | None]]:
        if table not in self._hashes:
            folder = self.path / "raw" / table
            self._hashes[table] = [(name, file_digest(folder / name)) for name, *_ in self.files(table)]
        return self._hashes[table]

    def fresh_through(self) -> dict[str, date]:
        """For each stored table that has rows, the last day before it is stale."""
        stored = {table: self.ledger.stored(f"valid_{table}") for table in TABLES}
        days = {table: each.manifest.metadata.get("fresh_through") for table, each in stored.items() if each}
        return {table: date.fromisoformat(day) for table, day in days.items() if day}

    def experiment_pages(self) -> dict[str, bool]:
        """The experiments that have a page, and whether each is up to date.

        The front page shows only this much. Were the pages its inputs, the UI would warn of them at every refresh.
        """
        reports = {name: f"{slug(name)}/report" for name in (*EXPERIMENTS, *self.settings.experiments.comparisons)}
        reports = {name: asset for name, asset in reports.items() if asset in self.ledger.nodes}
        built = [name for name in reports if (stored := self.ledger.stored(reports[name])) and not stored.is_empty]
        return {name: self.ledger.is_up_to_date(reports[name]) for name in built}

    def stale_tables(self) -> list[str]:
        """The valid tables that end too long before the as-of date."""
        return [f"valid_{table}" for table, day in self.fresh_through().items() if day < self.as_of]

    def always_refreshed(self) -> list[str]:
        """What a refresh runs even when it is up to date, so that the UI shows the truth of it.

        A stale table fails its check only by running. A raw table shows as unsynced after any edit of the settings.
        """
        roots = [asset for asset, node in self.ledger.nodes.items() if not node.inputs]
        return [*roots, *self.stale_tables(), SITE]

    def last_publication(self, study: str) -> Manifest | None:
        """What a study's `published` last stored, by any version of the code."""
        return self.ledger.store.manifest(self.ledger.nodes[f"{study}/published"].folder)

    def _publication(self, study: str) -> Any:
        """What calls for a publication while the forecasts stay the same."""
        lost = lost_batches(self.path, self.last_publication(study))
        return [sorted(retracted_batches(self.path)), lost, self._setting("is_in_the_past")]

    def _corrections_of(self, table: str) -> list[str]:
        known = self.corrections.of(table, self.as_of)
        return [repr(known), str(min(self.as_of, known.settled_on))]

    def _day_for(self, table: str, day: date, last_that_matters: str) -> str | None:
        """A day, or the one in the raw table's metadata after which a later day changes nothing."""
        raw = self.ledger.stored(f"raw_{table}")
        return min(str(day), raw.manifest.metadata[last_that_matters]) if raw else None

    def _setting(self, name: str) -> Any:
        """What an asset's `settings` name: a dotted key of pipeline.toml, or a fact about the home."""
        facts: dict[str, Callable[..., Any]] = {
            "as_of": lambda table: self._day_for(table, self.as_of, "settled_on"),
            "corrections": self._corrections_of,
            "experiment_pages": self.experiment_pages,
            "files": self.file_hashes,
            "is_in_the_past": lambda: self.as_of < self.today,
            "is_simulated": lambda: self.is_simulated,
            "publication": self._publication,
            "rates": lambda: file_digest(self.path / RATES_FILE),
            "record": lambda: [(file, size) for file, size, _ in listing(self.path / "published")],
            "scorer": lambda: scorer_version(self.settings.news.scorer),
            "stale_tables": self.stale_tables,
            "today": lambda table: self._day_for(table, self.today, "last_date"),
        }
        first, *rest = name.split(".")
        if first in facts:
            return facts[first](*rest)
        value = self._values[first]
        for part in rest:
            value = value[part]
        # As text, since a hash sorts keys and their order counts: of two patterns that match a file, the later wins.
        text = json.dumps(value, default=str)
        return text + named_code_version(text)


def settings_or_defaults(home: Path) -> Settings:
    """For definitions, which must load even with a typo in pipeline.toml: a run then fails, and sends its notice."""
    try:
        return load_settings(home)
    except PipelineError:
        return Settings()


def years_with_data(home: Path, as_of: date) -> range:
    """From the first year that has a row or a stored result to the last. Files not yet read may hold any year."""
    store = Store(home)
    settings = settings_or_defaults(home)
    possible = range(settings.first_year, as_of.year + 1)
    years: set[int] = set()
    for table in TABLES:
        if (manifest := store.manifest(f"raw_{table}")) and manifest.rows:
            for year, earliest in manifest.metadata["years"].items():
                if int(year) in possible:
                    years.update([earliest, int(year)])
                elif earliest <= as_of.year < int(year):
                    # Until it is announced, a deal belongs to the year of its rumour.
                    years.update([max(earliest, settings.first_year), as_of.year])
        elif data_files(home / "raw" / table):
            years.update(possible)
    # A correction may move a row to another year, or restate a snapshot in one.
    if years:
        years |= read_corrections(home / "raw" / CORRECTIONS.name, settings).years.intersection(possible)
    if years and settings.studies.completion.decision_lag_days:
        # A deal of December is then forecast in the next year.
        years.add(min(max(years) + 1, as_of.year))
    for results in ("*/[0-9]???.parquet", "studies/*/*/[0-9]???.parquet"):
        years.update(int(path.stem) for path in (home / "warehouse").glob(results))
    return range(min(years), max(years) + 1) if years else range(as_of.year, as_of.year + 1)
