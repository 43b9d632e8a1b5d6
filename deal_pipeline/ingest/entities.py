"""The one match of companies across tables: by identifier, then checked ticker, then issuer, then name.

Each link rests on its two rows alone, so a later row can never change an earlier link.
"""

from difflib import SequenceMatcher

import pandas as pd

from deal_pipeline.ingest.identifiers import unpacked
from deal_pipeline.ingest.money import MINOR_UNITS
from deal_pipeline.schema.markets import CURRENCIES, HOME_MARKET, listing
from deal_pipeline.schema.names import name_key

# A CUSIP's issuer comes after the ticker, which tells the issuer's classes of shares apart.
METHODS = ("cik", "identifier", "permno", "isin", "cusip", "gvkey", "ticker", "issuer", "name")
# A link by one method does not hold if the rows differ in one of these.
MUST_AGREE = {
    "cusip": ["isin"],
    "ticker": ["permno", "gvkey"],
    "issuer": ["cusip", "isin"],
    "name": ["cik", "gvkey", "isin"],
}
BY_TICKER = METHODS.index("ticker")
# With no name to check it against, a ticker is trusted only this near in time, as tickers are reused.
TICKER_HOLDS = pd.Timedelta(days=3 * 365)


def parties(rows: pd.DataFrame, role: str = "", on: pd.Series | None = None) -> pd.DataFrame:
    """How each row names a company: its own, or a deal's `target` or `bidder`."""
    columns = [f"{role}_id", f"{role}_ticker", f"{role}_name"] if role else ["company_id", "ticker", "name"]
    identifier, ticker, name = (rows[column].astype("str") for column in columns)
    # Only an offer's currency and a close's say where the shares trade.
    currency = rows.get("offer_currency") if role == "target" else rows.currency if "close_usd" in rows else None
    identifiers = unpacked(identifier)
    cik = pd.Series(rows.get(f"{role}_cik" if role else "cik"), rows.index, dtype="str")
    return pd.DataFrame(
        {
            **identifiers,
            "cik": cik.fillna(identifiers["cik"]),
            "ticker": ticker.map(lambda each: listing(each).symbol, na_action="ignore").astype("str"),
            "exchange": ticker.map(lambda each: listing(each).exchange, na_action="ignore").astype("str"),
            "currency": pd.Series(currency, rows.index, dtype="str").replace(MINOR_UNITS),
            "name": name.map(name_key, na_action="ignore").astype("str"),
            "on": pd.Series(pd.NaT, rows.index, dtype="datetime64[us]") if on is None else on,
        }
    )


def _names_agree(left: str, right: str) -> bool:
    # Vendors cut long names short.
    return left.startswith(right) or right.startswith(left) or SequenceMatcher(None, left, right).ratio() >= 0.75


def _may_be_one_listing(pairs: pd.DataFrame) -> pd.Series:
    """One symbol on two exchanges is two securities. A bare symbol is a foreign one only if not in another currency."""
    exchange = pairs.exchange.fillna(pairs.exchange_right)
    bare_currency = pairs.currency.where(pairs.exchange.isna(), pairs.currency_right)
    fits = bare_currency.isna() | (exchange.fillna(HOME_MARKET) == HOME_MARKET)
    fits |= bare_currency == exchange.map(CURRENCIES)
    are_stated = pairs.exchange.notna() & pairs.exchange_right.notna()
    return (pairs.exchange == pairs.exchange_right) | (~are_stated & fits)


def link(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Every pair of `parties` rows that are one company: `left` and `right` labels, and the best `method`."""
    left = left.reset_index(names="left")
    right = right.reset_index(names="right")
    found: list[pd.DataFrame] = []
    for method, column in enumerate(METHODS):
        if found and not (left[column].notna().any() and right[column].notna().any()):
            continue
        pairs = left.dropna(subset=column).merge(right.dropna(subset=column), on=column, suffixes=("", "_right"))
        if pairs.empty and found:
            continue
        for other in MUST_AGREE.get(column, ()):
            own = pairs[other]
            theirs = pairs[f"{other}_right"]
            pairs = pairs[own.isna() | theirs.isna() | (own == theirs)]
        if column == "ticker":
            pairs = pairs[_may_be_one_listing(pairs)]
            named = pairs.name.notna() & pairs.name_right.notna()
            agrees = (pairs.name == pairs.name_right) | (~named & ~((pairs.on - pairs.on_right).abs() > TICKER_HOLDS))
            unsure = pairs[named & ~agrees]
            alike = unsure.index[list(map(_names_agree, unsure.name, unsure.name_right))]
            pairs = pairs[agrees | pairs.index.isin(alike)]
        if column == "name":
            # Two bare ISINs or CUSIPs that differ show two firms of one name.
            lengths = pairs.identifier.str.len()
            comparable = (lengths == pairs.identifier_right.str.len()) & lengths.isin([9, 12])
            comparable &= ~pairs.identifier.str.contains(" ") & ~pairs.identifier_right.str.contains(" ")
            pairs = pairs[~comparable | (pairs.identifier == pairs.identifier_right)]
        found.append(pairs[["left", "right"]].assign(method=method))
    return pd.concat(found).drop_duplicates(["left", "right"]).reset_index(drop=True)


def surest(links: pd.DataFrame, within: list[str], choice: str) -> pd.DataFrame:
    """In each group, the link by the best method; none if that method points at two companies."""
    best = links[links.method == links.groupby(within).method.transform("min")].drop_duplicates([*within, choice])
    return best[~best.duplicated(within, keep=False)]
