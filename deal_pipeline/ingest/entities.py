"""The one match of companies across tables: by identifier, then checked ticker, then issuer, then name.

Each link rests on its two rows alone, so a later row can never change an earlier link.
"""

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from deal_pipeline.ingest.arrays import Array, ranges
from deal_pipeline.ingest.identifiers import Identifiers, unpacked
from deal_pipeline.ingest.money import MINOR_UNITS
from deal_pipeline.schema.markets import CURRENCIES, HOME_MARKET, listing
from deal_pipeline.schema.names import name_key

NAMING = (*Identifiers._fields, "ticker", "exchange", "name")
_NAMING_TYPE = pa.struct(dict.fromkeys(NAMING, pa.large_string()))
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


@lru_cache(maxsize=500_000)
def _naming(identifier: str | None, ticker: str | None, name: str | None) -> tuple[str | None, ...]:
    """The values of NAMING for one spelling of a company."""
    symbol, exchange = listing(ticker) if ticker else (None, None)
    return (*unpacked(identifier), symbol, exchange, name_key(name) if name else None)


def _cells(column: pd.Series) -> Array:
    return np.asarray(column.astype("str").to_numpy(object, na_value=None))


def parties(rows: pd.DataFrame, role: str = "", on: pd.Series | None = None) -> pd.DataFrame:
    """How each row names a company: its own, or a deal's `target` or `bidder`."""
    columns = [f"{role}_id", f"{role}_ticker", f"{role}_name"] if role else ["company_id", "ticker", "name"]
    namings = list(map(_naming, *(_cells(rows[column]) for column in columns), strict=True))
    found = pa.table(pa.array(namings, _NAMING_TYPE)).to_pandas(use_threads=False).set_axis(rows.index)
    if (cik := rows.get(f"{role}_cik" if role else "cik")) is not None:
        found["cik"] = cik.astype("str").fillna(found.cik)
    # Only an offer's currency and a close's say where the shares trade.
    currency = rows.get("offer_currency") if role == "target" else rows.currency if "close_usd" in rows else None
    found["currency"] = pd.Series(currency, rows.index, dtype="str").replace(MINOR_UNITS)
    found["on"] = pd.Series(pd.NaT, rows.index, dtype="datetime64[us]") if on is None else on
    return found


def name_keys(names: pd.Series) -> pd.Series:
    """Just the `name` column of `parties`."""
    return pd.Series([name_key(name) if name else None for name in _cells(names)], names.index, dtype="str")


def spellings(rows: pd.DataFrame, columns: list[str]) -> tuple[Array, pd.DataFrame]:
    """For a long table that repeats few companies: each row's number, and the `parties` row of each number."""
    numbers = np.zeros(len(rows), np.int64)
    for column in columns:
        values = rows[column].astype("category").array
        if len(values.categories):
            numbers = pd.factorize(numbers * (len(values.categories) + 1) + values.codes)[0]
    # They are numbered as they first appear, so each new number is a new maximum.
    firsts = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
    distinct = rows.iloc[firsts].reset_index(drop=True).sort_values(columns)
    return np.argsort(distinct.index)[numbers], parties(distinct.reset_index(drop=True))


@lru_cache(maxsize=100_000)
def _names_agree(left: str, right: str) -> bool:
    # Vendors cut long names short.
    return left.startswith(right) or right.startswith(left) or SequenceMatcher(None, left, right).ratio() >= 0.75


