"""Whether a table has fallen behind, or its newest snapshot has lost columns."""

from datetime import date, timedelta

import pandas as pd

# Snapshots come once a year; every other table should gain rows each month.
FRESH_DAYS = {"companies": 455}
USUAL_FRESH_DAYS = 35
# A column is lost if it was filled for this share of companies, and now is for under a tenth as many.
WELL_FILLED_SHARE = 0.2
LOST_SHARE = 0.1


def fresh_through(table: str, covered_through: date) -> date:
    """The last day on which a table that ends on some date is still fresh."""
    return covered_through + timedelta(days=FRESH_DAYS.get(table, USUAL_FRESH_DAYS))


def lost_columns(companies: pd.DataFrame) -> list[str]:
    """The columns that the snapshot before the newest had, and the newest has not."""
    filled = companies.notna().groupby(companies.year).mean()
    if len(filled) < 2:
        return []
    before = filled.iloc[-2]
    newest = filled.iloc[-1]
    return list(filled.columns[(before >= WELL_FILLED_SHARE) & (newest < LOST_SHARE * before)])
