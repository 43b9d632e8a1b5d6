"""What every what-if shares: how its changes are read, and how it is told."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.cells import NumberCells, parse_flags
from deal_pipeline.ingest.rules import Rule
from deal_pipeline.schema import Column, Kind

Value = float | str
Changes = dict[Column, Value]
CAUTION = (
    "These are associations in past data, not causes: making a change need not move the real chance as it moves the "
    "forecast. Nothing was published."
)


@dataclass(frozen=True)
class Figure:
    """One that is no chance, such as a spread."""

    label: str
    # As `str.format` takes it.
    form: str
    before: float | pd.Timestamp
    after: float | pd.Timestamp

    def line(self, is_changed: bool) -> str:
        before, after = ("n/a" if pd.isna(each) else self.form.format(each) for each in (self.before, self.after))
        return f"{self.label}: {before} before, {after} after" if is_changed else f"{self.label}: {before}"


@dataclass(frozen=True)
class Answer:
    subject: str
    as_of: pd.Timestamp
    # Each change and event, in words.
    supposed: list[str]
    # One row per `outcome`, with its chance `before` and `after`.
    odds: pd.DataFrame
    # By `outcome`, the strongest first: each `change` that could be made, and the `probability` with it alone.
    levers: pd.DataFrame
    notes: list[str]
    figures: list[Figure] = field(default_factory=list)

    def lines(self) -> list[str]:
        """The answer as the command prints it."""
        lines = [f"{self.subject}, as of {self.as_of:%Y-%m-%d}", *(f"  Supposing {each}" for each in self.supposed)]
        for odds in self.odds.itertuples():
            after = f" before, {odds.after:.1%} after ({_points(odds.after - odds.before)})" if self.supposed else ""
            lines.append(f"Chance of {odds.outcome}: {odds.before:.1%}{after}")
            levers = self.levers[self.levers.outcome == odds.outcome]
            if len(levers):
                lines.append("  The changeable inputs that matter most, each alone:")
            lines += [f"    {_points(each.probability - odds.before)}  {each.change}" for each in levers.itertuples()]
        lines += [figure.line(bool(self.supposed)) for figure in self.figures]
        return [*lines, *(f"Note: {note}" for note in self.notes), CAUTION]


def _points(difference: float) -> str:
    return f"{100 * difference:+.2f} points"


def with_row(rows: pd.DataFrame, cells: dict[str, object]) -> pd.DataFrame:
    """The rows, and one more with these cells."""
    added = pd.DataFrame([cells]).reindex(columns=rows.columns).astype(rows.dtypes)
    return pd.concat([rows, added], ignore_index=True)


def shown(column: Column, value: Value) -> str:
    """A cell as a reader would put it."""
    if isinstance(value, str):
        return value
    if pd.isna(value):
        return "empty"
    if column.kind is Kind.FLAG:
        return "yes" if value else "no"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _value(column: Column, text: str) -> Value:
    if column.kind in (Kind.TEXT, Kind.CATEGORY):
        return text
    cells = pd.Series([text], dtype="str")
    numbers = parse_flags(cells) if column.kind is Kind.FLAG else NumberCells(cells).values(".")
    is_outside = numbers.clip(column.low, column.high) != numbers
    if is_outside.iloc[0]:
        raise PipelineError(f"--set {column.name}: {text!r} is not {Rule.of(column)}")
    return float(numbers.iloc[0])


def read_changes(changes: Sequence[str], columns: Sequence[Column]) -> dict[Column, Value]:
    """The values that texts such as `board_size=9` give to some of the columns."""
    by_name = {column.name: column for column in columns}
    values = {}
    for change in changes:
        name, _, text = (part.strip() for part in change.partition("="))
        if not text:
            raise PipelineError(f"--set takes COLUMN=VALUE, and got {change!r}")
        if name not in by_name:
            choices = get_close_matches(name, by_name) or by_name
            raise PipelineError(f"--set: {name!r} is no column that can be changed. Try: {', '.join(choices)}")
        values[by_name[name]] = _value(by_name[name], text)
    return values