def _may_be_one_listing(own: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """One symbol on two exchanges is two securities. A bare symbol is a foreign one only if not in another currency."""
    exchange = own.exchange.fillna(other.exchange)
    bare_currency = own.currency.where(own.exchange.isna(), other.currency)
    fits = bare_currency.isna() | (exchange == HOME_MARKET) | (bare_currency == exchange.map(CURRENCIES))
    are_stated = own.exchange.notna() & other.exchange.notna()
    return (own.exchange == other.exchange) | (~are_stated & fits)


def _are_namesakes(own: str, other: str) -> bool:
    """Whether two identifiers that differ are bare ISINs or CUSIPs, which shows two firms of one name."""
    return len(own) == len(other) and len(own) in (9, 12) and " " not in own + other


class _Matcher:
    """Two frames of `parties`. A pair is a place in the left and a place in the right, as a row of an array.

    It compares whole numbers in place of text, which is about six times as fast as merging the frames.
    """

    def __init__(self, left: pd.DataFrame, right: pd.DataFrame) -> None:
        self._left = left
        self._right = right
        self._coded = {column: self._code(column) for column in NAMING}

    def _code(self, column: str) -> tuple[Array, Array, pd.Index]:
        """A number for each left and each right value, or -1 where it is missing, and the value of each number."""
        codes, values = pd.factorize(pd.concat([self._left[column], self._right[column]], ignore_index=True))
        return codes[: len(self._left)], codes[len(self._left) :], values

    def _codes(self, column: str, pairs: Array) -> tuple[Array, Array]:
        left, right, _ = self._coded[column]
        return left[pairs[:, 0]], right[pairs[:, 1]]

    def _differ(self, column: str, pairs: Array) -> Array:
        """Whether both rows of each pair have a value in the column, and not the same one."""
        own, other = self._codes(column, pairs)
        return np.asarray((own != other) & (own >= 0) & (other >= 0))

    def _where_they_differ(self, column: str, pairs: Array, test: Callable[[str, str], bool]) -> Array:
        """A test of the two values of each pair that differs in the column. It is False for the other pairs."""
        differ = self._differ(column, pairs)
        values = self._coded[column][2]
        own, other = (values[codes].tolist() for codes in self._codes(column, pairs[differ]))
        differ[differ] = list(map(test, own, other, strict=True))
        return differ

    def _sharing(self, column: str) -> Array:
        """The pairs that have the same value in a column, in the order of the left and then of the right."""
        left, right, _ = self._coded[column]
        order = np.argsort(right, kind="stable")
        start = right[order].searchsorted(left)
        stop = np.where(left >= 0, right[order].searchsorted(left, "right"), start)
        lefts, places = ranges(start, stop)
        return np.column_stack([lefts, order[places]])

    def _is_one_company(self, pairs: Array) -> Array:
        """For pairs with one symbol: whether their names agree or, where one has none, their dates are near."""
        own, other = self._codes("name", pairs)
        time_apart = self._left.on.to_numpy()[pairs[:, 0]] - self._right.on.to_numpy()[pairs[:, 1]]
        by_name = (own == other) | self._where_they_differ("name", pairs, _names_agree)
        by_date = ~(abs(time_apart) > TICKER_HOLDS.to_timedelta64())
        return np.asarray(np.where((own >= 0) & (other >= 0), by_name, by_date))

    def _is_one_listing(self, pairs: Array) -> Array:
        """For pairs with one symbol: whether it may be on one exchange."""
        is_one = np.maximum(*self._codes("exchange", pairs)) < 0
        if len(stated := pairs[~is_one]):
            own = self._left.take(stated[:, 0]).reset_index(drop=True)
            other = self._right.take(stated[:, 1]).reset_index(drop=True)
            is_one[~is_one] = _may_be_one_listing(own, other)
        return np.asarray(is_one)

    def pairs_by(self, method: str) -> Array:
        """The pairs that a method finds to be one company."""
        pairs = self._sharing(method)
        for column in MUST_AGREE.get(method, ()):
            pairs = pairs[~self._differ(column, pairs)]
        if method == "ticker":
            pairs = pairs[self._is_one_listing(pairs) & self._is_one_company(pairs)]
        if method == "name":
            pairs = pairs[~self._where_they_differ("identifier", pairs, _are_namesakes)]
        return pairs


def link(left: pd.DataFrame, right: pd.DataFrame) -> pd.DataFrame:
    """Every pair of `parties` rows that are one company: `left` and `right` labels, and the best `method`."""
    found = list(map(_Matcher(left, right).pairs_by, METHODS))
    lefts, rights = np.concatenate(found).T
    methods = np.repeat(range(len(METHODS)), list(map(len, found)))
    links = pd.DataFrame({"left": left.index[lefts], "right": right.index[rights], "method": methods})
    return links.drop_duplicates(["left", "right"], ignore_index=True)


def surest(links: pd.DataFrame, within: list[str], choice: str) -> pd.DataFrame:
    """In each group, the link by the best method; none if that method points at two companies."""
    best = links[links.method == links.groupby(within).method.transform("min")].drop_duplicates([*within, choice])
    return best[~best.duplicated(within, keep=False)]
