"""A home's Dagster definitions."""

from pathlib import Path

import dagster as dg

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.orchestration.automation import failure_notice, refreshers
from deal_pipeline.orchestration.declare import define, key_of
from deal_pipeline.orchestration.resource import Home
from deal_pipeline.orchestration.study_assets import experiment_assets, site_asset, study_assets
from deal_pipeline.orchestration.table_assets import table_assets
from deal_pipeline.settings import load_settings
from deal_pipeline.studies import STUDIES

REFRESH = "refresh"


def job_name(experiment: str) -> str:
    return experiment.replace("-", "_")


def definitions(home: Path, experiments: list[str] | None = None) -> dg.Definitions:
    settings = load_settings(home)
    # Without the offset, a year would appear only once it had ended.
    years = dg.TimeWindowPartitionsDefinition(
        start=str(settings.first_year), fmt="%Y", cron_schedule="0 0 1 1 *", end_offset=1
    )
    tables = table_assets(settings)
    studies = [*(asset for name in STUDIES for asset in study_assets(name)), site_asset()]
    trials = {name: experiment_assets(name) for name in (EXPERIMENTS if experiments is None else experiments)}
    everything = "Builds every study's forecasts and the report, reusing what is up to date."
    refresh = dg.define_asset_job(REFRESH, [key_of(asset.key) for asset in (*tables, *studies)], description=everything)
    jobs = [
        dg.define_asset_job(
            job_name(name), [key_of(asset.key) for asset in (*tables, *assets)], description=EXPERIMENTS[name].question
        )
        for name, assets in trials.items()
    ]
    schedule, sensor = refreshers(home, settings.first_year, refresh)
    return dg.Definitions(
        assets=[define(asset, years) for assets in (tables, studies, *trials.values()) for asset in assets],
        jobs=[refresh, *jobs],
        schedules=[schedule],
        sensors=[sensor, failure_notice(home)],
        resources={"home": Home(path=str(home))},
        # Stages share what they have loaded, and fan their fits out themselves.
        executor=dg.in_process_executor,
    )
