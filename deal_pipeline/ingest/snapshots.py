"""What every company file needs once its cells are typed: the day on which each snapshot became public."""

import pandas as pd

from deal_pipeline.ingest.identifiers import leading
from deal_pipeline.schema.dating import year_end

PERIOD_NAMING = ("gvkey", "company_id", "ticker", "currency", "year", "period_ended_on")


def settle_publication(
    companies: pd.DataFrame, lag_days: int | None, lags_years: bool
) -> tuple[pd.DataFrame, list[str]]:
    """The snapshots with `published_on` and its `year`, and a note if a lag gave any.

    With `lags_years`, a row that has only a year is for the period that ends with that year.
    """
    ended_on = companies.period_ended_on
    if lags_years:
        ended_on = ended_on.fillna(year_end(companies.year).where(companies.published_on.isna()))
    published_on = companies.published_on.fillna(ended_on + pd.Timedelta(days=lag_days or 0))
    year = published_on.dt.year.astype("Int64").fillna(companies.year)
    notes = []
    if assumed := published_on.count() - companies.published_on.count():
        notes.append(f"{assumed:,} snapshots count as public {lag_days} days after their period (publication_lag_days)")
    return companies.assign(period_ended_on=ended_on, published_on=published_on, year=year), notes


def rows_a_year_before(periods: pd.DataFrame) -> pd.Series:
    """For each row, the label of its company's row for a year earlier in the same currency, or -1."""
    company = periods.gvkey.fillna(leading(periods.company_id)).fillna(periods.ticker)
    # A year of 52 or 53 weeks may end in the first days of the next month.
    ended_on = periods.period_ended_on.fillna(year_end(periods.year)) - pd.Timedelta(days=7)
    keys = pd.DataFrame({"company": company, "currency": periods.currency.fillna(""), "month": ended_on.dt.month})
    keys = keys.assign(year=ended_on.dt.year).dropna()
    earlier = keys.assign(year=keys.year + 1, row=keys.index).drop_duplicates(list(keys))
    found = keys.merge(earlier, how="left").row.set_axis(keys.index)
    return found.reindex(periods.index).fillna(-1).astype(int)
