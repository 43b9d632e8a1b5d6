import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.features.percentiles import peer_percentiles
from deal_pipeline.features.price_index import price_index
from deal_pipeline.features.ratios import company_ratios
from deal_pipeline.ingest.endings import with_derived_columns
from deal_pipeline.loading import MARKET_TABLES, with_percentiles
from deal_pipeline.schema import TABLES
from deal_pipeline_tests.homes import typed


def market_of(through="2022-12-31", **rows):
    tables = {name: typed(name, rows.get(name, [])) for name in MARKET_TABLES}
    tables["headline_sentiment"] = typed("sentiment", rows.get("headline_sentiment", []))
    tables["deals"]["outcome_known_on"] = tables["deals"].resolved_on
    tables["deals"] = with_derived_columns(tables["deals"], pd.Timestamp(through))
    ratios, end = company_ratios(tables["companies"], tables["companies"], []), pd.Timestamp(through)
    coverage = dict.fromkeys(rows, (pd.Timestamp("2010-01-01"), end))
    return Market(
        **tables,
        prices=price_index(typed("prices", rows.get("prices", [])), tables["events"]),
        snapshots=with_percentiles(ratios, peer_percentiles(ratios, ratios)),
        coverage=coverage,
        missing_years={},
        schemas=TABLES,
        as_of=end,
    )


def deal(number, target, announced, status="pending", resolved=None, **terms):
    return {
        "deal_id": str(number),
        "target_name": target,
        "announced_on": announced,
        "status": status,
        "resolved_on": resolved,
        **terms,
    }


def company(ticker, year, **figures):
    return {"ticker": ticker, "name": f"{ticker} Inc", "year": year, "market_cap_musd": 100, **figures}


def closes(ticker, by_day, **columns):
    return [
        {"ticker": ticker, "traded_on": day, "close_usd": close, "currency": "USD"} | columns
        for day, close in by_day.items()
    ]
