"""End dates that have not come yet. Reading a file never asks what day it is, so they are found afterwards."""

from dataclasses import replace
from datetime import date

import pandas as pd

from deal_pipeline.ingest.deals import DISCLOSURE_DELAY, settle_dates
from deal_pipeline.ingest.reader import FileSummary


def without_future_ends(
    deals: pd.DataFrame, summary: FileSummary, known_after_days: int, today: date
) -> tuple[pd.DataFrame, FileSummary]:
    """One file's deals and its summary, with each end in the future counted as a bad cell.

    A deal that has ended did so by today. A later date is a slip, and would make it pending again.
    """
    is_slip = deals.resolved_on > pd.Timestamp(today) + DISCLOSURE_DELAY
    if not is_slip.any():
        return deals, summary
    first = deals[is_slip].iloc[0]
    example = f"row {first.row_number}: '{first.resolved_on.date()}'"
    bad_cells = summary.bad_cells.get("resolved_on", 0) + int(is_slip.sum())
    deals, notes = settle_dates(deals.assign(resolved_on=deals.resolved_on.mask(is_slip)), known_after_days)
    return deals, replace(
        summary,
        bad_cells=summary.bad_cells | {"resolved_on": bad_cells},
        bad_examples={"resolved_on": example} | summary.bad_examples,
        notes=list(dict.fromkeys([*summary.notes, *notes])),
    )
