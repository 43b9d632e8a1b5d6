"""A home's Dagster definitions."""

import multiprocessing
import os
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import dagster as dg

from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.orchestration import automation
from deal_pipeline.orchestration.alerts import alert_sensor
from deal_pipeline.orchestration.comparison_assets import comparison_assets
from deal_pipeline.orchestration.desk_assets import DESK, desk_assets
from deal_pipeline.orchestration.experiment_assets import experiment_assets, trial_asset
from deal_pipeline.orchestration.fetching import fetch_schedule
from deal_pipeline.orchestration.fold_assets import fold_assets
from deal_pipeline.orchestration.home import settings_or_defaults, years_with_data
from deal_pipeline.orchestration.io_manager import warehouse
from deal_pipeline.orchestration.kinds import WIRING
from deal_pipeline.orchestration.lineage import IO_MANAGER, REFRESH, SITE, key_of, nodes_of, slug, years_from
from deal_pipeline.orchestration.news_assets import news_assets
from deal_pipeline.orchestration.notices import failure_sensor
from deal_pipeline.orchestration.resource import home_resource
from deal_pipeline.orchestration.site_assets import site_asset
from deal_pipeline.orchestration.sources import source_assets
from deal_pipeline.orchestration.study_assets import study_assets
from deal_pipeline.orchestration.table_assets import table_assets
from deal_pipeline.orchestration.tags import HOME
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.ledger import Node


@dataclass(frozen=True)
class Pipeline:
    """A home's assets and jobs, with partitions from one year on."""

    home: Path
    first_year: int

    @cached_property
    def comparisons(self) -> dict[str, str]:
        """The study of each of the user's comparisons."""
        return {name: each.study for name, each in settings_or_defaults(self.home).experiments.comparisons.items()}

    @cached_property
    def assets(self) -> list[dg.AssetsDefinition]:
        years = years_from(self.first_year)
        assets = table_assets(settings_or_defaults(self.home), years)
        assets += news_assets(years)
        for study in STUDIES.values():
            assets += [*fold_assets(study, years), *study_assets(study), trial_asset(study)]
            assets += WIRING[study.kind].extra_assets(study, years)
        for experiment in EXPERIMENTS.values():
            assets += experiment_assets(experiment)
        for name, compared in self.comparisons.items():
            assets += comparison_assets(name, STUDIES[compared])
        return [*assets, *desk_assets(), site_asset()]

    @cached_property
    def nodes(self) -> dict[str, Node]:
        return nodes_of(self.assets)

    def assets_of(self, *owners: str) -> list[str]:
        """The assets of some studies or experiments, with the tables."""
        prefixes = tuple(f"{slug(owner)}/" for owner in owners)
        return [asset for asset in self.nodes if asset.startswith(prefixes) or self.nodes[asset].is_shared]

    @cached_property
    def definitions(self) -> dg.Definitions:
        assets = {slug(name): self.assets_of(name) for name in (*EXPERIMENTS, *self.comparisons)}
        assets[REFRESH] = [*self.assets_of(*STUDIES, DESK), SITE]
        descriptions = {slug(name): experiment.question for name, experiment in EXPERIMENTS.items()}
        descriptions |= {slug(name): f"Compares your recipes for {study}." for name, study in self.comparisons.items()}
        descriptions[REFRESH] = "Builds every study's forecasts and the report, reusing what is up to date."
        jobs = {
            name: dg.define_asset_job(
                name, list(map(key_of, assets[name])), description=description, run_tags={HOME: str(self.home)}
            )
            for name, description in descriptions.items()
        }
        refreshers = automation.Refreshers(self.home, self.nodes, assets[REFRESH], jobs[REFRESH])
        return dg.Definitions(
            assets=[*source_assets(), *self.assets],
            jobs=list(jobs.values()),
            schedules=[refreshers.schedule(), fetch_schedule(self.home)],
            sensors=[
                refreshers.sensor(),
                automation.watch_sensor(self.home),
                failure_sensor(self.home, self.nodes),
                alert_sensor(self.home),
            ],
            resources={"home": home_resource(self.home, self.nodes, assets, self.job), IO_MANAGER: warehouse},
            # A step in a process of its own would spend seconds on imports. Fits fan out by themselves.
            executor=dg.in_process_executor,
        )

    def job(self, name: str) -> dg.JobDefinition:
        """A job whose partitions hold every year that has data now."""
        first_year = years_with_data(self.home, date.today()).start
        pipeline = self if first_year >= self.first_year else Pipeline(self.home, first_year)
        return pipeline.definitions.resolve_job_def(name)


def _first_partition(home: Path) -> int:
    """The first year with data.

    That can move later while a code server lives, and Dagster refuses a run with years before its first partition.
    So a run's process, which the code server starts, begins no later than the server does.
    """
    first_year = years_with_data(home, date.today()).start
    variable = f"DEAL_PIPELINE_FIRST_PARTITION_{digest(home)}"
    if multiprocessing.parent_process() and variable in os.environ:
        return min(first_year, int(os.environ[variable]))
    os.environ[variable] = str(first_year)
    return first_year


def definitions(home: str | Path) -> dg.Definitions:
    """A home's assets, jobs, schedule and sensors, which `dg.Definitions.merge` joins to your own."""
    path = Path(home).resolve()
    return Pipeline(path, _first_partition(path)).definitions
