"""The assets of a study whose rows are deals to trade."""

from functools import cache

import dagster as dg
import pandas as pd

from deal_pipeline import loading
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Partitions, all_years, declared, same_year, up_to_year, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole, by_year, in_one_pass
from deal_pipeline.studies.kinds import TRADING_ASSETS
from deal_pipeline.studies.study import Study
from deal_pipeline.trading import deal_sheet as sheets
from deal_pipeline.trading import dossiers as telling
from deal_pipeline.trading import hazards as modelling
from deal_pipeline.trading import history
from deal_pipeline.trading import odds as chances
from deal_pipeline.trading import signals as signalling
from deal_pipeline.trading.backtest import Backtest
from deal_pipeline.trading.hazards import Hazards
from deal_pipeline.trading.odds import Odds
from deal_pipeline.training.folds import Fold
from deal_pipeline.warehouse.store import WHOLE, Slot, Stored, Years


def trading_assets(study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
    name = study.name
    all_tables = {table: all_years(table) for table in TRADING_ASSETS}

    @dg.asset(
        **declared(f"{name}/signals", name, [signalling, loading], ["rates"], years),
        ins={"examples": all_years(f"{name}/examples"), **all_tables},
    )
    def signals(context: Context, home: dg.ResourceParam[Home], examples: Years, **tables: Years) -> Events:
        """One row per deal and set day on which it was open: its rival bids, prices and events as they stood."""

        def make() -> dict[Slot, object]:
            rows = loading.all_examples(examples).rows
            market = home.market(tables, ends_with=study.kind.market_ends_with)
            return dict(signalling.past_signals(rows, market).items())

        yield from in_one_pass(context, home, make)

    @dg.asset(
        **declared(f"{name}/hazards", name, [modelling], [], years),
        ins={"split": same_year(f"{name}/split")}
        | {asset: up_to_year(f"{name}/{asset}", years) for asset in ("signals", "forecasts")},
    )
    def hazards(
        context: Context, home: dg.ResourceParam[Home], split: Years, signals: Years, forecasts: Years
    ) -> Events:
        """The model of an open deal: whether it completes, is outbid or breaks, and when it closes."""
        rows = cache(lambda: modelling.with_first_forecasts(signals.frame(), forecasts.frame()))
        endings = cache(lambda: signals.frame("endings"))

        def make(year: int) -> Hazards:
            return modelling.learn_hazards(split[year].read(Fold), study.cutoff(year), rows(), endings())

        yield from by_year(context, home, make)

    @dg.asset(
        **declared(f"{name}/odds", name, [chances, loading], ["arbitrage", "rates"]),
        ins={asset: all_years(f"{name}/{asset}") for asset in ("examples", "signals", "hazards")}
        | {"screen": whole(f"{name}/screen"), **all_tables},
    )
    def odds(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        signals: Years,
        hazards: Years,
        screen: Stored,
        **tables: Years,
    ) -> Events:
        """One row per pending deal: its three chances today, and its closing date. Also each deal's earlier odds."""

        def make() -> Odds:
            return chances.all_odds(
                loading.all_examples(examples),
                screen.frame(),
                signals.frame(),
                {year: each.model for year, each in hazards.read(Hazards).items()},
                home.market(tables, ends_with=study.kind.market_ends_with),
                home.settings.arbitrage,
                is_backdated=loading.accounts_of(tables)["deals"].hides_later_facts,
            )

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared(
            f"{name}/deal_sheet",
            name,
            [sheets, loading],
            ["arbitrage", "rates"],
            metadata=columns.of_stage(study, "deal_sheet"),
        ),
        ins={"odds": whole(f"{name}/odds"), "published": whole(f"{name}/published"), **all_tables},
    )
    def deal_sheet(
        context: Context, home: dg.ResourceParam[Home], odds: Stored, published: Stored, **tables: Years
    ) -> Events:
        """One row per pending deal: its odds, how they have changed, its spread and its expected return."""

        def make() -> pd.DataFrame:
            rows = odds.frame().merge(published.frame("changes"), how="left", on="id")
            conflicts = tables["valid_deals"][WHOLE].frame("conflicts")
            market = home.market(tables, ends_with=study.kind.market_ends_with)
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
        ins={"screen": whole(f"{name}/screen"), "odds": whole(f"{name}/odds"), **all_tables},
    )
    def backtest(
        context: Context, home: dg.ResourceParam[Home], screen: Stored, odds: Stored, **tables: Years
    ) -> Events:
        """One row per strategy that buys targets, and holds or resizes them as their odds move."""

        def make() -> Backtest:
            forecasts = screen.frame()
            market = home.market(tables, ends_with=study.kind.market_ends_with)
            return history.backtest_of(forecasts, odds.frame("history"), market, home.settings.arbitrage)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared(f"{name}/dossiers", name, [telling, loading], ["rates"]),
        ins={"examples": all_years(f"{name}/examples"), "odds": whole(f"{name}/odds")}
        | {"valid_news": all_years("valid_news"), **all_tables},
    )
    def dossiers(
        context: Context,
        home: dg.ResourceParam[Home],
        examples: Years,
        odds: Stored,
        valid_news: Years,
        **tables: Years,
    ) -> Events:
        """For each deal's page: its terms, odds, closes, events, rival bids and most similar past deals."""

        def make() -> telling.Dossiers:
            market = home.market(tables, ends_with=study.kind.market_ends_with)
            # Only pending deals show their headlines, and there may be millions of older ones.
            since = market.deals.announced_on[market.deals.status == "pending"].min()
            recent = Years({year: valid_news[year] for year in valid_news if year >= since.year})
            news = loading.valid_rows(home.settings.table("news"), recent)
            return telling.dossiers(loading.all_examples(examples).rows, odds.frame("history"), news, market)

        yield from as_a_whole(context, home, make)

    return [signals, hazards, odds, deal_sheet, backtest, dossiers]
