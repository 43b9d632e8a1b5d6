"""Stored years, put together as the frames and records that stages take."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import peer_percentiles
from deal_pipeline.features.price_index import PriceIndex, price_index
from deal_pipeline.features.ratios import company_ratios
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.reader import empty_rows
from deal_pipeline.ingest.revisions import no_revisions
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.schema import EVENTS, PRICES, SENTIMENT, TABLES, Kind, Table
from deal_pipeline.settings import Settings
from deal_pipeline.training.examples import Examples
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import WHOLE, Years

# These have millions of rows, and name the same few companies in all of them.
DAILY_TABLES = ("sentiment", "prices")
# The tables whose rows are in a market. Of the headlines and the prices, it holds what is made from them.
MARKET_TABLES = ("deals", "companies", "campaigns", "sentiment", "events")
INDEXED_ASSETS = ("valid_prices", "valid_events")


def valid_rows(table: Table, years: Years | None) -> pd.DataFrame:
    """A table's rows. An absent table has its columns and no rows."""
    if years is None or not list(years):
        return empty_rows(table)[table.names]
    repeated = [column.name for column in table.columns if table.name in DAILY_TABLES and column.kind is Kind.TEXT]
    return years.frame(categories=repeated)


def accounts_of(assets: Mapping[str, Years]) -> dict[str, ValidTable]:
    """What is known of each valid table among the assets, apart from its rows."""
    return {name: assets[f"valid_{name}"][WHOLE].read(ValidTable) for name in TABLES if f"valid_{name}" in assets}


def users_columns(settings: Settings) -> list[str]:
    return [column.name for column in settings.companies.user_columns]


def with_percentiles(ratios: pd.DataFrame, percentiles: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([ratios, percentiles.drop(columns=["year", "ticker"])], axis=1)


def _snapshots(assets: Mapping[str, Years], settings: Settings) -> pd.DataFrame:
    if list(assets.get("company_ratios", ())):
        return with_percentiles(assets["company_ratios"].frame(), assets["peer_percentiles"].frame())
    nobody = valid_rows(settings.table("companies"), None)
    ratios = company_ratios(nobody, nobody, users_columns(settings))
    return with_percentiles(ratios, peer_percentiles(ratios, ratios))


def prices_of(assets: Mapping[str, Years]) -> PriceIndex:
    """The index of the valid prices and events among some assets."""
    index = price_index(valid_rows(PRICES, assets.get("valid_prices")), valid_rows(EVENTS, assets.get("valid_events")))
    return replace(index, made_from=indexed_version(assets))


def indexed_version(assets: Mapping[str, Years]) -> str:
    """The hash of the tables that a price index is made from."""
    return digest([assets[name].version for name in INDEXED_ASSETS if name in assets])


def market_of(assets: Mapping[str, Years], settings: Settings, *, ends_with: str | None = None) -> Market:
    """The market that some table assets make up, by their names. A table that is not among them is empty.

    It is as of the last day of the table `ends_with` or, if that is None or has no rows, of any table.
    """
    accounts = accounts_of(assets)
    schemas = {name: settings.table(name) for name in TABLES}
    rows = {name: valid_rows(schemas[name], assets.get(f"valid_{name}")) for name in MARKET_TABLES}
    rows["events"] = pd.concat([rows["events"], valid_rows(EVENTS, assets.get("headline_events"))], ignore_index=True)
    rows["headline_sentiment"] = valid_rows(SENTIMENT, assets.get("headline_sentiment"))
    spans = {name: account.coverage for name, account in accounts.items() if account.coverage}
    coverage = {name: (pd.Timestamp(first), pd.Timestamp(last)) for name, (first, last) in spans.items()}
    ends = {name: pd.Timestamp(account.data_end) for name, account in accounts.items() if account.data_end}
    if ends_with in ends:
        data_end = ends[ends_with]
    else:
        data_end = max(ends.values(), default=pd.Timestamp(settings.first_year, 1, 1))
    return Market(
        **rows,
        prices=assets["price_index"][WHOLE].read(PriceIndex) if "price_index" in assets else prices_of({}),
        snapshots=_snapshots(assets, settings),
        coverage=coverage,
        missing_years={name: account.missing_years for name, account in accounts.items()},
        schemas=schemas,
        as_of=data_end,
        counted_through={
            name: pd.Timestamp(account.counted_through) for name, account in accounts.items() if account.counted_through
        },
        rates=ExchangeRates.from_file(settings.rates_file),
        revisions=accounts["deals"].revisions if "deals" in accounts else no_revisions(),
    )


def all_examples(years: Years) -> Examples:
    """A study's examples of every year. NoResult if it has none."""
    examples = years[WHOLE].read(Examples)
    if examples.skipped:
        raise NoResult(examples.skipped)
    return replace(examples, rows=years.frame(), features=years.frame("features"))


def all_forecasts(years: Years, examples: Years) -> pd.DataFrame:
    """A study's forecasts of every year. With none, the frame still has their columns. NoResult if it has no rows."""
    if list(years):
        return years.frame()
    nobody = all_examples(examples).rows[:0].drop(columns=["rival_on", "happened_on", "row_hash"])
    return nobody.assign(probability=0.0, base_rate=0.0, model_version="")
