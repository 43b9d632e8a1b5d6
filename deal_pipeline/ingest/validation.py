"""A table's usable rows as they stood on a date, and what became of every other row."""

from dataclasses import replace

import pandas as pd

from deal_pipeline.ingest.endings import with_derived_columns
from deal_pipeline.ingest.merge import Merged, merge_rows
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import as_it_stood, row_dates


def validate(rows: pd.DataFrame, table: Table, first_year: int, as_of: pd.Timestamp) -> Merged:
    """The rows merged, and as they stood on the date."""
    return on_date(merge_rows(rows, table), table, first_year, as_of)


def on_date(merged: Merged, table: Table, first_year: int, as_of: pd.Timestamp) -> Merged:
    """Kept rows come in the order of their key, so the order of files and rows changes nothing."""
    kept = as_it_stood(merged.kept, table, as_of)
    is_early = row_dates(kept, table).dt.year < first_year
    outside = {
        f"dated before first_year, {first_year}": kept.index[is_early],
        "dated after the as-of date": merged.kept.index.difference(kept.index),
    }
    rejected = [merged.kept.loc[index, ["file", "row_number"]].assign(reason=why) for why, index in outside.items()]
    kept = kept.loc[~is_early, table.names].sort_values(list(table.key), ignore_index=True)
    revisions = merged.revisions[merged.revisions.known_on <= as_of]
    return replace(
        merged,
        revisions=revisions[revisions.deal_id.isin(kept.get("deal_id", []))].reset_index(drop=True),
        kept=with_derived_columns(kept, as_of) if table.name == "deals" else kept,
        rejected=pd.concat([merged.rejected, *rejected]).astype({"reason": "str"}).sort_index(),
    )
