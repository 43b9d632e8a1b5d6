"""Finds which features each of a file's columns feeds, so that a column that no model reads gets a warning."""

import pandas as pd

from deal_pipeline.features.probes import features_fed
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.schema import Column, Kind, Known, Table
from deal_pipeline.scoring.cases import Cases

SNAPSHOT_DATES = ("period_ended_on", "published_on")


def _links(column: Column, table: Table) -> bool:
    """Whether a column dates a row or links it to other tables. It then serves every model, though it is no feature."""
    is_identity = column.known is Known.EXPORT or column.name.endswith(("_name", "_ticker", "_id"))
    return not column.is_users and (is_identity or column.name in (*table.dated_by, *SNAPSHOT_DATES))


def _may_be_learned(column: Column, known: pd.DataFrame) -> bool:
    """A flag that the home's rows never fill can only make a category that no model has seen."""
    is_new_flag = column.kind is Kind.FLAG and known[column.name].isna().all()
    return column.known is not Known.RESOLUTION and not is_new_flag


def features_by_header(cases: Cases, table: Table, summary: FileSummary) -> dict[str, set[str]]:
    """The features that each of the file's headers feeds, but for those that date or link its rows."""
    rows = cases.given
    named = {header: names.split(", ") for header, use, names in summary.columns if use == "used"}
    given = {
        header: [table[name] for name in names if not _links(table[name], table)] for header, names in named.items()
    }
    known = getattr(cases.market, table.name)
    probed = [column for columns in given.values() for column in columns if _may_be_learned(column, known)]
    fed = features_fed(rows, probed, cases.features_of)
    return {
        header: {feature for column in columns for feature in fed.get(column.name, ())}
        for header, columns in given.items()
        if any(column.known is Known.RESOLUTION or rows[column.name].notna().any() for column in columns)
    }
