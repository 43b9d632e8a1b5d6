"""The deal sheet: each pending deal's odds beside its prices."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.kinds import all_bidders
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import DISPUTED_OFFER, expected_return_pct, quotes, spreads
from deal_pipeline.trading.hazards import CLOSE_DATES
from deal_pipeline.trading.over import probably_over
from deal_pipeline.trading.today import latest_terms, today_of

OFFER_COLUMNS = ["offer_price_usd", "cash_per_share_usd", "exchange_ratio"]
INFERRED_RATIO = "the exchange ratio is inferred from the offer's value, and may be a little off"
REVISED_SINCE = (
    "the offer was revised on {:%Y-%m-%d}, after the last close, so the spread sets it against an older price"
)


def _quoted(pending: pd.DataFrame, conflicts: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """The pending deals' prices, which may be a little newer than the deals."""
    on = pd.Series(market.priced_on, pending.index, dtype="datetime64[us]")
    quoted = quotes(pending, on, market, settings)
    is_disputed = pending.deal_id.isin(conflicts.key[conflicts.column.isin(OFFER_COLUMNS)])
    revisions = market.revisions[market.revisions.column.isin(OFFER_COLUMNS)]
    return quoted.assign(
        note=quoted.note.mask(is_disputed, DISPUTED_OFFER),
        revised_on=revisions.groupby("deal_id").known_on.max().reindex(pending.deal_id).to_numpy(),
    )


def _price_note(quoted: pd.DataFrame) -> pd.Series:
    inferred = pd.Series(INFERRED_RATIO, quoted.index[quoted.is_ratio_inferred], dtype="str")
    revised_on = quoted.revised_on[quoted.revised_on > quoted.priced_on]
    unanswered = revised_on.map(REVISED_SINCE.format).astype("str")
    notes = pd.concat([unanswered, quoted.warning, quoted.note, inferred]).dropna()
    return notes.groupby(level=0).agg("; ".join).reindex(quoted.index).astype("str")


def _returns(quoted: pd.DataFrame, odds: pd.DataFrame) -> pd.DataFrame:
    priced = spreads(quoted)
    days_to_close = (odds.expected_close_on - quoted.priced_on).dt.days
    return priced.assign(
        annualised_spread_pct=priced.spread_pct * 365 / days_to_close.where(days_to_close > 0),
        completion_probability=1 - odds.failure_probability,
        gap=1 - odds.failure_probability - priced.implied_completion,
        expected_return_pct=expected_return_pct(quoted, odds),
    )


def figures_of(
    pending: pd.DataFrame, odds: pd.DataFrame, conflicts: pd.DataFrame, market: Market, settings: Arbitrage
) -> pd.DataFrame:
    """The prices, spread and expected return of pending deals with their `latest_terms`, at the `odds` beside them."""
    quoted = _quoted(pending, conflicts, market, settings)
    prices = quoted[["price_usd", "priced_on", "offer_usd", "revised_on", "break_price_usd"]]
    return prices.assign(price_note=_price_note(quoted)).join(_returns(quoted, odds))


def deal_sheet(odds: pd.DataFrame, conflicts: pd.DataFrame, market: Market, settings: Arbitrage) -> pd.DataFrame:
    """One row a pending deal: riskiest first, and those that are `probably_over` last.

    The `odds` come with their `change` since they were last published.
    """
    deals = latest_terms(market.deals, market)
    deals = deals.assign(bidder_name=all_bidders(deals))
    pending = deals[(deals.status == "pending") & deals.same_deal_as.isna()]
    odds = odds.set_index("id").loc[pending.deal_id].set_axis(pending.index)
    odds = odds.rename(columns={"probability": "failure_probability"})
    figures = figures_of(pending, odds, conflicts, market, settings)
    evidence = probably_over(pending, figures.spread_pct.notna(), market)
    odds = odds.assign(note=("probably over: " + evidence).fillna(odds.note.astype("str")))
    chances = ["failure_probability", "outbid_probability", "break_probability", "first_probability"]
    parts = [
        pending[["deal_id", "target_name", "target_ticker", "bidder_name", "kind", "announced_on", "value_musd"]],
        (today_of(market) - pending.announced_on).dt.days.rename("days_pending"),
        odds[[*chances, "change", *CLOSE_DATES]],
        figures,
        odds[["reasons", "missing_pct", "note", "year", "as_of"]].astype({"year": "Int64"}),
        evidence.rename("probably_over"),
    ]
    sheet = pd.concat(parts, axis=1).sort_values(["failure_probability", "deal_id"], ascending=[False, True])
    return sheet.sort_values("probably_over", key=pd.Series.notna, kind="stable")
