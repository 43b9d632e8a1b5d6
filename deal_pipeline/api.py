"""For notebooks: score new rows, query a home's tables, and open a fold. Each loads only what it needs."""

import tempfile
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from deal_pipeline.warehouse.files import existing_home

if TYPE_CHECKING:
    from deal_pipeline.training.notebook import OpenFold


def score(
    home: str | Path, rows: str | Path | pd.DataFrame, study: str | None = None, as_of: str | date | None = None
) -> pd.DataFrame:
    """One row per row and study, with its `probability` and `reasons`, or a `note` that says why it has none.

    `rows` is a file of deals or companies in any layout that the home can read, or a frame with such headers.
    With `as_of`, companies are brought up to the prices and events of that day.
    """
    from deal_pipeline.scoring import score_file

    home = existing_home(Path(home))
    if not isinstance(rows, pd.DataFrame):
        return score_file(home, Path(rows), study, as_of)
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder) / "frame.csv", index=False)
        return score_file(home, path, study, as_of)


def fold(home: str | Path, study: str, year: int) -> OpenFold:
    """A year's training and test rows as the last run left them, and each recipe as a fitted estimator."""
    from deal_pipeline.training.notebook import open_fold

    return open_fold(existing_home(Path(home)), study, year)


def sql(home: str | Path, text: str) -> pd.DataFrame:
    """The result of a DuckDB query on the home's views."""
    from deal_pipeline.warehouse.views import opened_for

    with opened_for(existing_home(Path(home)), text) as connection:
        return connection.execute(text).df()
