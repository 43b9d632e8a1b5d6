"""Turns a stage into a Dagster asset."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import dagster as dg

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.resource import ON_STEP, Home, as_failure
from deal_pipeline.stages.build import Build

Facts = dict[str, Any]


@dataclass(frozen=True)
class Check:
    name: str
    description: str
    # What is wrong, a line each; nothing if the check passes.
    findings: Callable[[Build, range], list[str]]
    blocking: bool = False

    def result(self, build: Build, years: range) -> dg.AssetCheckResult:
        try:
            found = self.findings(build, years)
        except PipelineError as error:
            found = [str(error)]
        return dg.AssetCheckResult(
            passed=not found,
            check_name=self.name,
            severity=dg.AssetCheckSeverity.ERROR if self.blocking else dg.AssetCheckSeverity.WARN,
            description="\n".join(found[:40]) or None,
            metadata={"findings": len(found)},
        )


@dataclass(frozen=True)
class Asset:
    """`run` takes the years asked for. It returns facts by year or, for an asset that has no years, its facts."""

    key: str
    group: str
    description: str
    run: Callable[[Build, range], Facts | dict[int, Facts]]
    deps: Sequence[str] = ()
    # Upstream assets of which it also reads every earlier year.
    history: Sequence[str] = ()
    yearly: bool = True
    checks: Sequence[Check] = ()
    metadata: Facts = field(default_factory=dict)
    freshness: dg.FreshnessPolicy | None = None


def key_of(name: str) -> dg.AssetKey:
    return dg.AssetKey(name.replace("-", "_").split("/"))


def _metadata(facts: Any) -> Facts:
    return {name: value for name, value in facts.items() if value not in (None, "", [], {}) and value == value}


def define(asset: Asset, partitions: dg.TimeWindowPartitionsDefinition) -> dg.AssetsDefinition:
    key = key_of(asset.key)
    # Earlier years are built by the stage itself. A mapping to them would make backfills run years nobody asked for.
    note = (
        f" It also reads, and builds where needed, every earlier year of {' and '.join(asset.history)}."
        if asset.history
        else ""
    )

    @dg.asset(
        key=key,
        group_name=asset.group.replace("-", "_"),
        description=asset.description + note,
        deps=[key_of(name) for name in dict.fromkeys([*asset.deps, *asset.history])],
        partitions_def=partitions if asset.yearly else None,
        backfill_policy=dg.BackfillPolicy.single_run() if asset.yearly else None,
        check_specs=[
            dg.AssetCheckSpec(check.name, asset=key, description=check.description, blocking=check.blocking)
            for check in asset.checks
        ],
        metadata=asset.metadata,
        freshness_policy=asset.freshness,
        output_required=False,
    )
    def materialise(context: dg.AssetExecutionContext, home: Home) -> Iterator[Any]:
        ON_STEP.get()(asset.key)
        build, years = home.build, range(0)
        with as_failure():
            if asset.yearly:
                span = context.partition_key_range
                years = range(int(span.start), int(span.end) + 1)
                if not years:
                    raise PipelineError(f"the years {span.start} to {span.end} run backwards")
            blocking = [check.result(build, years) for check in asset.checks if check.blocking]
            yield from blocking
            if faults := [result.description or "" for result in blocking if not result.passed]:
                raise PipelineError("\n".join(faults))
            facts: Any = asset.run(build, years)
            for year in years:
                context.add_asset_metadata(_metadata(facts.get(year, {"rows": 0})), partition_key=str(year))
            yield dg.MaterializeResult(metadata=None if asset.yearly else _metadata(facts))
            yield from (check.result(build, years) for check in asset.checks if not check.blocking)

    return materialise
