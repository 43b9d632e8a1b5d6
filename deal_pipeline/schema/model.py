"""How a table is declared. One declaration gives its types, checks, known-at rule and dictionary."""

from dataclasses import dataclass, replace
from enum import StrEnum


class Kind(StrEnum):
    TEXT = "text"
    CATEGORY = "category"
    NUMBER = "number"
    INTEGER = "integer"
    FLAG = "flag"
    DATE = "date"
    TIME = "time"

    @property
    def dtype(self) -> str:
        """The pandas type. A flag is 0.0, 1.0 or NaN."""
        if self in (Kind.DATE, Kind.TIME):
            return "datetime64[us]"
        return {"text": "str", "category": "str", "integer": "Int64"}.get(self, "float64")


class Known(StrEnum):
    """When a column's value becomes public."""

    RUMOUR = "rumour"
    ANNOUNCEMENT = "announcement"
    SNAPSHOT = "snapshot"
    # It is for the year that ends on a snapshot, and comes out months later, so the next snapshot is the first to know.
    NEXT_SPRING = "next-spring"
    START = "start"
    DAY_END = "day-end"
    RESOLUTION = "resolution"
    # Vendors rewrite names and identifiers, so these serve to match rows and are never model inputs.
    EXPORT = "export"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    known: Known
    description: str
    required: bool = False
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    known_after_days: int = 0
    is_users: bool = False
    # The pipeline works it out, so no file's column is read as it.
    is_derived: bool = False
    # Vendors fill it in from later filings, which a firm that is bought never makes, so a gap foretells a bid.
    has_telling_gaps: bool = False
    # Only a file has it: it goes into the column that holds a company's identifiers.
    is_identifier_part: bool = False

    @property
    def lateness(self) -> tuple[int, int]:
        """Greater for a column of the same table that becomes known later."""
        is_too_late = self.known in (Known.NEXT_SPRING, Known.RESOLUTION, Known.EXPORT)
        return (self.known is not Known.RUMOUR) + is_too_late, self.known_after_days

    @property
    def is_money(self) -> bool:
        return self.name.endswith(("_usd", "_musd")) and not self.is_users


CURRENCY = Column("currency", Kind.TEXT, Known.EXPORT, "The file's currency; amounts are converted to dollars")


@dataclass(frozen=True)
class Table:
    name: str
    grain: str
    key: tuple[str, ...]
    # The first of these that a row has puts it in a year.
    dated_by: tuple[str, ...]
    columns: tuple[Column, ...]
    # Each row is a fact of one day that later rows never change, so the table can be built a year at a time.
    is_daily: bool = False
    # In a daily table, the most days by which a copy can come after the row that it repeats.
    overlap_days: int = 0

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def dtypes(self) -> dict[str, str]:
        return {column.name: column.kind.dtype for column in self.columns}

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    def with_columns(self, extra: tuple[Column, ...]) -> Table:
        return replace(self, columns=self.columns + extra)
