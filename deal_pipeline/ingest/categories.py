"""One spelling for each category, so that gb, GB and GB. are one country to a model."""

import unicodedata

import pandas as pd

from deal_pipeline.schema import Kind, Table
from deal_pipeline.schema.dating import row_dates


def _key(value: str) -> str:
    """Other signs stay, as BBB+ is not BBB-."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".\u3002")


def in_one_spelling(rows: pd.DataFrame, table: Table, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """That of the `known` rows, or else the earliest, so that later data renames nothing."""
    names = [column.name for column in table.columns if column.kind is Kind.CATEGORY and not column.choices]
    if not names:
        return rows
    own = _earliest_first(rows, table, names)
    usual = [*([] if known is None else _earliest_first(known, table, names)), *own]
    spellings = {_key(value): value for value in reversed(usual)}
    changes = {value: spelling for value in own if (spelling := spellings[_key(value)]) != value}
    return rows.assign(**{name: rows[name].replace(changes) for name in names}) if changes else rows


def _earliest_first(rows: pd.DataFrame, table: Table, names: list[str]) -> list[str]:
    """Of one day's spellings, the commonest comes first."""
    on = row_dates(rows, table)
    counts = pd.concat(pd.DataFrame({"on": on, "value": rows[name]}) for name in names).value_counts().reset_index()
    return list(counts.sort_values(["on", "count", "value"], ascending=[True, False, True]).value.unique())
