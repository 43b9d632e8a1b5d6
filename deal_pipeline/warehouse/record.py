"""The record of published forecasts: one new file a publication or retraction, and none of them is ever changed."""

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
# Readers of a folder of Parquet files pass over names that start with an underscore.
RETRACTIONS = Path("published") / "_retractions"
# Without it, nothing would show that the newest batch had gone.
LAST_BATCH = Path("published") / "_last-batch.txt"
RETRACTION_DTYPES = {"batch": "int64", "retracted_at": "datetime64[us]", "why": "str"}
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
    if "format_version" in rows and rows.format_version.max() > FORMAT_VERSION:
        raise PipelineError(f"{path} was written by a newer deal-pipeline. Upgrade to read it")
    return rows


def joined(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """Parts of the record as one frame, oldest first."""
    rows = pd.concat([part for part in parts if len(part)] or [pd.DataFrame(columns=list(DTYPES))])
    return rows.astype(DTYPES).sort_values("batch", kind="stable", ignore_index=True)


def read_record(home: Path, study: str = "*") -> pd.DataFrame:
    """The record, oldest first."""
    return joined([_read(path) for path in record_files(home, study)])


def read_retractions(home: Path) -> pd.DataFrame:
    """One row for each retracted batch."""
    retractions = [_read(path) for path in sorted((home / RETRACTIONS).glob("[0-9]*.parquet"))]
    return pd.concat(retractions or [pd.DataFrame(columns=list(RETRACTION_DTYPES))]).astype(RETRACTION_DTYPES)


def _standing(home: Path, study: str) -> pd.DataFrame:
    """A study's record without its retracted batches."""
    record = read_record(home, study)
    return record[~record.batch.isin(read_retractions(home).batch)]


def batches(home: Path) -> set[int]:
    """The numbers of the batches that are on disk."""
    return {int(path.name.split("-")[0]) for path in record_files(home)}


def retracted_batches(home: Path) -> set[int]:
    """The numbers of the batches that have been retracted."""
    return {int(path.stem) for path in (home / RETRACTIONS).glob("[0-9]*.parquet")}


def _last_batch(home: Path) -> int:
    """The highest number that was ever given to a batch."""
    try:
        noted = int((home / LAST_BATCH).read_text()) if (home / LAST_BATCH).exists() else 0
    except ValueError:
        raise PipelineError(f"{home / LAST_BATCH} is damaged. Restore it from a backup, or delete it") from None
    return max([noted, *batches(home)])


def require_whole(home: Path) -> None:
    """Refuses a record that lacks a batch, unless that batch has been retracted."""
    missing = set(range(1, _last_batch(home) + 1)) - batches(home) - retracted_batches(home)
    if missing:
        raise PipelineError(
            f"{home / 'published'} lacks batch {', '.join(map(str, sorted(missing)))}. Restore it from a backup or, "
            f'if it is lost, say so on the record: deal-pipeline retract HOME {min(missing)} --why "lost"'
        )


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def retract(home: Path, batch: int, why: str) -> None:
    """Marks a batch as withdrawn, in a file of its own."""
    if batch > _last_batch(home):
        raise PipelineError(f"there is no batch {batch}. The record has {_last_batch(home)}")
    if batch in retracted_batches(home):
        raise PipelineError(f"batch {batch} is already retracted")
    if not why.strip():
        raise PipelineError("a retraction needs a reason")
    row = pd.DataFrame({"batch": [batch], "retracted_at": _now(), "why": why}).astype(RETRACTION_DTYPES)
    write_whole(home / RETRACTIONS / f"{batch:06}.parquet", parquet_bytes(row), durable=True)


def _last_published(rows: pd.DataFrame, record: pd.DataFrame) -> pd.Series:
    latest = record.drop_duplicates(IDENTITY, keep="last")
    return rows[IDENTITY].merge(latest, how="left", on=IDENTITY).probability.set_axis(rows.index)


def publish(home: Path, study: str, forecasts: pd.DataFrame) -> int:
    """Appends the forecasts that are new or changed, and counts them."""
    record = _standing(home, study)
    # An open forecast that only a backdated run has given is still to be published for real.
    is_live = forecasts.was_open & ~forecasts.is_backdated
    before = _last_published(forecasts, record).mask(is_live, _last_published(forecasts, record[~record.is_backdated]))
    fresh = forecasts[~((forecasts.probability - before).abs() <= SAME_WITHIN)]
    if len(fresh):
        batch = _last_batch(home) + 1
        rows = fresh.assign(format_version=FORMAT_VERSION, batch=batch, published_at=_now(), study=study)
        content = parquet_bytes(rows[list(DTYPES)].astype(DTYPES))
        write_whole(home / "published" / f"{batch:06}-{study}.parquet", content, durable=True)
        write_whole(home / LAST_BATCH, str(batch).encode(), durable=True)
    return len(fresh)


def change_since_last(home: Path, study: str, forecasts: pd.DataFrame) -> pd.Series:
    """How far each published forecast has moved from where it stood before the latest publication of its kind."""
    record = _standing(home, study)
    record = record[record.is_backdated == forecasts.is_backdated.any()]
    return forecasts.probability - _last_published(forecasts, record[record.batch < record.batch.max()])
