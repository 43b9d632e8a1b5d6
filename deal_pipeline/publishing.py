"""Adds a study's forecasts to the record, with what a later reader needs to judge them."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.studies.kinds import SHEET
from deal_pipeline.studies.study import Study
from deal_pipeline.warehouse import record
from deal_pipeline.warehouse.store import Manifest


@dataclass(frozen=True)
class Edition:
    """What all the rows of one publication share."""

    is_simulated: bool
    # The as-of date hid facts that the files already held.
    is_backdated: bool
    data_hash: str


@dataclass(frozen=True)
class Published:
    # The study's rows of the record.
    rows: pd.DataFrame
    # How far each pending deal's odds moved in their last publication.
    changes: pd.DataFrame
    # The whole record's batches, and the retracted ones. They are in the manifest, which every version can read.
    batches: list[int]
    retracted: list[int]


def lost_batches(home: Path, before: Manifest | None) -> list[int]:
    """The batches that an earlier run saw and that have gone, or whose retraction has."""
    seen = before.metadata if before else {}
    retracted = record.retracted_batches(home)
    lost = set(seen.get("batches", [])) - record.batches(home) - retracted
    return sorted(lost | (set(seen.get("retracted", [])) - retracted))


def require_nothing_lost(home: Path, before: Manifest | None) -> None:
    """Refuses a record that has a gap, or has lost what the last run saw in it, as when the whole folder has gone."""
    record.require_whole(home)
    if lost := lost_batches(home, before):
        raise PipelineError(
            f"{home / 'published'} has lost batch {min(lost)} or its retraction. Restore it from a backup or, "
            f"to go on with the record as it now is, delete {home / 'warehouse'}"
        )


def publish(
    home: Path, study: Study, forecasts: pd.DataFrame, odds: pd.DataFrame | None, deals: pd.DataFrame, edition: Edition
) -> tuple[int, Published]:
    """Appends the forecasts and odds that are new or changed. Gives their count, and the record as it then stands."""
    added = 0
    changes = pd.DataFrame({"id": [], "change": []}).astype({"id": "str"})
    if len(forecasts):
        was_open = study.kind.is_open(forecasts, deals)
        added += record.publish(home, study.name, forecasts.assign(was_open=was_open, **asdict(edition)))
    if odds is not None:
        rows = odds.dropna(subset="probability").astype({"year": "int64"}).assign(was_open=True, **asdict(edition))
        added += record.publish(home, SHEET, rows)
        changes = pd.DataFrame({"id": rows.id, "change": record.change_since_last(home, SHEET, rows)})
    names = [study.name, *study.kind.other_records]
    rows = record.joined([record.read_record(home, name) for name in names])
    return added, Published(rows, changes, sorted(record.batches(home)), sorted(record.retracted_batches(home)))
