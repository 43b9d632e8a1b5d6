"""The market that features draw on, from the stored tables."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import peer_percentiles
from deal_pipeline.schema import TABLES
from deal_pipeline.stages import tables
from deal_pipeline.stages.build import Build, once
from deal_pipeline.warehouse.files import digest

Names = tuple[str, ...]


def with_percentiles(rows: pd.DataFrame, ranks: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([rows, ranks.drop(columns=["year", "ticker"])], axis=1)


@once
def _snapshots(build: Build) -> pd.DataFrame:
    rows, years = tables.ratio_rows(build), tables.stored(build, "peer_percentiles").facts["years"]
    return with_percentiles(
        rows, build.store.read_years("peer_percentiles", years) if years else peer_percentiles(rows, rows)
    )


def coverage(build: Build, names: Names) -> dict[str, tuple[pd.Timestamp, pd.Timestamp]]:
    spans = {name: tables.stored(build, f"valid_{name}").facts["coverage"] for name in names}
    return {name: (pd.Timestamp(span[0]), pd.Timestamp(span[1])) for name, span in spans.items() if span}


def _missing_years(build: Build, names: Names) -> dict[str, list[int]]:
    return {name: tables.stored(build, f"valid_{name}").facts["missing_years"] for name in names}


def data_end(build: Build, names: Names) -> pd.Timestamp:
    """The as-of date or, if earlier, the last day that the deals speak of; for a study of companies, any table."""
    ends = {name: last for name, (_, last) in coverage(build, names).items()}
    if "deals" in ends and "prices" in names:
        return max(ends["deals"], pd.Timestamp(tables.stored(build, "valid_deals").facts["last_end"]))
    return max(ends.values(), default=build.as_of)


def data_hash(build: Build, names: Names) -> str:
    """Brings the tables up to date, and hashes all that a market of them holds."""
    contents = [tables.content(tables.valid(build, name)) for name in names]
    tables.percentiles(build)
    return digest(contents, coverage(build, names), _missing_years(build, names), data_end(build, names))[:16]


@once
def stored_market(build: Build, names: Names) -> Market:
    return Market(
        **{name: tables.valid_rows(build, name) if name in names else tables.no_rows(build, name) for name in TABLES},
        snapshots=_snapshots(build),
        coverage=coverage(build, names),
        missing_years=_missing_years(build, names),
        schemas={name: build.settings.table(name) for name in TABLES},
        as_of=data_end(build, names),
    )
