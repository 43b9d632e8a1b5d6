"""Runs as the UI starts them: a job or some of its assets, with nothing asked for on their behalf."""

import dagster as dg

from deal_pipeline.orchestration.causes import causes
from deal_pipeline.orchestration.jobs import definitions
from deal_pipeline.orchestration.lineage import key_of
from deal_pipeline.orchestration.tags import year_tags
from deal_pipeline.warehouse.files import data_files, file_digest

QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def materialise(home, *assets, years=None, instance=None, config=None, job=None, tags=None):
    """Some assets from the asset graph or, with none, a whole job."""
    defs = definitions(home)
    found = (
        defs.resolve_job_def(job or "refresh") if job or not assets else defs.resolve_implicit_global_asset_job_def()
    )
    return found.execute_in_process(
        QUIET | (config or {}),
        instance or dg.DagsterInstance.ephemeral(),
        asset_selection=list(map(key_of, assets)),
        tags=tags or (year_tags(range(years[0], years[-1] + 1)) if years else {}),
        raise_on_error=False,
    )


def why(result):
    assert not result.success
    return "\n".join(causes(list(result.all_events)))


def checks_of(result):
    return {(each.asset_key.to_user_string(), each.check_name): each for each in result.get_asset_check_evaluations()}


def contents(home, *folders):
    return {path.relative_to(home): file_digest(path) for folder in folders for path in data_files(home / folder)}


def built_years(instance, asset):
    return sorted(map(int, instance.get_materialized_partitions(key_of(asset))))
