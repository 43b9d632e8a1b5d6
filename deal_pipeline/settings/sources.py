"""What a shipped layout and a user's mapping both can say of a file."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from deal_pipeline.settings.expressions import checked
from deal_pipeline.settings.section import Section

Expression = Annotated[str, AfterValidator(checked)]


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    return pattern


def _captures(pattern: str) -> str:
    if not re.compile(_compiles(pattern)).groups:
        raise ValueError(f"{pattern!r} needs round brackets about the part to keep")
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Capture = Annotated[str, AfterValidator(_captures)]
# A flag's word is written true or false.
Word = Annotated[str, BeforeValidator(lambda word: str(int(word)) if isinstance(word, int) else word)]


class MixedOrder(Section):
    day_first_if: Pattern
    between: tuple[str, str]


class Source(Section):
    """Where a column comes from. Of several headers, a date is the latest and anything else the first filled."""

    headers: list[str] = []
    # In place of headers, the column is worked out from them.
    sql: Expression | None = None
    # Where the file has none of the headers, the part of its name that holds the value.
    in_file_name: Capture | None = None
    unit: float | None = None
    # The vendor fixes the unit, as in a header that says millions.
    states_unit: bool = False
    currency: str | None = None
    pattern: Capture | None = None
    pad: int = 0
    contains: Pattern | None = None
    # Our word for each of the file's, or for each pattern that fits a whole cell. An empty one is a gap.
    words: dict[str, Word] = {}
    # A row with none of the `words` is about something else, and is not read.
    skips_other_words: bool = False
    mixed_order: MixedOrder | None = None

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, spec: Any) -> Any:
        """A header, a list of them, and a table with one `header` all stand for `headers`."""
        if isinstance(spec, str):
            return {"headers": [spec] if spec else []}
        if isinstance(spec, list):
            return {"headers": spec}
        if isinstance(spec, dict) and "header" in spec:
            return {"headers": [spec["header"]]} | {key: value for key, value in spec.items() if key != "header"}
        return spec

    @property
    def is_left_out(self) -> bool:
        """Whether it was given as an empty header."""
        return "headers" in self.model_fields_set and not (any(self.headers) or self.sql or self.in_file_name)


class Reading(Section):
    """How a file is read. Each key that a user sets goes on top of the layout's."""

    columns: dict[str, Source] = {}
    statuses: dict[str, Literal["completed", "failed", "pending", "rumoured", "unknown"]] = {}
    currency: str | None = None
    date_order: Literal["day-first", "month-first", "year-first"] | None = None
    # Other rows are about something else, and are not read.
    where: Expression | None = None
    # More tokens for a gap.
    missing: list[str] = []
    # Headers that become known later than they seem to, each with the reason.
    withheld: dict[str, str] = {}
    # A header that holds a code, as `Deal Status (status)` does, also goes by that code.
    header_code: Capture | None = None
    # The days from a period's end until its accounts are public, for rows with no `published_on`.
    publication_lag_days: int | None = Field(default=None, ge=0)
    # The vendor has scaled past closes for the splits up to the day of the download.
    has_adjusted_closes: bool = False
    has_continuation_rows: bool = False
    converted_on_end_date: bool = False
