"""A small book in the simulated market."""

import pandas as pd

# The last is a short position.
SHARES = [40_000, 25_000, 15_000, 10_000, 8_000, -5_000]
WATCHED = 2


def positions(deals: pd.DataFrame, prices: pd.DataFrame, companies: pd.DataFrame) -> pd.DataFrame:
    """Positions in the newest pending deals that have prices, and some companies to watch."""
    closes = prices.sort_values("traded_on").groupby("ticker").close_usd.last()
    pending = deals[(deals.status == "pending") & deals.target_ticker.isin(closes.index)]
    targets = pending.sort_values("announced_on").target_ticker.drop_duplicates().tail(len(SHARES))
    held = pd.DataFrame({"ticker": targets, "shares": SHARES[: len(targets)], "cost": targets.map(closes).round(0)})
    others = companies[(companies.year == companies.year.max()) & ~companies.ticker.isin(targets)]
    return pd.concat([held, others[["ticker"]].head(WATCHED)]).astype({"shares": "Int64"})
