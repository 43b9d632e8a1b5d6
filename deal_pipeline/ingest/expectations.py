"""Validates one file's cells against its table's rules. The findings decide what is blanked or rejected."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import pandas as pd

from deal_pipeline.ingest.cells import as_text
from deal_pipeline.ingest.columns import ColumnReader, ParsedColumn
from deal_pipeline.ingest.faults import is_too_many
from deal_pipeline.ingest.layout import required_groups
from deal_pipeline.ingest.rules import Rule, unexpected_values
from deal_pipeline.schema import Table

MIN_MISREAD = 2
MAX_EXAMPLES = 5
MAX_EXAMPLE_LENGTH = 80


@dataclass(frozen=True)
class Verdict:
    """How one column of one file met one expectation."""

    expectation: str
    column: str
    passed: bool
    unexpected: int
    examples: list[str]


@dataclass(frozen=True)
class Finding:
    """The `cells` under a header that are not as `expected`, as written and by row, among those `judged`."""

    column: str
    header: str
    expected: str
    cells: pd.Series
    judged: int
    # The user chose the header, and a wrong choice shows in a few cells.
    is_mapped: bool = False

    @property
    def passed(self) -> bool:
        is_misread = self.is_mapped and len(self.cells) >= MIN_MISREAD and len(self.cells) > self.judged / 2
        return not (is_misread or is_too_many(len(self.cells), self.judged))

    def without_shifted_rows(self, shifted_rows: pd.Index) -> Finding:
        """The part that counts against the column: not another column's cells, nor a pasted export's header."""
        if self.cells.empty:
            return self
        is_shifted = self.cells.index.isin(shifted_rows)
        is_header = self.cells.str.replace(r"\s+", " ", regex=True) == self.header
        return replace(self, cells=self.cells[~(is_header | is_shifted)])

    def verdict(self) -> Verdict:
        return Verdict(f"is {self.expected}", self.column, self.passed, len(self.cells), _examples(self.cells))

    def __str__(self) -> str:
        count = f"{len(self.cells):,} of {self.judged:,}"
        examples = "; ".join(_examples(self.cells))
        return f"column {self.header!r}: {count} cells are not {self.expected} ({examples})"


def judge_cells(columns: list[ParsedColumn], mapped: Collection[str], full_suite: bool) -> list[Finding]:
    """For each column, the filled cells that cannot be parsed or that break its rule. The user `mapped` some."""
    rules = [Rule.of(each.column) for each in columns]
    filled = [each.filled() for each in columns]
    unexpected = _unexpected_rows(rules, filled, full_suite)
    return [
        Finding(
            each.column.name,
            each.header,
            str(rule),
            as_text(each.cells.loc[rows]),
            len(values),
            each.column.name in mapped,
        )
        for each, rule, values, rows in zip(columns, rules, filled, unexpected, strict=True)
    ]


def judge_required(
    rows: pd.DataFrame, table: Table, reader: ColumnReader, full_suite: bool
) -> dict[tuple[str, ...], Finding]:
    """For each group of columns of which a row needs one, the rows that leave them all empty."""
    groups = required_groups(table)
    rules = [Rule(table[group[0]].kind) for group in groups]
    given = [_first_given(rows, group, reader.unreadable) for group in groups]
    unexpected = _unexpected_rows(rules, given, full_suite)
    findings = {}
    for group, values, empty_rows in zip(groups, given, unexpected, strict=True):
        header = " or ".join(each.header for each in reader.parsed if each.column.name in group)
        cells = pd.Series("", empty_rows, dtype="str")
        findings[group] = Finding(" or ".join(group), header, "filled", cells, len(values))
    return findings


def _unexpected_rows(rules: list[Rule], columns: list[pd.Series], full_suite: bool) -> list[pd.Index]:
    """For each column, the rows that break its rule."""
    to_judge = defaultdict(list)
    for rule, values in zip(rules, columns, strict=True):
        # Great Expectations takes seconds to import, which a clean file need not wait for.
        if full_suite or not rule.has_nothing_to_find(values):
            to_judge[rule].append(values)
    unexpected = {rule: unexpected_values(rule, alike) for rule, alike in to_judge.items()}
    return [_rows_with(values, unexpected.get(rule)) for rule, values in zip(rules, columns, strict=True)]


def _first_given(rows: pd.DataFrame, group: tuple[str, ...], bad_cells: dict[str, pd.Series]) -> pd.Series:
    """Each row's first value in these columns. A row with a bad cell there is left out, as it was not empty."""
    values = rows[group[0]]
    for name in group[1:]:
        if values.hasnans:
            values = values.fillna(rows[name].dt.year if group[0] == "year" else rows[name])
    for name in group:
        if len(bad_cells.get(name, ())):
            values = values[~values.index.isin(bad_cells[name].index)]
    return values


def _rows_with(values: pd.Series, wanted: pd.Series | None) -> pd.Index:
    """The rows that hold one of the wanted values, of which a missing value may be one."""
    if wanted is None or wanted.empty:
        return values.index[:0]
    return values.index[values.isin(wanted.dropna()) | (values.isna() & wanted.hasnans)]


def _examples(cells: pd.Series) -> list[str]:
    """A few cells with their row numbers. Different values come before repeats."""
    if cells.empty:
        return []
    rows = cells.duplicated().sort_values(kind="stable").index[:MAX_EXAMPLES]
    return [f"row {row}: {cells[row][:MAX_EXAMPLE_LENGTH]!r}" for row in sorted(rows)]
