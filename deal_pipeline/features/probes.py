"""Which features each column of some rows feeds, found by changing the column and working them out again."""

from collections.abc import Callable

import pandas as pd

from deal_pipeline.schema import Column, Kind

PROBED_ROWS = 30


def features_fed(
    rows: pd.DataFrame, columns: list[Column], features_of: Callable[[pd.DataFrame], pd.DataFrame]
) -> dict[str, set[str]]:
    """By column, the features that change with it. `features_of` must keep the index, and treat each row alone."""
    pairs = []
    for column in columns:
        filled = rows[rows[column.name].notna()]
        sample = filled.sample(min(PROBED_ROWS, len(filled)), random_state=0)
        pairs += [(column.name, sample.assign(**{column.name: values})) for values in _changed(sample, column)]
    fed: dict[str, set[str]] = {column.name: set() for column in columns}
    if not pairs:
        return fed
    probes = pd.concat([probe for _, probe in pairs])
    probed = pd.Series([name for name, probe in pairs for _ in probe.index])
    originals = rows.loc[probes.index.unique()]
    features = features_of(pd.concat([probes, originals], ignore_index=True))
    after = features[: len(probes)]
    before = features[len(probes) :].set_axis(originals.index).loc[probes.index].set_axis(after.index)
    differs = (after != before).fillna(True) & (after.notna() | before.notna())
    for name, is_fed in differs.groupby(probed).any().iterrows():
        fed[str(name)] = set(is_fed.index[is_fed.astype(bool)])
    return fed


def _changed(rows: pd.DataFrame, column: Column) -> list[pd.Series]:
    """The column emptied and, as an empty cell may count as 0, with other numbers."""
    values = rows[column.name]
    emptied = values.where(values.isna())
    if column.kind is Kind.FLAG:
        return [emptied, 1 - values]
    return [emptied, values / 2 + 60] if column.kind is Kind.NUMBER else [emptied]
