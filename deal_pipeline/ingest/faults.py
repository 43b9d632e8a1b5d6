"""Why a row cannot be used, and when a whole file cannot."""

import re

import pandas as pd

from deal_pipeline.ingest.identity import groups
from deal_pipeline.ingest.layout import fold
from deal_pipeline.ingest.locating import Located
from deal_pipeline.schema import Kind, Table

MAX_BAD_SHARE = 0.3
# Unknown status words usually stand for one outcome, so dropping even a few would bias every forecast.
MAX_UNKNOWN_STATUS_SHARE = 0.02
MIN_BAD_ROWS = 10
# A second header comes before the rows that it spoils, so it is among the first bad ones.
MAX_HEADER_SUSPECTS = 1_000
# Some programs leave out a row's empty last cells. Where more rows than this are short, one more shows nothing.
MAX_SHORT_SHARE = 0.05
SUMMARY_WORD = r"(?i)(?:grand|sub)?\W*(?:totals?|sum|average|avg|mean|median)\b[\W\d]*(?:companies|rows)?\W*"
# A footer starts with a sign or a telling word, or holds a label or a sentence.
FOOTER = r"(?i)[#*©(]|(?:source|notes?|end|generated|exported|downloaded|copyright)\b|.*:(?:\s|$)|(?:\S+\s+){6}"


def is_too_many(bad: int, total: int) -> bool:
    """Whether so many rows or cells are bad that the file is at fault."""
    return bad >= MIN_BAD_ROWS and bad / total >= MAX_BAD_SHARE


def required_reasons(empty: dict[tuple[str, ...], pd.Index], unreadable: dict[str, pd.Series]) -> list[pd.Series]:
    """The suite's findings in the required columns, as the reasons of their rows."""
    found = []
    for group, rows in empty.items():
        # An unreadable announcement date must not turn a deal into a rumour or an undated row.
        found += [_bad_cell_reasons(name, unreadable[name]) for name in group if name in unreadable]
        found.append(pd.Series(f"{group[0]} is empty", rows, dtype="str"))
    return found


def _bad_cell_reasons(name: str, cells: pd.Series) -> pd.Series:
    prefix = "unknown status word" if name == "status" else f"{name} is unreadable or out of range"
    return pd.Series([f"{prefix}: {cell[:80]!r}" for cell in cells], cells.index, dtype="str")


def as_reasons(faults: dict[str, pd.Series]) -> list[pd.Series]:
    """For each fault, its text in the rows that it marks."""
    return [pd.Series(text, is_faulty.index[is_faulty], dtype="str") for text, is_faulty in faults.items()]


def first_reasons(reasons: list[pd.Series], index: pd.Index) -> pd.Series:
    """Each row's first reason, missing where it has none."""
    found = pd.concat(reasons)
    return found[~found.index.duplicated()].reindex(index)


def spill_reasons(found: Located, filled: pd.DataFrame) -> pd.Series:
    """The reason of each row of a text file in which a stray delimiter, as in 1,500, has shifted the cells."""
    cells = found.sheet.cells
    last_header = max(place for place, header in enumerate(found.headers) if header.strip())
    if not found.sheet.delimiter or last_header == cells.columns[-1]:
        return pd.Series(index=filled.index[:0], dtype="str")
    # A cell that a line lacks is missing, and one that it leaves empty is not.
    widths = cells.loc[:, last_header:].notna().sum(axis=1)
    extra = widths[filled.index] - widths[found.header_row]
    overflows = filled.loc[:, last_header + 1 :].any(axis=1)
    # Neither a delimiter that ends every row nor a well-filled column under an empty header is a shift.
    spills = (extra > extra[extra >= 0].min()) | (overflows & ((extra > 0) | (overflows.mean() < 0.5)))
    reason = f"the row has more cells than the header: quote any cell that holds {found.sheet.delimiter!r}"
    return pd.Series(reason, spills.index[spills], dtype="str")


