"""How an asset declares its years, inputs, settings and code, and that lineage as the ledger reads it."""

from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from types import ModuleType
from typing import Any, TypedDict

import dagster as dg

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.settings.studies import COMPARISON_PREFIX
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse import encoding
from deal_pipeline.warehouse.files import digest, file_digest
from deal_pipeline.warehouse.ledger import Input, Node, Reach
from deal_pipeline.warehouse.store import Stored, Years
from deal_pipeline.warehouse.versions import code_version

IO_MANAGER = "warehouse"
REFRESH = "refresh"
SITE = "site"
TRIALS = "trials"
SHARED_GROUPS = ("raw", "tables")
REACH = "reach"
OPTIONAL_INPUTS = "optional inputs"
# Dagster walks a mapping year by year at every step, so it reaches back only this far beyond the first partition.
SPARE_YEARS = 5
Partitions = dg.TimeWindowPartitionsDefinition


class Declaration(TypedDict):
    """The arguments of `dg.asset` that all our assets take."""

    key: dg.AssetKey
    group_name: str
    code_version: str
    metadata: dict[str, Any]
    partitions_def: Partitions | None
    backfill_policy: dg.BackfillPolicy | None
    io_manager_key: str
    output_required: bool


def years_from(first: int) -> Partitions:
    # Without the offset, a year would appear only once it had ended.
    return Partitions(start=str(first), fmt="%Y", cron_schedule="0 0 1 1 *", end_offset=1)


def slug(name: str) -> str:
    """A name as Dagster takes it."""
    return name.replace("-", "_")


def experiment_of(owner: str) -> str | None:
    """The experiment whose assets' keys begin with this, if there is one."""
    name = owner.replace("_", "-")
    return name if name in EXPERIMENTS or name.startswith(COMPARISON_PREFIX) else None


def key_of(name: str) -> dg.AssetKey:
    return dg.AssetKey.from_user_string(slug(name))


def _years_of(asset: str, reach: Reach, mapping: dg.PartitionMapping | None) -> dg.AssetIn:
    return dg.AssetIn(key_of(asset), {REACH: reach.name}, dagster_type=Years, partition_mapping=mapping)


def same_year(asset: str) -> dg.AssetIn:
    return _years_of(asset, Reach.SAME_YEAR, None)


def up_to_year(asset: str, years: Partitions) -> dg.AssetIn:
    reach = date.today().year - years.start.year + SPARE_YEARS
    mapping = dg.TimeWindowPartitionMapping(start_offset=-reach, allow_nonexistent_upstream_partitions=True)
    return _years_of(asset, Reach.UP_TO_YEAR, mapping)


def all_years(asset: str) -> dg.AssetIn:
    return _years_of(asset, Reach.ALL_YEARS, dg.AllPartitionMapping())


def if_built(asset: str) -> dg.AssetIn:
    """An input that has no years, and may be missing. Its asset lists it under the metadata OPTIONAL_INPUTS."""
    return _years_of(asset, Reach.ALL_YEARS, None)


def whole(asset: str) -> dg.AssetIn:
    """An input that has no years."""
    return dg.AssetIn(key_of(asset), dagster_type=Stored)


def declared(
    name: str,
    group: str,
    code: Sequence[ModuleType],
    settings: Sequence[str] = (),
    years: Partitions | None = None,
    metadata: dict[str, Any] | None = None,
) -> Declaration:
    """An asset that is out of date when its `code` (with all that it imports) or its `settings` change."""
    bodies = [file_digest(path) for path in sorted(Path(__file__).parent.glob("*_assets.py"))]
    modules = [module.__name__ for module in (*code, encoding)]
    return {
        "key": key_of(name),
        "group_name": slug(group),
        "code_version": digest(code_version(*modules), bodies)[:12],
        "metadata": (metadata or {}) | {"settings": list(settings)},
        "partitions_def": years,
        "backfill_policy": dg.BackfillPolicy.single_run() if years else None,
        "io_manager_key": IO_MANAGER,
        # What sums up all years is skipped in a refresh of only some.
        "output_required": years is not None,
    }


def _folder(name: str) -> str:
    """Where an asset is stored, under warehouse/."""
    owner, _, stage = name.partition("/")
    if owner in STUDIES:
        return f"studies/{name}"
    experiment = experiment_of(owner)
    return f"experiments/{experiment}/{stage}" if experiment else name


def _reach(spec: dg.AssetSpec, source: dg.AssetSpec, mapping: dg.PartitionMapping | None) -> Reach:
    if not spec.partitions_def or not source.partitions_def or isinstance(mapping, dg.AllPartitionMapping):
        return Reach.ALL_YEARS
    return Reach.UP_TO_YEAR if isinstance(mapping, dg.TimeWindowPartitionMapping) else Reach.SAME_YEAR


def nodes_of(assets: Iterable[dg.AssetsDefinition]) -> dict[str, Node]:
    """The ledger's view of these assets, by name."""
    specs = {spec.key: spec for asset in assets for spec in asset.specs}
    nodes = {}
    for key, spec in specs.items():
        optional = spec.metadata.get(OPTIONAL_INPUTS, [])
        inputs = []
        for dep in sorted(spec.deps, key=lambda dep: dep.asset_key):
            # The other dependencies are the user's files, which the `settings` cover.
            if dep.asset_key in specs:
                source = dep.asset_key.to_user_string()
                inputs.append(
                    Input(source, _reach(spec, specs[dep.asset_key], dep.partition_mapping), source in optional)
                )
        name = key.to_user_string()
        settings = tuple(spec.metadata["settings"])
        nodes[name] = Node(
            _folder(name),
            tuple(inputs),
            settings,
            str(spec.code_version),
            is_yearly=bool(spec.partitions_def),
            is_shared=spec.group_name in SHARED_GROUPS,
        )
    return nodes
