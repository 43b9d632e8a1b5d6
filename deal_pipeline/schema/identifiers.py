"""Identifiers of several kinds, kept in one column with their kinds: `PERMNO 90001; CUSIP 00000A10`.

So numbers of two kinds never match, and a table of millions of rows needs no further column for them.
"""

from dataclasses import replace

from deal_pipeline.schema.model import Column, Kind, Table

# The form of each kind. Those that last longest come first.
FORMS = {
    "permno": r"\d{1,6}",
    "gvkey": r"\d{6}",
    "cik": r"\d{1,10}",
    "isin": r"[A-Z]{2}[A-Z0-9]{9}\d",
    "cusip": r"[A-Z0-9*@#]{6}(?:[A-Z0-9*@#]{2}\d?)?",
}
SEPARATOR = "; "
# The columns that hold identifiers, and how the names of their parts start.
_HOLDERS = {"company_id": "", "target_id": "target_", "bidder_id": "bidder_"}


def identifier_columns(table: Table) -> dict[str, list[str]]:
    """For each column that holds identifiers, the columns of a file that go into it, such as `target_cusip`."""
    own = {column.name for column in table.columns if not column.is_identifier_part}
    holders = {holder: start for holder, start in _HOLDERS.items() if holder in own}
    return {holder: [start + kind for kind in FORMS if start + kind not in own] for holder, start in holders.items()}


def with_identifier_columns(table: Table) -> Table:
    """The table as a file may give it, with a column for each kind of identifier."""
    parts = (
        Column(name, Kind.TEXT, table[holder].known, f"Goes into `{holder}`", is_identifier_part=True)
        for holder, names in identifier_columns(table).items()
        for name in names
    )
    return replace(table, columns=(*(each for each in table.columns if not each.is_identifier_part), *parts))
