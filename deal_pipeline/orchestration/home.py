"""A home as one run sees it: its settings, its as-of date, and which of its results are up to date."""

import json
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
from deal_pipeline.orchestration.lineage import slug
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
from deal_pipeline.warehouse.store import Store, Years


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
        self._priced_market: tuple[str, Market] | None = None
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

    def market(self, tables: dict[str, Years], is_about_deals: bool) -> Market:
        """The market of an asset's input tables. The last one with prices is kept, as indexing them takes seconds."""
        key = digest({name: years.version for name, years in tables.items()}, is_about_deals)
        if self._priced_market and self._priced_market[0] == key:
            return self._priced_market[1]
        market = market_of(tables, self.settings, is_about_deals)
        if "valid_prices" in tables:
            self._priced_market = (key, market)
        return market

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

    def fresh_through(self) -> list[date]:
        """For each stored table that has rows, the last day before it is stale."""
        stored = (self.ledger.stored(f"valid_{table}") for table in TABLES)
        days = (each.manifest.metadata.get("fresh_through") for each in stored if each)
        return [date.fromisoformat(day) for day in days if day]

    def experiment_pages(self) -> dict[str, bool]:
        """The experiments that have a page, and whether each is up to date.

        The front page shows only this much. Were the pages its inputs, the UI would warn of them at every refresh.
        """
        reports = {name: f"{slug(name)}/report" for name in EXPERIMENTS}
        built = [name for name in reports if (stored := self.ledger.stored(reports[name])) and not stored.is_empty]
        return {name: self.ledger.is_up_to_date(reports[name]) for name in built}

    def _setting(self, name: str) -> Any:
        """What an asset's `settings` name: a dotted key of pipeline.toml, or a fact about the home."""
        first, *rest = name.split(".")
        if first == "is_simulated":
            return self.is_simulated
        if first == "experiment_pages":
            return self.experiment_pages()
        if first == "record":
            return [(file, size) for file, size, _ in listing(self.path / "published")]
        if first == "rates":
            return file_digest(self.path / RATES_FILE)
        if first == "scorer":
            return scorer_version(self.settings.news.scorer)
        if first == "files":
            return self.file_hashes(*rest)
        if first == "corrections":
            known = self.corrections.of(rest[0], self.as_of)
            return [repr(known), str(min(self.as_of, known.settled_on))]
        if first == "as_of":
            # Once a table has settled, a later date shows no more of it, and so rebuilds nothing.
            raw = self.ledger.stored(f"raw_{rest[0]}")
            return min(str(self.as_of), raw.manifest.metadata["settled_on"]) if raw else None
        if first == "today":
            # It matters only while a file holds a later date.
            raw = self.ledger.stored(f"raw_{rest[0]}")
            return min(str(self.today), raw.manifest.metadata["last_date"]) if raw else None
        if first == "stale_tables":
            return [day < self.as_of for day in self.fresh_through()]
        value = self._values[first]
        for part in rest:
            value = value[part]
        # As text, since a hash sorts keys and their order counts: of two patterns that match a file, the later wins.
        return json.dumps(value, default=str)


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
