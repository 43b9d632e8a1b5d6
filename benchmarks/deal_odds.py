"""How well the odds of open deals hold up: against the first forecast, the spread and the market's odds.

python benchmarks/deal_odds.py HOME
"""

import sys
from pathlib import Path

import pandas as pd
from common import after_run, fresh_copy, print_table, stored

from deal_pipeline.loading import market_of
from deal_pipeline.settings import load_settings
from deal_pipeline.trading import judging
from deal_pipeline.trading.evidence import PRICED_BY_ASSETS
from deal_pipeline.warehouse.store import WHOLE, Store

TEST_YEARS = (2011, 2021)
PRICED_YEARS = (2016, 2022)


def show(title: str, table: pd.DataFrame) -> None:
    print(f"{title}\n")
    print_table(table.round(3).to_dict("records"))


def against_first(rows: pd.DataFrame, chance: str = "failure_probability") -> pd.DataFrame:
    return judging.compare(rows, {"the day's odds": rows[chance], "the first forecast": rows.first_probability})


def report(home: Path) -> None:
    tables = {name: Store(home).years(name) for name in ("valid_deals", "valid_prices", "price_index", "valid_events")}
    market = market_of(tables, load_settings(home), ends_with="deals")
    odds = stored(home, "completion/odds")[WHOLE].frame("history")
    signals = stored(home, "completion/signals").frame()[["deal_id", "day", "kind", "volatility"]]
    pooled = judging.with_outcomes(odds[odds.day.isin(judging.POOLED_DAYS)], market.deals).merge(signals)

    tested = pooled[pooled.year.between(*TEST_YEARS)]
    show("Open deals of 2011 to 2021, days 30, 60 and 90", against_first(tested))
    show("The same, broken against completed", against_first(tested[tested.ending != "outbid"], "break_probability"))

    is_priced = pooled.volatility.notna() & ~pooled.kind.isin(PRICED_BY_ASSETS)
    show(
        "Operating companies with prices, 2016 to 2022",
        against_first(pooled[is_priced & pooled.year.between(*PRICED_YEARS)]),
    )
    recent = odds[odds.year.between(*PRICED_YEARS)]
    spread = judging.market_views(recent, market)
    forecasts = {"the day's odds": spread.failure_probability, "the spread alone": spread.spread_pct.abs()}
    show(
        "Those that have a spread, at the final offer if no other is known",
        judging.compare(spread, forecasts).filter(regex="^(?!brier)"),
    )
    show("Those that have a break price too", judging.against_market(recent, market))

    since = odds[odds.year >= TEST_YEARS[0]]
    show("Bands of the chance, from 2011", judging.by_band(since, market.deals))
    show("By day, from 2011", judging.by_day(since, market.deals))
    show("By day, all years", judging.by_day(odds, market.deals))


if __name__ == "__main__":
    report(after_run(fresh_copy(Path(sys.argv[1]), "deal-odds"), "completion"))
