"""The assets of a study whose rows are deals to trade."""

from functools import cache

import dagster as dg
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.fold_assets import plan_settings
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Partitions, all_years, declared, same_year, up_to_year, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole, by_year
from deal_pipeline.studies.study import Study
from deal_pipeline.trading import deal_sheet as sheets
from deal_pipeline.trading import history
from deal_pipeline.trading import odds as chances
from deal_pipeline.trading.backtest import Backtest
from deal_pipeline.trading.odds import Hazards, Odds
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.scores import Scores
from deal_pipeline.warehouse.store import WHOLE, Stored, Years


def trading_assets(study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
    name = study.name
    priced_deals = {table: all_years(table) for table in ("valid_deals", "valid_prices")}

    @dg.asset(
        **declared(f"{name}/hazards", name, [chances], plan_settings(study), years),
        ins={"split": same_year(f"{name}/split"), "scores": up_to_year(f"{name}/scores", years)},
    )
    def hazards(context: Context, home: dg.ResourceParam[Home], split: Years, scores: Years) -> Events:
        """A competing-risks model of when deals complete or fail."""
        plan = home.plan(name)
        risks = cache(lambda: chances.relative_risks(plan, scores.read(Scores)))
        yield from by_year(context, home, lambda year: chances.learn_hazards(split[year].read(Fold), risks()))

    @dg.asset(
        **declared(f"{name}/odds", name, [chances, loading]),
        ins={
            "examples": all_years(f"{name}/examples"),
            "hazards": all_years(f"{name}/hazards"),
            "screen": whole(f"{name}/screen"),
            "valid_deals": all_years("valid_deals"),
        },
    )
    def odds(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        hazards: Years,
        screen: Stored,
        valid_deals: Years,
    ) -> Events:
        """One row per pending deal: its chance of failure today, and its closing date."""

        def make() -> Odds:
            cases = loading.all_examples(examples)
            return chances.todays_odds(cases, screen.frame(), hazards.read(Hazards), valid_deals.frame())

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared(
            f"{name}/deal_sheet",
            name,
            [sheets, loading],
            ["arbitrage", "rates"],
            metadata=columns.of_stage(study, "deal_sheet"),
        ),
        ins={"odds": whole(f"{name}/odds"), "published": whole(f"{name}/published"), **priced_deals},
    )
    def deal_sheet(
        context: Context, home: dg.ResourceParam[Home], odds: Stored, published: Stored, **tables: Years
    ) -> Events:
        """One row per pending deal: its odds, how they have changed, its spread and its expected return."""

        def make() -> pd.DataFrame:
            rows = odds.frame().merge(published.frame("changes"), how="left", on="id")
            conflicts = tables["valid_deals"][WHOLE].frame("conflicts")
            market = home.market(tables, is_about_deals=True)
            return sheets.deal_sheet(rows, conflicts, market, home.settings.arbitrage)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared(
            f"{name}/backtest",
            name,
            [history, loading],
            ["arbitrage", "rates"],
            metadata=columns.of_stage(study, "backtest"),
        ),
        ins={"screen": whole(f"{name}/screen"), **priced_deals},
    )
    def backtest(context: Context, home: dg.ResourceParam[Home], screen: Stored, **tables: Years) -> Events:
        """One row per strategy that buys targets and holds them to the end."""

        def make() -> Backtest:
            forecasts = screen.frame()
            market = home.market(tables, is_about_deals=True)
            return history.backtest_of(forecasts, market, home.settings.arbitrage)

        yield from as_a_whole(context, home, make)

    return [hazards, odds, deal_sheet, backtest]
