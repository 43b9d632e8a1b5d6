"""What the schema asks of a value, as expectations, and the rows in which Great Expectations finds otherwise."""

import os
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd

from deal_pipeline.schema import Column, Kind

if TYPE_CHECKING:
    from great_expectations.core.batch_definition import BatchDefinition
    from great_expectations.expectations import Expectation

KIND_WORDS = {
    Kind.TEXT: "text",
    Kind.CATEGORY: "text",
    Kind.NUMBER: "a number",
    Kind.INTEGER: "a whole number",
    Kind.FLAG: "yes or no",
    Kind.DATE: "a date",
    Kind.TIME: "a date or time",
}
# Only the complete format lists every unexpected value's place.
RESULT_FORMAT = {"result_format": "COMPLETE", "partial_unexpected_count": 0, "return_unexpected_index_query": False}


@dataclass(frozen=True)
class Rule:
    """A value of this kind is there, within the bounds and among the choices."""

    kind: Kind
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: Column) -> Rule:
        """The rule for a column's filled cells."""
        return cls(column.kind, column.low, column.high, column.choices)

    def __str__(self) -> str:
        kind = KIND_WORDS[self.kind]
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        if self.low is not None and self.high is not None:
            return f"{kind} from {self.low:g} to {self.high:g}"
        if self.low is not None:
            return f"{kind} of {self.low:g} or more"
        if self.high is not None:
            return f"{kind} of {self.high:g} or less"
        return kind

    def expectations(self, column: str) -> list[Expectation]:
        """The rule as Great Expectations states it."""
        from great_expectations import expectations as expect

        # A cell that could not be parsed has no value, so the first expectation finds it.
        suite: list[Expectation] = [expect.ExpectColumnValuesToNotBeNull(column=column)]
        if self.low is not None or self.high is not None:
            suite.append(expect.ExpectColumnValuesToBeBetween(column=column, min_value=self.low, max_value=self.high))
        if self.choices:
            suite.append(expect.ExpectColumnValuesToBeInSet(column=column, value_set=list(self.choices)))
        return suite

    def distinct(self, values: pd.Series) -> pd.Series:
        """One of each value that the rule can tell apart. With no bounds or choices, it sees only filled and empty."""
        if self == Rule(self.kind):
            return values[~values.isna().duplicated()]
        return pd.Series(values.unique())

    def has_nothing_to_find(self, values: pd.Series) -> bool:
        """Whether a cheap look shows that every expectation would pass. It never decides a cell's fate."""
        return not (
            values.isna().any()
            or (self.low is not None and values.min() < self.low)
            or (self.high is not None and values.max() > self.high)
            or (self.choices and not values.isin(self.choices).all())
        )


def unexpected_values(rule: Rule, columns: list[pd.Series]) -> pd.Series:
    """The values in these columns that break the rule, by Great Expectations' `unexpected_index_list`."""
    # Millions of rows hold few distinct values, and each call has a fixed cost, so the columns share one batch.
    distinct = pd.concat([rule.distinct(values) for values in columns], ignore_index=True)
    batch = _batch_definition().get_batch({"dataframe": distinct.to_frame("value")})
    places: set[int] = set()
    for expectation in rule.expectations("value"):
        outcome = batch.validate(expectation, result_format=RESULT_FORMAT)
        places.update(outcome.result["unexpected_index_list"])
    return distinct.take(sorted(places))


@cache
def _batch_definition() -> BatchDefinition[None]:
    """The way into a context that lives in memory, sends nothing and draws no progress bars."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("files").add_dataframe_asset("values")
    return asset.add_batch_definition_whole_dataframe("distinct")
