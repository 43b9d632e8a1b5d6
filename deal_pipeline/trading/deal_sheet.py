"""The deal sheet: each pending deal's odds beside its prices."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.kinds import all_bidders
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import quotes, spreads
from deal_pipeline.trading.odds import CLOSE_DATES

OFFER_COLUMNS = ["offer_price_usd", "cash_per_share_usd", "exchange_ratio"]


def _quoted(pending: pd.DataFrame, conflicts: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """The pending deals' prices, which may be a little newer than the deals."""
    on = pd.Series(market.priced_on, pending.index, dtype="datetime64[us]")
    quoted = quotes(pending, on, market, settings)
    is_disputed = pending.deal_id.isin(conflicts.key[conflicts.column.isin(OFFER_COLUMNS)])
    return quoted.assign(note=quoted.note.mask(is_disputed, "the files disagree on the offer"))


def deal_sheet(odds: pd.DataFrame, conflicts: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """One row a pending deal, riskiest first. The `odds` come with their `change` since they were last published."""
    deals = market.deals.assign(bidder_name=all_bidders(market.deals))
    pending = deals[(deals.status == "pending") & deals.same_deal_as.isna()]
    odds = odds.set_index("id").loc[pending.deal_id].set_axis(pending.index)
    quoted = _quoted(pending, conflicts, market, settings)
    price_note = (quoted.warning + "; " + quoted.note).fillna(quoted.warning).fillna(quoted.note)
    parts = [
        pending[["deal_id", "target_name", "target_ticker", "bidder_name", "kind", "announced_on", "value_musd"]],
        (market.as_of - pending.announced_on).dt.days.rename("days_pending"),
        odds.probability.rename("failure_probability"),
        odds[["first_probability", "change", *CLOSE_DATES]],
        quoted.drop(columns=["note", "warning"]).assign(price_note=price_note),
        spreads(quoted, odds.probability, (odds.expected_close_on - quoted.priced_on).dt.days),
        odds[["reasons", "missing_pct", "note", "year", "as_of"]].astype({"year": "Int64"}),
    ]
    return pd.concat(parts, axis=1).sort_values(["failure_probability", "deal_id"], ascending=[False, True])
