"""Why a row cannot be used, and when a whole file cannot."""

import pandas as pd

from deal_pipeline.ingest.identity import groups
from deal_pipeline.ingest.layout import fold, required_groups
from deal_pipeline.ingest.locating import Located
from deal_pipeline.schema import Kind, Table

MAX_BAD_SHARE = 0.3
# Unknown status words usually stand for one outcome, so dropping even a few would bias every forecast.
MAX_UNKNOWN_STATUS_SHARE = 0.02
MIN_BAD_ROWS = 10
# A second header comes before the rows that it spoils, so it is among the first bad ones.
MAX_HEADER_SUSPECTS = 1_000


def required_faults(rows: pd.DataFrame, table: Table, unreadable: dict[str, pd.Series]) -> dict[str, pd.Series]:
    faults = {}
    # An unreadable announcement date must not turn a deal into a rumour or an undated row.
    for group in required_groups(table):
        for name in group:
            if name in unreadable:
                faults[f"{name} cannot be read"] = pd.Series(rows.index.isin(unreadable[name].index), rows.index)
        faults[f"{group[0]} is empty"] = rows[list(group)].isna().all(axis=1)
    return faults


def reasons(faults: dict[str, pd.Series], index: pd.Index, unreadable: dict[str, pd.Series]) -> pd.Series:
    """Each row's first fault, with the offending cell where it is about one."""
    reason = pd.Series(index=index, dtype="str")
    for text, is_faulty in reversed(faults.items()):
        reason[is_faulty.index[is_faulty]] = text
    for name, cells in unreadable.items():
        rows = reason.index[reason == f"{name} cannot be read"]
        prefix = "unknown status word" if name == "status" else f"{name} is unreadable or out of range"
        reason[rows] = [f"{prefix}: {cell[:80]!r}" for cell in cells[rows]]
    return reason


def spill_faults(found: Located, filled: pd.DataFrame) -> dict[str, pd.Series]:
    """Rows of a text file in which a stray delimiter, as in 1,500, has shifted the cells."""
    cells = found.sheet.cells
    last_header = max(place for place, header in enumerate(found.headers) if header.strip())
    if not found.sheet.delimiter or last_header == cells.columns[-1]:
        return {}
    # A cell that a line lacks is missing, and one that it leaves empty is not.
    widths = cells.loc[:, last_header:].notna().sum(axis=1)
    extra = widths[filled.index] - widths[found.header_row]
    overflows = filled.loc[:, last_header + 1 :].any(axis=1)
    # Neither a delimiter that ends every row nor a well-filled column under an empty header is a shift.
    spills = (extra > extra[extra >= 0].min()) | (overflows & ((extra > 0) | (overflows.mean() < 0.5)))
    return {f"the row has more cells than the header: quote any cell that holds {found.sheet.delimiter!r}": spills}


def second_header(found: Located, table: Table, reason: pd.Series) -> str | None:
    """Exports pasted into one file can be read only if their columns agree. A row next to the header is its label."""
    cells, first = found.sheet.cells, found.header_row
    suspects = cells.index[cells.index < first - 1].union(reason.iloc[1:].dropna().index[:MAX_HEADER_SUSPECTS])
    headers, known = list(map(fold, found.headers)), found.layout.headers
    for row, *texts in cells.loc[suspects].itertuples():
        words = [fold(text) if isinstance(text, str) else "" for text in texts]
        differs = any(word not in ("", own) and {word, own} & known for word, own in zip(words, headers, strict=True))
        if (
            len(known.intersection(words)) > 1
            and (differs or row < first)
            and not found.layout.lacks(table, set(words))
        ):
            rows = f"rows {min(row, first)} and {max(row, first)}"
            return f"{rows} are both headers, and their columns differ. Save each export as its own file"
    return None


def too_fine_a_grain(rows: pd.DataFrame, table: Table) -> str | None:
    """Quarterly snapshots or intraday prices: nothing says which of a key's rows is the last."""
    if table.name not in ("companies", "prices"):
        return None
    usable = rows[rows.reason.isna()]
    group = groups(usable, table)
    numbers = [column.name for column in table.columns if column.kind is Kind.NUMBER]
    varies = usable.loc[group.duplicated(keep=False), numbers].groupby(group).nunique().gt(1).any(axis=1)
    if varies.sum() <= group.nunique() / 2:
        return None
    first, second = group.index[group == varies.idxmax()][:2]
    return (
        f"most companies have several rows for one {table.dated_by[0]}, such as rows {first} and {second}. "
        "Keep only the last of each"
    )


def too_many_bad_rows(reason: pd.Series) -> str | None:
    bad = reason.dropna()
    statuses = bad[bad.str.startswith("unknown status word")]
    if len(statuses) >= MIN_BAD_ROWS and len(statuses) > MAX_UNKNOWN_STATUS_SHARE * len(reason):
        words = ", ".join(statuses.str.split(": ", n=1).str[1].value_counts().index[:8])
        return f"{len(statuses):,} rows have an unknown status word ({words}). Map each under [deals.statuses]"
    if len(bad) and (len(bad) == len(reason) or len(bad) >= max(MIN_BAD_ROWS, MAX_BAD_SHARE * len(reason))):
        cause = bad.str.split(":").str[0].mode()[0]
        example = bad[bad.str.startswith(cause)]
        return f"{len(bad):,} of {len(reason):,} rows are bad, such as row {example.index[0]}: {example.iloc[0]}"
    return None
