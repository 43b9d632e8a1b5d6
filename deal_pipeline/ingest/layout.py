"""Vendor layouts, which are data files."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files
from typing import Any

from pydantic import field_validator

from deal_pipeline.schema import Table
from deal_pipeline.schema.news import USER
from deal_pipeline.settings.section import Section

OWN_LAYOUT = "own"


class MixedOrder(Section):
    day_first_if: str
    between: tuple[str, str]


class Source(Section):
    """Where a column comes from. Of several headers, a date is the latest and anything else the first filled."""

    headers: list[str]
    unit: float | None = None
    # The vendor fixes the unit, as in a header that says millions.
    states_unit: bool = False
    currency: str | None = None
    pattern: str | None = None
    pad: int = 0
    contains: str | None = None
    words: dict[str, str] = {}
    # A row with none of the `words` is about something else, and is not read.
    skips_other_words: bool = False
    mixed_order: MixedOrder | None = None

    def word_for(self, text: str) -> str | None:
        """Our word for a cell, by the first of the `words` that it matches."""
        return next((word for pattern, word in self.words.items() if re.search(pattern, text, re.IGNORECASE)), None)


class TextFormat(Section):
    """A text file that is known by its first words. It quotes no cell."""

    begins_with: str
    encoding: str
    delimiter: str


class Layout(Section):
    name: str
    table: str
    currency: str | None = None
    # The vendor's amounts are always in that currency. Otherwise it is only a default.
    states_currency: bool = False
    # The currency is only a guess, which is not trusted beside a sign of another.
    assumes_currency: bool = False
    converted_on_end_date: bool = False
    # The vendor overwrites an offer when it is raised or cut.
    has_final_terms: bool = False
    date_order: str | None = None
    missing: list[str] = []
    has_continuation_rows: bool = False
    text: TextFormat | None = None
    event_source: str = USER
    statuses: dict[str, str] = {}
    columns: dict[str, Source] = {}
    withheld: dict[str, str] = {}

    @field_validator("columns", mode="before")
    @classmethod
    def _expand(cls, columns: dict[str, Any]) -> dict[str, Any]:
        listed = {name: [spec] if isinstance(spec, str) else spec for name, spec in columns.items()}
        return {name: {"headers": spec} if isinstance(spec, list) else spec for name, spec in listed.items()}

    @property
    def headers(self) -> set[str]:
        used = (header for source in self.columns.values() for header in source.headers)
        return {fold(header) for header in (*used, *self.withheld)}

    def lacks(self, table: Table, present: set[str]) -> list[str]:
        """The required columns that these headers do not supply."""
        found = {name for name, source in self.columns.items() if present & set(map(fold, source.headers))}
        return [" or ".join(group) for group in required_groups(table) if not found.intersection(group)]


@cache
def fold(text: str) -> str:
    """A header or status word without case, spaces or punctuation. Signs that carry its meaning stay: -1, £m, #."""
    text = "".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-").split())
    if number := re.fullmatch(r"\+?(-?\d+)(?:[.,]0+)?", text):
        return number[1]
    return re.sub(r"[^\w%#$£¥\u20a0-\u20c0]|_", "", text) or text


def required_groups(table: Table) -> list[tuple[str, ...]]:
    """A row needs one column of each group."""
    groups: list[tuple[str, ...]] = [(column.name,) for column in table.columns if column.required]
    dates = tuple(name for name in table.dated_by if not table[name].is_derived)
    company = tuple(name for name in ("ticker", "name", "company_id", "cik") if name in table.key)
    groups += [dates, company if "company_id" in company else ()]
    return list(dict.fromkeys(filter(None, groups)))


@cache
def _shipped() -> dict[str, Layout]:
    paths = sorted(files(__package__).joinpath("layouts").iterdir(), key=lambda path: path.name)
    names = [path.name.removesuffix(".toml") for path in paths]
    return {
        name: Layout.model_validate({"name": name, **tomllib.loads(path.read_text(encoding="utf-8"))})
        for name, path in zip(names, paths, strict=True)
    }


def layouts_of(table: Table) -> dict[str, Layout]:
    """Our own layout, in which every column also goes by its own name, and then the vendors'."""
    own = _shipped()[f"{OWN_LAYOUT}-{table.name}"]
    named = {
        name: Source(headers=[name, *(own.columns[name].headers if name in own.columns else [])])
        for name in table.names
        if not (table[name].is_users or table[name].is_derived)
    }
    vendors = {name: each for name, each in _shipped().items() if each.table == table.name and each is not own}
    return {OWN_LAYOUT: own.model_copy(update={"name": OWN_LAYOUT, "columns": named}), **vendors}
