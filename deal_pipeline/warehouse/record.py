"""The record of published forecasts: one new file a publication, and no file is ever changed."""

from datetime import UTC, datetime
from pathlib import Path

import pandas as pd
import pyarrow as pa

from deal_pipeline.errors import PipelineError
from deal_pipeline.warehouse.encoding import parquet_bytes
from deal_pipeline.warehouse.files import write_whole

FORMAT_VERSION = 1
DTYPES = {
    "format_version": "int64",
    "batch": "int64",
    "published_at": "datetime64[us]",
    "study": "str",
    "year": "int64",
    "id": "str",
    "name": "str",
    "as_of": "datetime64[us]",
    "probability": "float64",
    "was_open": "bool",
    "is_backdated": "bool",
    "is_simulated": "bool",
    "data_hash": "str",
    "model_version": "str",
}
IDENTITY = ["year", "id", "is_simulated"]
# Less than this is rounding, such as another processor gives.
SAME_WITHIN = 1e-7


def record_files(home: Path, study: str = "*") -> list[Path]:
    return sorted((home / "published").glob(f"[0-9]*-{study}.parquet"))


def _read(path: Path) -> pd.DataFrame:
    try:
        rows = pd.read_parquet(path)
    except (OSError, pa.ArrowException) as error:
        raise PipelineError(f"{path} is damaged and cannot be rebuilt. Restore it from a backup") from error
    if rows.format_version.max() > FORMAT_VERSION:
        raise PipelineError(f"{path} was written by a newer deal-pipeline. Upgrade to read it")
    return rows


def joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Parts of the record as one frame, oldest first."""
    rows = pd.concat([part for part in parts if len(part)] or [pd.DataFrame(columns=list(DTYPES))])
    return rows.astype(DTYPES).sort_values("batch", kind="stable", ignore_index=True)


def read_record(home: Path, study: str = "*") -> pd.DataFrame:
    """The record, oldest first."""
    return joined([_read(path) for path in record_files(home, study)])


def _last_published(rows: pd.DataFrame, record: pd.DataFrame) -> pd.Series:
    latest = record.drop_duplicates(IDENTITY, keep="last")
    return rows[IDENTITY].merge(latest, how="left", on=IDENTITY).probability.set_axis(rows.index)


def publish(home: Path, study: str, forecasts: pd.DataFrame) -> int:
    """Appends the forecasts that are new or changed, and counts them."""
    record = read_record(home, study)
    # An open forecast that only a backdated run has given is still to be published for real.
    is_live = forecasts.was_open & ~forecasts.is_backdated
    before = _last_published(forecasts, record).mask(is_live, _last_published(forecasts, record[~record.is_backdated]))
    fresh = forecasts[~((forecasts.probability - before).abs() <= SAME_WITHIN)]
    if len(fresh):
        batch = 1 + max((int(path.name.split("-")[0]) for path in record_files(home)), default=0)
        now = datetime.now(UTC).replace(tzinfo=None)
        rows = fresh.assign(format_version=FORMAT_VERSION, batch=batch, published_at=now, study=study)
        content = parquet_bytes(rows[list(DTYPES)].astype(DTYPES))
        write_whole(home / "published" / f"{batch:06}-{study}.parquet", content, durable=True)
    return len(fresh)


def change_since_last(home: Path, study: str, forecasts: pd.DataFrame) -> pd.Series:
    """How far each published forecast has moved from where it stood before the latest publication of its kind."""
    record = read_record(home, study)
    record = record[record.is_backdated == forecasts.is_backdated.any()]
    return forecasts.probability - _last_published(forecasts, record[record.batch < record.batch.max()])
