"""The deal sheet and the backtest at odds that a test sets: by default, every failure is a break."""

import numpy as np
import pandas as pd

from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.backtest import backtest
from deal_pipeline.trading.deal_sheet import deal_sheet
from deal_pipeline.trading.hazards import CLOSE_DATES
from deal_pipeline.trading.odds import ODDS_TYPES, PAYOFFS

PLAIN = {"outbid_probability": 0.0, **dict.fromkeys(PAYOFFS, 1.0)}
NO_CONFLICTS = pd.DataFrame({"key": [], "column": []})


def sheet_at(market, settings=None, conflicts=NO_CONFLICTS, **figures):
    odds = pd.DataFrame({"id": market.deals.deal_id, "probability": 0.1, "break_probability": 0.1} | PLAIN | figures)
    odds = odds.assign(**dict.fromkeys(CLOSE_DATES, market.as_of + pd.Timedelta(days=73)), as_of=market.as_of)
    odds = odds.assign(
        **dict.fromkeys(["first_probability", "change", "reasons", "missing_pct", "note", "year"], np.nan)
    )
    return deal_sheet(odds, conflicts, market, settings or Arbitrage())


def sheet_row(market, settings=None, **figures):
    return sheet_at(market, settings, **figures).iloc[0]


def backtest_at(deals, market, settings, later=()):
    chances = dict.fromkeys(["first_probability", "failure_probability", "break_probability"], deals.probability)
    first = deals[["deal_id", "year", "as_of"]].assign(day=0, **chances, **PLAIN)
    odds = pd.concat([first, *(pd.DataFrame([{"year": 0, "day": 7} | each]) for each in later)], ignore_index=True)
    return backtest(
        deals.assign(base_rate=0.2), odds.reindex(columns=list(ODDS_TYPES)).astype(ODDS_TYPES), market, settings
    )
