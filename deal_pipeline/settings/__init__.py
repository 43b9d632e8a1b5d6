"""A home's optional pipeline.toml."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from deal_pipeline.errors import PipelineError
from deal_pipeline.schema import TABLES, Table
from deal_pipeline.settings.section import Section
from deal_pipeline.settings.studies import ExperimentSettings, Studies, StudySettings
from deal_pipeline.settings.tables import TableSettings


class Arbitrage(Section):
    break_prices: dict[str, float] = {}
    cost_bps: float = Field(20, ge=0)
    stale_after_days: int = Field(7, gt=0)


class Operations(Section):
    dask_scheduler: str | None = None
    postgres_url: str | None = None
    failure_webhook: str | None = None


class Settings(Section):
    first_year: int = Field(1990, ge=1900)
    seed: int = Field(0, ge=0)
    deals: TableSettings = TableSettings()
    companies: TableSettings = TableSettings()
    campaigns: TableSettings = TableSettings()
    sentiment: TableSettings = TableSettings()
    prices: TableSettings = TableSettings()
    studies: Studies = Studies()
    experiments: ExperimentSettings = ExperimentSettings()
    arbitrage: Arbitrage = Arbitrage()
    operations: Operations = Operations()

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
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise PipelineError(f"{source}: {'; '.join(faults)}") from error


def load_settings(home: Path) -> Settings:
    path = home / "pipeline.toml"
    if not path.exists():
        return Settings()
    try:
        return parse_settings(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise PipelineError(f"{path} is not valid UTF-8 TOML: {error}") from error
