"""A file's amounts in dollars."""

from collections import Counter

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.faults import MAX_BAD_SHARE
from deal_pipeline.ingest.layout import Layout
from deal_pipeline.ingest.money import MINOR_UNITS, currency_codes, dollars_per_unit, marked_currency
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates

# Twenty trillion dollars: several times the largest company.
MAX_MUSD = 2e7


def convert_amounts(rows: pd.DataFrame, table: Table, layout: Layout, reader: ColumnReader) -> list[str]:
    """Converts in place, and gives a note on the amounts that are withheld."""
    # A file that names currencies row by row has no default for the rows where it does not.
    stated = rows.currency if rows.currency.notna().any() else rows.currency.fillna(layout.currency or np.nan)
    rows["currency"] = currency_codes(stated)
    on = row_dates(rows, table)
    if layout.converted_on_end_date:
        on = rows.resolved_on.fillna(on)
    withheld: Counter[str] = Counter()
    stated_rate, is_usable = dollars_per_unit(rows.currency, on), rows.reason.isna()
    for name, marks in reader.marks.items():
        currency, rate = rows.currency, stated_rate
        if len(marks):
            currency = marked_currency(marks.reindex(rows.index), rows.currency)
            rate = dollars_per_unit(currency, on)
        if name.endswith("_musd"):
            # Beside a price in pence, a total may be in pounds or in pence.
            rate = rate.mask(currency.isin(list(MINOR_UNITS)))
            is_vast = rows[name].abs() * rate > MAX_MUSD
            if is_vast.sum() > MAX_BAD_SHARE * rows[name].count():
                raise PipelineError(
                    f"column {layout.columns[name].headers[0]!r} is too large to be in millions, as in row "
                    f"{is_vast.idxmax()}. Set this file's `units.{name}`: 1e-6 for whole amounts, 0.001 for thousands"
                )
            reader.drop(rows, name, is_vast)
        withheld.update(currency[rows[name].notna() & rate.isna() & is_usable].fillna("not stated"))
        rows[name] *= rate
    codes = ", ".join(code for code, _ in withheld.most_common(5))
    note = f"{withheld.total():,} amounts are withheld: their `currency` ({codes}) is unclear or has no rate that day"
    return [note] if withheld else []
