"""The assets of a study whose rows are companies."""

from functools import cache

import dagster as dg
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.errors import NoResult
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.fold_assets import plan_settings
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import all_years, declared
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole, previous
from deal_pipeline.studies.study import Study
from deal_pipeline.training import company_odds as odds
from deal_pipeline.training.forecasting import Forecaster, Forecasts
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import Years


def company_assets(study: Study) -> list[dg.AssetsDefinition]:
    name = study.name
    metadata = columns.of_stage(study, "company_odds")

    @dg.asset(
        **declared(f"{name}/company_odds", name, [odds, loading], plan_settings(study), metadata=metadata),
        ins={"forecasts": all_years(f"{name}/forecasts")} | {table: all_years(table) for table in odds.TABLE_ASSETS},
    )
    def company_odds(context: Context, home: dg.ResourceParam[Home], forecasts: Years, **tables: Years) -> Events:
        """One row per company and day: its chance in the 12 months from each quarter's end, and from today."""

        @cache
        def forecaster(year: int) -> Forecaster:
            return forecasts[year].read(Forecasts).forecaster

        def files_hash(day: pd.Timestamp) -> str:
            inputs = [forecasts, *tables.values()]
            return digest([[years[year].version for year in years if year <= day.year] for years in inputs])

        def make() -> odds.CompanyOdds:
            if not list(forecasts):
                raise NoResult("no year has a model")
            market = home.market(tables)
            last = previous(context, home, odds.CompanyOdds)
            return odds.company_odds(home.plan(name), market, list(forecasts), forecaster, files_hash, last)

        yield from as_a_whole(context, home, make)

    return [company_odds]
