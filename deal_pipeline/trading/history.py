"""The backtest of a study's own forecasts."""

import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.features.market import Market
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.backtest import Backtest, backtest


def backtest_of(screen: pd.DataFrame, odds: pd.DataFrame, market: Market, settings: Arbitrage) -> Backtest:
    """What trading on the screen's forecasts, and on the `odds` as they moved, would have made."""
    forecasts = screen.set_index("id")[["year", "as_of", "probability", "base_rate", "band", "outcome"]]
    result = backtest(market.deals.join(forecasts, on="deal_id", how="inner"), odds, market, settings)
    if result is None:
        raise NoResult("No forecast deal has prices. Put targets' daily closes in raw/prices/.")
    return result
