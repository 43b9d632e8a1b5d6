"""How a user's files map onto a table: the [deals], [companies], ... sections."""

from datetime import date
from fnmatch import fnmatch
from typing import Literal

from pydantic import Field

from deal_pipeline.schema import Column, Kind, Known
from deal_pipeline.settings.section import Section


class FileMapping(Section):
    """Overrides what the recognised layout says."""

    layout: str | None = None
    columns: dict[str, str] = {}
    statuses: dict[str, Literal["completed", "failed", "pending", "rumoured", "unknown"]] = {}
    units: dict[str, float] = {}
    currency: str | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None


class UserFeature(Section):
    kind: Literal["number", "flag", "category"]
    known: Literal["rumour", "announcement", "snapshot", "resolution"]
    known_after_days: int = Field(default=0, ge=0)
    header: str | None = None


class TableSettings(FileMapping):
    files: dict[str, FileMapping] = {}
    features: dict[str, UserFeature] = {}
    complete_from: date | None = None
    complete_through: date | None = None
    outcome_known_after_days: int = Field(default=730, gt=0)

    def for_file(self, name: str) -> FileMapping:
        """This section's mapping, with that of each [files."PATTERN"] that matches on top."""
        values = self.model_dump(include=set(FileMapping.model_fields))
        for pattern, mapping in self.files.items():
            if name == pattern or fnmatch(name, pattern):
                for key, value in mapping.model_dump(exclude_unset=True).items():
                    values[key] = values[key] | value if isinstance(value, dict) else value
        return FileMapping.model_validate(values)

    @property
    def user_columns(self) -> tuple[Column, ...]:
        return tuple(
            Column(
                name,
                Kind(feature.kind),
                Known(feature.known),
                feature.header or name,
                known_after_days=feature.known_after_days,
                is_users=True,
            )
            for name, feature in self.features.items()
        )
