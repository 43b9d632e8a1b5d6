"""How a user's files map onto a table: the [deals], [companies], ... sections."""

import re
from dataclasses import replace
from datetime import date, time
from fnmatch import fnmatch
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, model_validator

from deal_pipeline.schema import COMPANIES, DEALS, Column, Kind, Known, Table
from deal_pipeline.settings.expressions import inputs_of
from deal_pipeline.settings.section import Section
from deal_pipeline.settings.sources import Reading, Source

NEW_YORK = "America/New_York"
USERS_TIMES = (Known.RUMOUR, Known.ANNOUNCEMENT, Known.SNAPSHOT)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except KeyError, OSError, ValueError:
        raise ValueError(f"{name!r} is no time zone. Give one such as UTC or {NEW_YORK}") from None


TimeZone = Annotated[str, AfterValidator(_known_zone)]


class FileMapping(Reading):
    """Overrides what the recognised layout says."""

    layout: str | None = None
    units: dict[str, float] = {}
    terms: Literal["first", "final"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
    time_zone: TimeZone | None = None
    exported_on: date | None = None


class UserFeature(Source):
    kind: Literal["number", "flag", "category"]
    known: Literal["rumour", "announcement", "snapshot", "resolution"]
    known_after_days: int = Field(default=0, ge=0)

    def source(self, name: str) -> Source:
        """Where it comes from: by default, a header of its own name."""
        said = {key: getattr(self, key) for key in self.model_fields_set & Source.model_fields.keys()}
        return Source.model_validate(said | {"headers": [] if self.sql else self.headers or [name]})

    def column(self, name: str, earlier: Table) -> Column:
        """Its column. A derived one is known no sooner than any column of the `earlier` table that it reads."""
        label = name if self.sql else self.source(name).headers[0]
        stated = Column(name, Kind(self.kind), Known(self.known), label, known_after_days=self.known_after_days)
        names = {each[-1] for each in inputs_of(self.sql)} if self.sql else set()
        columns = [stated, *(column for column in earlier.columns if column.name in names)]
        if derived := [column.name for column in columns if column.is_derived]:
            raise ValueError(f"features.{name}: {derived[0]} is worked out later, so `sql` cannot use it")
        latest = max(columns, key=lambda column: column.lateness)
        known = latest.known if latest.known in USERS_TIMES else Known.RESOLUTION
        days = max(column.known_after_days for column in columns)
        return replace(stated, known=known, known_after_days=days, is_users=True)


class MarketHours(Section):
    market_time_zone: TimeZone = NEW_YORK
    closes_at: time = time(16)


class FileSettings(FileMapping, MarketHours):
    """All that holds for one file, and the part of it that was said of this file in particular."""

    own: FileMapping = FileMapping()
    features: dict[str, UserFeature] = {}


def _matches(name: str, pattern: str) -> bool:
    """In any letter case, and with or without the path to the table's folder."""
    pattern = re.sub(r"^(.*/)?raw/\w+/", "", pattern.lower().replace("\\", "/"))
    return name.lower() == pattern or fnmatch(name.lower(), pattern)


def _stacked(mappings: list[dict[str, Any]]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            values[key] = values.get(key, {}) | value if isinstance(value, dict) else value
    return values


class TableSettings(FileMapping):
    files: dict[str, FileMapping] = {}
    features: dict[str, UserFeature] = {}
    complete_from: date | None = None
    complete_through: date | None = None
    accepted_rows: int | None = None
    outcome_known_after_days: int = Field(default=730, gt=0)

    def for_file(self, name: str) -> FileSettings:
        """This section's mapping, with that of each [files."PATTERN"] that matches on top."""
        own = [each.model_dump(exclude_unset=True) for pattern, each in self.files.items() if _matches(name, pattern)]
        shared = self.model_dump(include=set(FileSettings.model_fields), exclude_unset=True)
        return FileSettings.model_validate(_stacked([shared, *own]) | {"own": _stacked(own)})

    def unmatched(self, names: list[str]) -> list[str]:
        """A note for each pattern that fits none of these files. It is no error, as it may be for a file to score."""
        return [
            f'pipeline.toml has settings for files."{pattern}", which matches no file, so they are not used'
            for pattern in self.files
            if not any(_matches(name, pattern) for name in names)
        ]

    @model_validator(mode="after")
    def _features_read_earlier_ones(self) -> Self:
        names = list(self.features)
        for place, (name, feature) in enumerate(self.features.items()):
            inputs = {each[-1] for each in inputs_of(feature.sql)} if feature.sql else set()
            if later := inputs.intersection(names[place + 1 :]):
                raise ValueError(f"features.{name} reads {min(later)}, so declare that one first")
        return self

    @property
    def user_columns(self) -> tuple[Column, ...]:
        is_of_companies = any(feature.known == "snapshot" for feature in self.features.values())
        table = COMPANIES if is_of_companies else DEALS
        columns: tuple[Column, ...] = ()
        for name, feature in self.features.items():
            columns += (feature.column(name, table.with_columns(columns)),)
        return columns


class NewsSettings(TableSettings, MarketHours):
    # A Hugging Face text classifier, by its name or its folder, in place of the scorer that ships.
    scorer: str | None = None


class EventSettings(TableSettings):
    # With a name and an address here, the daily schedule fetches the SEC's index first.
    sec_contact: str | None = None
    sec_url: str = "https://www.sec.gov/Archives/edgar/full-index"
