"""DuckDB views of a home's stored tables. A view whose table is not built yet is empty."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
import pyarrow.dataset
import pyarrow.parquet as pq

from deal_pipeline.errors import PipelineError
from deal_pipeline.schema import TABLES, Kind, Table
from deal_pipeline.settings.expressions import locked_connection

YEARS = "[0-9][0-9][0-9][0-9]"
SQL_TYPES = {
    Kind.TEXT: "TEXT",
    Kind.CATEGORY: "TEXT",
    Kind.INTEGER: "BIGINT",
    Kind.DATE: "DATE",
    Kind.TIME: "TIMESTAMP",
}
_FORECAST = "study TEXT, year BIGINT, id TEXT"
_PLACE = "table_name TEXT, file TEXT, row_number BIGINT"


@dataclass(frozen=True)
class View:
    files: str
    # The columns that it has even when empty.
    columns: str
    query: str = "FROM stored"

    @property
    def types(self) -> dict[str, str]:
        return dict(column.split() for column in self.columns.split(", "))


def _table_view(table: Table) -> View:
    columns = (f"{column.name} {SQL_TYPES.get(column.kind, 'DOUBLE')}" for column in table.columns)
    # Events come from the files and from the headlines.
    folders = "*_events" if table.name == "events" else f"valid_{table.name}"
    return View(f"warehouse/{folders}/{YEARS}.parquet", ", ".join(columns))


VIEWS = {
    **{name: _table_view(table) for name, table in TABLES.items()},
    "rejects": View("warehouse/valid_*/all.rejects.parquet", f"{_PLACE}, reason TEXT"),
    "conflicts": View("warehouse/valid_*/all.conflicts.parquet", f"{_PLACE}, key TEXT, value TEXT, kept TEXT"),
    "revisions": View("warehouse/valid_deals/all.revisions.parquet", "deal_id TEXT, value TEXT, known_on DATE"),
    "company_ratios": View(f"warehouse/company_ratios/{YEARS}.parquet", "year BIGINT, ticker TEXT"),
    "peer_percentiles": View(f"warehouse/peer_percentiles/{YEARS}.parquet", "year BIGINT, ticker TEXT"),
    "examples": View(f"warehouse/studies/*/examples/{YEARS}.parquet", f"{_FORECAST}, outcome DOUBLE, happened_on DATE"),
    "features": View(f"warehouse/studies/*/examples/{YEARS}.features.parquet", _FORECAST),
    "left_out": View("warehouse/studies/*/examples/all.left_out.parquet", f"{_FORECAST}, reason TEXT"),
    "match_rates": View(
        "warehouse/studies/*/examples/all.matches.parquet", "study TEXT, link TEXT, year BIGINT, rate DOUBLE"
    ),
    "withheld": View(
        f"warehouse/studies/*/split/{YEARS}.withheld.parquet", "study TEXT, year BIGINT, feature TEXT, reason TEXT"
    ),
    "scores": View(f"warehouse/studies/*/scores/{YEARS}.parquet", f"{_FORECAST}, recipe TEXT, score DOUBLE"),
    "forecasts": View(
        f"warehouse/studies/*/forecasts/{YEARS}.parquet",
        f"{_FORECAST}, name TEXT, as_of DATE, probability DOUBLE, outcome DOUBLE",
    ),
    "contributions": View(
        f"warehouse/studies/*/explanations/{YEARS}.parquet",
        f"{_FORECAST}, feature TEXT, log_odds DOUBLE",
        "UNPIVOT stored ON COLUMNS(* EXCLUDE (study, year, id)) INTO NAME feature VALUE log_odds",
    ),
    "metrics": View("warehouse/studies/*/metrics/all.parquet", "study TEXT, year BIGINT, recipe TEXT, roc_auc DOUBLE"),
    "drift": View(
        "warehouse/studies/*/drift/all.parquet", "study TEXT, year BIGINT, feature TEXT, kind TEXT, detail TEXT"
    ),
    "screens": View(
        "warehouse/studies/*/screen/all.parquet", f"{_FORECAST}, probability DOUBLE, rank BIGINT, band TEXT"
    ),
    "company_odds": View(
        "warehouse/studies/*/company_odds/all.parquet",
        "study TEXT, id TEXT, name TEXT, as_of DATE, probability DOUBLE, rank BIGINT, base_rate DOUBLE, "
        "model_year BIGINT, snapshot_on DATE, return_since_pct DOUBLE, events_since TEXT, warning TEXT",
    ),
    "experiment_results": View(
        "warehouse/experiments/*/results/all.parquet", "experiment TEXT, year BIGINT, recipe TEXT, roc_auc DOUBLE"
    ),
    "trials": View(
        "warehouse/trials/*/all.parquet",
        "study TEXT, trial TEXT, against TEXT, against_roc_auc DOUBLE, roc_auc DOUBLE, gain DOUBLE, "
        "gain_low DOUBLE, gain_high DOUBLE",
    ),
    "deal_odds": View(
        "warehouse/studies/completion/odds/all.history.parquet",
        "deal_id TEXT, day BIGINT, as_of DATE, failure_probability DOUBLE, break_probability DOUBLE",
    ),
    "deal_steps": View(
        "warehouse/studies/completion/odds/all.steps.parquet",
        "deal_id TEXT, place BIGINT, step TEXT, failure_change DOUBLE, break_change DOUBLE",
    ),
    "deal_sheet": View(
        "warehouse/studies/completion/deal_sheet/all.parquet",
        "deal_id TEXT, target_ticker TEXT, days_pending BIGINT, failure_probability DOUBLE, expected_close_on DATE, "
        "break_probability DOUBLE, probably_over TEXT",
    ),
    "book": View(
        "warehouse/desk/book/all.parquet",
        "deal_id TEXT, ticker TEXT, state TEXT, shares DOUBLE, gain_if_completed_usd DOUBLE, "
        "loss_if_broken_usd DOUBLE, expected_gain_usd DOUBLE, note TEXT",
    ),
    "changes": View(
        "warehouse/desk/changes/all.parquet",
        "kind TEXT, deal_id TEXT, ticker TEXT, name TEXT, dated_on DATE, detail TEXT, change DOUBLE, "
        "is_watched BOOLEAN",
        "SELECT kind, deal_id, ticker, name, dated_on, detail, change, is_watched FROM stored",
    ),
    "backtest": View("warehouse/studies/completion/backtest/all.parquet", "strategy TEXT, sharpe DOUBLE"),
    "trades": View(
        "warehouse/studies/completion/backtest/all.trades.parquet", "deal_id TEXT, return_pct DOUBLE, note TEXT"
    ),
    "retractions": View("published/_retractions/[0-9]*.parquet", "batch BIGINT, retracted_at TIMESTAMP, why TEXT"),
    "published": View(
        "published/[0-9]*.parquet",
        f"{_FORECAST}, batch BIGINT, probability DOUBLE, published_at TIMESTAMP, is_retracted BOOLEAN",
        "SELECT *, batch IN (SELECT batch FROM retractions) AS is_retracted FROM stored",
    ),
}


def connect(home: Path, names: list[str]) -> duckdb.DuckDBPyConnection:
    """A connection with these views, which can open no file: Arrow reads the views' files for it.

    Where DuckDB may read a folder it may also write there, even from within a SELECT.
    """
    connection = locked_connection()
    # In a schema of their own, SHOW TABLES does not list them.
    connection.execute("CREATE SCHEMA files")
    for name in names:
        if files := sorted(home.glob(VIEWS[name].files)):
            stored = _stored(connection, name, files)
            connection.execute(f"CREATE VIEW {name} AS WITH stored AS ({stored}) {VIEWS[name].query}")
        else:
            connection.execute(f"CREATE TABLE {name} ({VIEWS[name].columns})")
    return connection


def of_frames(frames: dict[str, list[Any]]) -> duckdb.DuckDBPyConnection:
    """Views of these names over pandas frames, in place of stored files."""
    import pandas as pd

    connection = connect(Path(), [])
    for name, parts in frames.items():
        if filled := [part for part in parts if len(part)]:
            connection.register(name, pd.concat(filled, ignore_index=True))
        else:
            connection.execute(f"CREATE TABLE {name} ({VIEWS[name].columns})")
    return connection


def _stored(connection: duckdb.DuckDBPyConnection, name: str, files: list[Path]) -> str:
    """Registers the files as `files.NAME`, and gives a query of them in which a day is a DATE."""
    schema = pa.unify_schemas([pq.read_schema(path) for path in files], promote_options="permissive")
    connection.execute("USE files")
    connection.from_arrow(pyarrow.dataset.dataset(files, schema, format="parquet")).create_view(name)
    connection.execute("USE main")
    days = [field.name for field in schema if pa.types.is_timestamp(field.type) and not field.name.endswith("_at")]
    as_dates = ", ".join(f'"{day}"::DATE AS "{day}"' for day in days)
    return f"SELECT * {f'REPLACE ({as_dates})' if days else ''} FROM files.{name}"


@contextmanager
def opened_for(home: Path, text: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """Only the views that the query names are opened; all of them if it names none."""
    words = set(re.findall(r"\w+", text.lower()))
    words |= {"retractions"} if "published" in words else set()
    try:
        with connect(home, [name for name in VIEWS if name in words] or list(VIEWS)) as connection:
            yield connection
    except duckdb.CatalogException as error:
        raise PipelineError(f"{str(error).splitlines()[0]} The views are: {', '.join(VIEWS)}") from error
    except duckdb.PermissionException as error:
        raise PipelineError("sql reads the home's views, and opens no file. To save a result, use --csv") from error
    except (duckdb.Error, pa.ArrowException) as error:
        raise PipelineError(str(error)) from error


def rows_of(result: duckdb.DuckDBPyConnection) -> Iterator[tuple[Any, ...]]:
    while rows := result.fetchmany(10_000):
        yield from rows
