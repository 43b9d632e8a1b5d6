"""The user's files as Dagster's external assets. Observing a change marks what was read from them as stale."""

from pathlib import Path

import dagster as dg

from deal_pipeline.schema import FOLDERS
from deal_pipeline.settings import RATES_FILE
from deal_pipeline.warehouse.files import data_files, digest, file_digest

SETTINGS_FILE = dg.AssetKey(["files", "settings"])
DATA_VERSION = "dagster/data_version"


def files_of(table: str) -> dg.AssetKey:
    return dg.AssetKey(["files", table])


def source_assets() -> list[dg.AssetSpec]:
    described = {files_of(table): f"Your files in raw/{table}/." for table in FOLDERS}
    described[SETTINGS_FILE] = "Your pipeline.toml, and your rates.csv."
    return [dg.AssetSpec(key, description=text, group_name="raw") for key, text in described.items()]


def changed_sources(home: Path, instance: dg.DagsterInstance) -> list[dg.AssetObservation]:
    """An observation of each source whose content is not what Dagster last saw."""
    sources = {files_of(table): data_files(home / "raw" / table) for table in FOLDERS}
    sources[SETTINGS_FILE] = [path for path in (home / "pipeline.toml", home / RATES_FILE) if path.is_file()]
    observations = []
    for key, paths in sources.items():
        hashes = {path.relative_to(home).as_posix(): file_digest(path) for path in paths}
        latest = [record.asset_observation for record in instance.fetch_observations(key, limit=1).records]
        if [each.tags.get(DATA_VERSION) for each in latest if each] != [digest(hashes)]:
            metadata = {"files": len(paths)}
            observations.append(dg.AssetObservation(key, metadata=metadata, tags={DATA_VERSION: digest(hashes)}))
    return observations
