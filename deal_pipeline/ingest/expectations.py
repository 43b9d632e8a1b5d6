"""A Great Expectations suite generated from a table's schema, run on the rows as the files gave them."""

import os
from typing import Any

import pandas as pd

from deal_pipeline.ingest.faults import MAX_BAD_SHARE, MIN_BAD_ROWS
from deal_pipeline.schema import Table

RESULT_COLUMNS = ["expectation", "column", "passed", "unexpected"]
# Enough to judge a share, and it keeps the suite's memory flat on tens of millions of rows.
MAX_ROWS_CHECKED = 500_000


def _expectations(table: Table, rows: int) -> list[Any]:
    from great_expectations import expectations as expect

    mostly = max(0, 1 - max(MAX_BAD_SHARE, MIN_BAD_ROWS / rows))
    suite: list[Any] = [
        expect.ExpectTableColumnsToMatchSet(column_set=table.names),
        expect.ExpectTableRowCountToBeBetween(min_value=1),
    ]
    for column in table.columns:
        if column.required:
            suite.append(expect.ExpectColumnValuesToNotBeNull(column=column.name, mostly=mostly))
        if column.choices:
            suite.append(expect.ExpectColumnValuesToBeInSet(column=column.name, value_set=list(column.choices)))
        if column.low is not None or column.high is not None:
            suite.append(
                expect.ExpectColumnValuesToBeBetween(column=column.name, min_value=column.low, max_value=column.high)
            )
    return suite


def run_suite(rows: pd.DataFrame, table: Table) -> pd.DataFrame:
    """One row an expectation."""
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("files").add_dataframe_asset(table.name)
    sample = rows[table.names].iloc[:: len(rows) // MAX_ROWS_CHECKED + 1]
    batch = asset.add_batch_definition_whole_dataframe("rows").get_batch({"dataframe": sample})
    outcome = batch.validate(gx.ExpectationSuite(table.name, _expectations(table, len(rows))), result_format="BASIC")
    results = [
        (
            result.expectation_config.type,
            result.expectation_config.kwargs.get("column", ""),
            bool(result.success),
            int(result.result.get("unexpected_count") or 0),
        )
        for result in outcome.results
        if result.expectation_config
    ]
    return pd.DataFrame(sorted(results), columns=RESULT_COLUMNS)
