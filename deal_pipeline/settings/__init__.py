"""A home's optional pipeline.toml."""

import re
import tomllib
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeFloat, ValidationError, model_validator

from deal_pipeline.errors import PipelineError
from deal_pipeline.schema import TABLES, Table
from deal_pipeline.schema.identifiers import with_identifier_columns
from deal_pipeline.schema.positions import POSITIONS
from deal_pipeline.settings.renaming import with_own_names
from deal_pipeline.settings.section import Section
from deal_pipeline.settings.studies import ExperimentSettings, Studies, StudySettings
from deal_pipeline.settings.tables import EventSettings, NewsSettings, TableSettings

RATES_FILE = "rates.csv"
FEATURE_TIMES = {"deals": ("rumour", "announcement", "resolution"), "companies": ("snapshot", "resolution")}
RESERVED_NAMES = (
    "file", "row_number", "reason", "study", "year", "id", "name", "as_of", "outcome", "known_on", "rival_on",
    "note", "probability", "base_rate", "band",
)  # fmt: skip


class Arbitrage(Section):
    break_prices: dict[str, NonNegativeFloat] = {}
    cost_bps: float = Field(default=20, ge=0)
    stale_after_days: int = Field(default=7, gt=0)


class Alerts(Section):
    # How far a held or watched deal's chance of failure must move, in percentage points.
    move_points: float = Field(default=5, gt=0, le=100)
    webhook: str | None = None


class Operations(Section):
    dask_scheduler: str | None = None
    postgres_url: str | None = None
    failure_webhook: str | None = None


class Settings(Section):
    first_year: int = Field(default=1990, ge=1900)
    seed: int = Field(default=0, ge=0)
    deals: TableSettings = TableSettings()
    companies: TableSettings = TableSettings()
    campaigns: TableSettings = TableSettings()
    sentiment: TableSettings = TableSettings()
    prices: TableSettings = TableSettings()
    news: NewsSettings = NewsSettings()
    events: EventSettings = EventSettings()
    positions: TableSettings = TableSettings()
    studies: Studies = Studies()
    experiments: ExperimentSettings = ExperimentSettings()
    arbitrage: Arbitrage = Arbitrage()
    alerts: Alerts = Alerts()
    operations: Operations = Operations()
    _rates_file: Path | None = None

    @property
    def rates_file(self) -> Path | None:
        """The home's own exchange rates, if it has any."""
        return self._rates_file

    @property
    def alert_webhook(self) -> str | None:
        """Where alerts go: to their own webhook, or else to that of failed runs."""
        return self.alerts.webhook or self.operations.failure_webhook or None

    @model_validator(mode="before")
    @classmethod
    def _renamed(cls, values: Any) -> Any:
        try:
            return with_own_names(values)
        except AttributeError, TypeError:
            # A section of the wrong shape, which validation names.
            return values

    @model_validator(mode="after")
    def _columns_exist(self) -> Self:
        for name, table in TABLES.items():
            section = self.of_table(name)
            for feature, declared in section.features.items():
                if feature in (*table.names, *RESERVED_NAMES) or not re.fullmatch(r"[a-z]\w*", feature):
                    raise ValueError(f"{name}.features.{feature}: choose a new name, in lower case with no spaces")
                if declared.known not in FEATURE_TIMES.get(name, ()):
                    times = ", ".join(FEATURE_TIMES.get(name, ())) or "nothing: only deals and companies take them"
                    raise ValueError(f"{name}.features.{feature}: `known` can be {times}")
            in_files = with_identifier_columns(self.table(name))
            for mapping in (section, *section.files.values()):
                for column in (mapping.columns.keys() | mapping.units.keys()) - set(in_files.names):
                    raise ValueError(f"{name} has no column {column!r}. Declare your own under [{name}.features]")
        for mapping in (self.positions, *self.positions.files.values()):
            for column in {*mapping.columns, *mapping.units, *self.positions.features} - set(POSITIONS.names):
                raise ValueError(f"positions has no column {column!r}. It has {', '.join(POSITIONS.names)}")
        return self

    def of_table(self, name: str) -> TableSettings:
        section: TableSettings = getattr(self, name)
        return section

    def of_study(self, name: str) -> StudySettings:
        section: StudySettings = getattr(self.studies, name)
        return section

    def table(self, name: str) -> Table:
        """The table's schema, with the user's own columns."""
        return TABLES[name].with_columns(self.of_table(name).user_columns)


def parse_settings(values: dict[str, Any], source: str) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": Value error, ")
            for fault in error.errors()
        )
        raise PipelineError(f"{source}: {'; '.join(faults)}") from error


def load_settings(home: Path) -> Settings:
    settings = _read_settings(home / "pipeline.toml")
    if (home / RATES_FILE).is_file():
        settings._rates_file = home / RATES_FILE
    if settings.news.scorer and (folder := home / Path(settings.news.scorer).expanduser()).is_dir():
        return settings.model_copy(update={"news": settings.news.model_copy(update={"scorer": str(folder.resolve())})})
    return settings


def _read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        return parse_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise PipelineError(f"{path} is not valid UTF-8 TOML: {error}") from error
