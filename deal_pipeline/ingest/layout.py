"""Vendor layouts, which are data files."""

import re
import tomllib
import unicodedata
from functools import cache
from importlib.resources import files

from deal_pipeline.schema import Table
from deal_pipeline.schema.identifiers import identifier_columns, with_identifier_columns
from deal_pipeline.schema.news import USER
from deal_pipeline.settings.expressions import inputs_of
from deal_pipeline.settings.section import Section
from deal_pipeline.settings.sources import Reading, Source

OWN_LAYOUT = "own"
# Stands among a file's headers for a value that its name gives.
FILE_NAME = "(the file's name)"


class TextFormat(Section):
    """A text file that is known by its first words. It quotes no cell."""

    begins_with: str
    encoding: str
    delimiter: str


class Layout(Reading):
    name: str
    table: str
    # The vendor's amounts are always in its `currency`. Otherwise that is only a default.
    states_currency: bool = False
    # The currency is only a guess, which is not trusted beside a sign of another.
    assumes_currency: bool = False
    # The vendor overwrites an offer when it is raised or cut.
    has_final_terms: bool = False
    text: TextFormat | None = None
    event_source: str = USER
    # For a layout whose headers any file may have: it needs one of these, its `header_rows`, or its file name.
    known_by: list[str] = []
    header_rows: int = 1
    # The labels of codes, for headers of the form `Label (code)` that are cut off at a width.
    labels: dict[str, str] = {}
    cut_off_at: int | None = None
    # What a user must know when one of these headers is read.
    cautions: dict[str, str] = {}

    @property
    def headers(self) -> set[str]:
        """All that it knows, folded."""
        used = (header for source in self.columns.values() for header in headers_read(source))
        return {fold(header) for header in (*used, *names_in(self.where), *self.withheld, *self.known_by)}

    def supplies(self, present: set[str]) -> set[str]:
        """The columns that these folded headers give."""
        return {name for name, source in self.columns.items() if is_supplied(source, present)}

    def lacks(self, table: Table, present: set[str]) -> list[str]:
        """The required columns that these headers do not supply."""
        found = self.supplies(present)
        found |= {holder for holder, parts in identifier_columns(table).items() if found.intersection(parts)}
        return [" or ".join(group) for group in required_groups(table) if not found.intersection(group)]


@cache
def fold(text: str) -> str:
    """A header or status word without case, spaces or punctuation. Signs that carry its meaning stay: -1, £m, #."""
    text = "".join(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-").split())
    if number := re.fullmatch(r"\+?(-?\d+)(?:[.,]0+)?", text):
        return number[1]
    return re.sub(r"[^\w%#$£¥\u20a0-\u20c0]|_", "", text) or text


def names_in(sql: str | None) -> list[str]:
    """The headers that an expression reads."""
    return list(dict.fromkeys(each[-1] for each in inputs_of(sql))) if sql else []


def headers_read(source: Source) -> list[str]:
    return names_in(source.sql) if source.sql else source.headers


def is_supplied(source: Source, present: set[str]) -> bool:
    """Whether these folded headers give a column. An expression needs one of its inputs, if it has any."""
    wanted = set(map(fold, headers_read(source)))
    return bool(wanted & present) or FILE_NAME in source.headers or bool(source.sql and not wanted)


def word_for(text: str, words: dict[str, str]) -> str | None:
    """Our word for a cell: that of the key which spells it, or else of the first that is alike or fits it."""
    if (spelt := words.get(text)) is not None:
        return spelt
    return next((word for key, word in words.items() if _fits(key, text)), None)


def _fits(key: str, text: str) -> bool:
    try:
        return bool(re.fullmatch(key, " ".join(text.split()), re.IGNORECASE)) or _is_alike(key, text)
    except re.error:
        # A word such as `Cash (all` is no pattern.
        return _is_alike(key, text)


def _is_alike(key: str, text: str) -> bool:
    """Whether two words differ only in case, spaces or full stops. Other signs count, as BBB+ is not BBB-."""
    return re.sub(r"[\s.]", "", key.casefold()) == re.sub(r"[\s.]", "", text.casefold())


def required_groups(table: Table) -> list[tuple[str, ...]]:
    """A row needs one column of each group."""
    groups: list[tuple[str, ...]] = [(column.name,) for column in table.columns if column.required]
    dates = tuple(name for name in table.dated_by if not table[name].is_derived)
    if dates == ("year",):
        dates = ("year", "period_ended_on", "published_on")
    company = tuple(name for name in ("ticker", "name", "company_id", "cik") if name in table.key)
    groups += [dates, company if "company_id" in company else ()]
    return list(dict.fromkeys(filter(None, groups)))


@cache
def _shipped(table: str) -> dict[str, Layout]:
    paths = sorted(files(__package__).joinpath("layouts").iterdir(), key=lambda path: path.name)
    specs = {path.name.removesuffix(".toml"): tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    return {name: Layout(name=name, **spec) for name, spec in specs.items() if spec["table"] == table}


def layouts_of(table: Table) -> dict[str, Layout]:
    """Our own layout, in which every column also goes by its own name, and then the vendors'."""
    shipped = _shipped(table.name)
    own = shipped.get(f"{OWN_LAYOUT}-{table.name}") or Layout(name=OWN_LAYOUT, table=table.name)
    named = {
        column.name: Source(headers=[column.name, *own.columns.get(column.name, Source()).headers])
        for column in with_identifier_columns(table).columns
        if not (column.is_users or column.is_derived)
    }
    vendors = {name: each for name, each in shipped.items() if each is not own}
    return {OWN_LAYOUT: own.model_copy(update={"name": OWN_LAYOUT, "columns": named}), **vendors}