def cut_short(found: Located, body: pd.DataFrame) -> str | None:
    """The fault of a text file that stops in the middle of a row. One that lacks only its last line break has none."""
    if not found.sheet.ends_mid_line or body.index[-1] != found.sheet.cells.index[-1]:
        return None
    last_header = max(place for place, header in enumerate(found.headers) if header.strip())
    # A cell that a line lacks is missing, and one that it leaves empty is not.
    is_short = body[last_header].isna()
    first_cell = body.iloc[-1, 0]
    is_footer = re.match(FOOTER, first_cell) or re.fullmatch(SUMMARY_WORD, first_cell)
    if is_footer or not is_short.iloc[-1] or is_short.iloc[:-1].mean() > MAX_SHORT_SHARE:
        return None
    return (
        f"it looks cut short: its last row, {body.index[-1]}, stops after {body.iloc[-1].count()} of "
        f"{last_header + 1} cells. Download it again or, if it is whole, end that row with a line break"
    )


def is_summary_row(companies: pd.DataFrame) -> pd.Series:
    """Whether each row is a spreadsheet's total or average: a word for one is all that names it."""
    has_word = companies.ticker.str.fullmatch(SUMMARY_WORD)
    # A short word, such as SUM, can be a ticker. Only the lack of a name that others have tells them apart.
    may_be_ticker = (companies.ticker.str.len() <= 4) & companies.name.isna().all()
    is_named = companies.name.notna() & ~companies.name.str.fullmatch(SUMMARY_WORD)
    return has_word & ~may_be_ticker & ~is_named


def second_header(found: Located, table: Table, reason: pd.Series) -> str | None:
    """Exports pasted into one file can be read only if their columns agree. A row next to the header is its label."""
    cells = found.sheet.cells
    first = found.header_row
    suspects = cells.index[cells.index < first - 1].union(reason.iloc[1:].dropna().index[:MAX_HEADER_SUSPECTS])
    headers = list(map(fold, found.written))
    known = found.layout.headers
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
    is_repeated = group.duplicated(keep=False)
    if not is_repeated.any():
        return None
    numbers = [column.name for column in table.columns if column.kind is Kind.NUMBER]
    varies = usable.loc[is_repeated, numbers].groupby(group).nunique().gt(1).any(axis=1)
    if varies.sum() <= group.nunique() / 2:
        return None
    first, second = group.index[group == varies.idxmax()][:2]
    return (
        f"most companies have several rows for one {table.dated_by[0]}, such as rows {first} and {second}. "
        f"Keep only the last of each{', or give each a period_ended_on' * (table.name == 'companies')}"
    )


def too_many_bad_values(reason: pd.Series, failures: list[str]) -> str | None:
    """What refuses a file: its rejected rows, or its failed expectations, which get a line each."""
    cause = _too_many_bad_rows(reason)
    if failures and not cause:
        cause = (
            "too many of its cells are bad. Correct them, say what they mean with `columns.NAME.words`, "
            'or set `columns.NAME = ""` to leave a column out'
        )
    return "\n  ".join([cause, *failures]) if cause else None


def _too_many_bad_rows(reason: pd.Series) -> str | None:
    bad = reason.dropna()
    statuses = bad[bad.str.startswith("unknown status word")]
    if len(statuses) >= MIN_BAD_ROWS and len(statuses) > MAX_UNKNOWN_STATUS_SHARE * len(reason):
        words = ", ".join(statuses.str.split(": ", n=1).str[1].value_counts().index[:8])
        return f"{len(statuses):,} rows have an unknown status word ({words}). Map each under [deals.statuses]"
    if len(bad) and (len(bad) == len(reason) or is_too_many(len(bad), len(reason))):
        cause = bad.str.split(":").str[0].mode()[0]
        example = bad[bad.str.startswith(cause)]
        return f"{len(bad):,} of {len(reason):,} rows are bad, such as row {example.index[0]}: {example.iloc[0]}"
    return None
