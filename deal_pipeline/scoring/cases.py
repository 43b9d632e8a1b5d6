"""What is asked of a study, and the cases that it makes of the rows."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.settings import Settings
from deal_pipeline.studies.study import Candidates
from deal_pipeline.training.plan import Plan
from deal_pipeline.warehouse.store import Store

TOO_OLD = "it is older than the first model"


@dataclass(frozen=True)
class Request:
    """A file's rows, to be scored by one study."""

    store: Store
    settings: Settings
    plan: Plan
    rows: pd.DataFrame
    # The years that have stored models.
    years: set[int]
    as_of: date | None

    @property
    def day(self) -> pd.Timestamp:
        """The day on which the question is asked."""
        return pd.Timestamp(self.as_of or date.today())


@dataclass(frozen=True)
class Cases:
    """What a study makes of a file's rows."""

    # Each case's features and `warning`, and either its `model_year` or a `note` that says why it has no forecast.
    rows: pd.DataFrame
    market: Market
    # The file's rows that the forecasts rest on.
    given: pd.DataFrame
    # Takes rows like those, and gives the features that each row's own cells make, in the rows' order.
    features_of: Callable[[pd.DataFrame], pd.DataFrame]


def with_models(candidates: Candidates, years: set[int]) -> pd.DataFrame:
    """The candidates, each with a `note` or a `model_year`. A later model than its own year's has seen its future."""
    rows = candidates.rows
    model_year = rows.year.map(lambda own: max((year for year in years if year <= own), default=None))
    note = candidates.reasons
    return rows.assign(note=note.mask(note.isna() & model_year.isna(), TOO_OLD), model_year=model_year)


def stale_history(accounts: dict[str, ValidTable], market: Market, as_of: pd.Series) -> pd.Series:
    """For each row, a warning on each of the home's tables that ends too early to give it a history."""
    warnings = pd.Series("", as_of.index, dtype="str")
    for table in ("deals", "campaigns"):
        if table in market.coverage:
            last = accounts[table].data_end
            warning = f"the home's history ends on {last} for {table}, so counts of them are missing; "
            warnings = warnings.mask(as_of > market.counted_through[table], warnings + warning)
    return warnings
