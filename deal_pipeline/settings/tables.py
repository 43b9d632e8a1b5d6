"""How a user's files map onto a table: the [deals], [companies], ... sections."""

import re
from datetime import date, time
from fnmatch import fnmatch
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field

from deal_pipeline.schema import Column, Kind, Known
from deal_pipeline.settings.section import Section

NEW_YORK = "America/New_York"


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, OSError, ValueError):
        raise ValueError(f"{name!r} is no time zone. Give one such as UTC or {NEW_YORK}") from None


TimeZone = Annotated[str, AfterValidator(_known_zone)]


class FileMapping(Section):
    """Overrides what the recognised layout says."""

    layout: str | None = None
    columns: dict[str, str] = {}
    statuses: dict[str, Literal["completed", "failed", "pending", "rumoured", "unknown"]] = {}
    units: dict[str, float] = {}
    currency: str | None = None
    terms: Literal["first", "final"] | None = None
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None
    encoding: str | None = None
    time_zone: TimeZone | None = None


class MarketHours(Section):
    market_time_zone: TimeZone = NEW_YORK
    closes_at: time = time(16)


class FileSettings(FileMapping, MarketHours):
    """All that holds for one file, and the part of it that was said of this file in particular."""

    own: FileMapping = FileMapping()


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
    accepted_rows: int | None = None
    outcome_known_after_days: int = Field(default=730, gt=0)

    def for_file(self, name: str) -> FileSettings:
        """This section's mapping, with that of each [files."PATTERN"] that matches on top."""
        own = [each.model_dump(exclude_unset=True) for pattern, each in self.files.items() if _matches(name, pattern)]
        shared = self.model_dump(include=set(FileSettings.model_fields))
        return FileSettings.model_validate(_stacked([shared, *own]) | {"own": _stacked(own)})

    def unmatched(self, names: list[str]) -> list[str]:
        """A note for each pattern that fits none of these files. It is no error, as it may be for a file to score."""
        return [
            f'pipeline.toml has settings for files."{pattern}", which matches no file, so they are not used'
            for pattern in self.files
            if not any(_matches(name, pattern) for name in names)
        ]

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


class NewsSettings(TableSettings, MarketHours):
    # A Hugging Face text classifier, by its name or its folder, in place of the scorer that ships.
    scorer: str | None = None


class EventSettings(TableSettings):
    # With a name and an address here, the daily schedule fetches the SEC's index first.
    sec_contact: str | None = None
    sec_url: str = "https://www.sec.gov/Archives/edgar/full-index"
