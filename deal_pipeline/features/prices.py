"""A deal's share prices in the days before an as-of date."""

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.closes import PriceHistory
from deal_pipeline.features.history import bid_history, other_deals
from deal_pipeline.features.market import Market
from deal_pipeline.features.terms import first_terms
from deal_pipeline.ingest.arrays import Array
from deal_pipeline.ingest.entities import parties
from deal_pipeline.ingest.kinds import offers
from deal_pipeline.ingest.money import MINOR_UNITS
from deal_pipeline.ingest.rates import FRESH_DAYS, ExchangeRates
from deal_pipeline.schema.markets import HOME_MARKET

PRICE_HOLDS_DAYS = 7
# An offer outside these multiples of the last close is for some other company's shares.
PLAUSIBLE_OFFER = (0.25, 10)
UNITED_STATES = r"(?i)u\.?s\.?a?\.?|united states.*"

RUN_UP = themed("Prices", run_up_pct="Price run-up over the month before, %")
OFFER_PRICING = themed(
    "Prices", premium_pct="Premium over the last close before, %", spread_pct="Offer over the latest close, %"
)


class Closes:
    """The closing prices of one party to each of some deals."""

    def __init__(self, companies: pd.DataFrame, on: pd.Series, prices: PriceHistory) -> None:
        self._prices = prices
        self.series: Array = prices.find(companies, on, PRICE_HOLDS_DAYS)

    def before(self, on: pd.Series, days: int = 1) -> pd.DataFrame:
        """The last close at least so many days before each date, as `PriceHistory.last_close` gives it."""
        return self._prices.last_close(self.series, on - pd.Timedelta(days=days), PRICE_HOLDS_DAYS)

    def run_up_pct(self, on: pd.Series) -> pd.Series:
        last = self.before(on)
        first = self.before(on, 31)
        return per_cent_over(last.close_usd * last.shares, first.close_usd * first.shares)


def per_cent_over(value: pd.Series, base: pd.Series) -> pd.Series:
    return 100 * (value / base.where(base > 0) - 1)


def lacks_currency(deals: pd.DataFrame, close: pd.DataFrame) -> pd.Series:
    """Whether a close has no stated currency, while its deal gives cause to doubt that it is in dollars."""
    exchange = parties(deals, "target").exchange
    is_listed_abroad = exchange.fillna(HOME_MARKET) != HOME_MARKET
    is_based_abroad = exchange.isna() & ~deals.target_country.fillna(HOME_MARKET).str.fullmatch(UNITED_STATES)
    is_foreign_offer = (deals.offer_currency != "USD").where(deals.offer_currency.notna(), is_based_abroad)
    return close.close_usd.notna() & close.currency.isna() & (is_listed_abroad | is_foreign_offer.astype(bool))


def needs_newer_rate(currency: pd.Series, close: pd.DataFrame, rates: ExchangeRates) -> pd.Series:
    """Whether setting an amount in this currency against the close takes an exchange rate that is too old."""
    ours = currency.fillna("USD").replace(MINOR_UNITS)
    theirs = close.currency.fillna("USD").replace(MINOR_UNITS)
    age = np.maximum(rates.age_days(ours, close.traded_on), rates.age_days(theirs, close.traded_on))
    return close.close_usd.notna() & (ours != theirs) & ~(age <= FRESH_DAYS)


def offer_rate_growth(deals: pd.DataFrame, close: pd.DataFrame, rates: ExchangeRates) -> pd.Series:
    """What turns an offer's dollars into those of the close's day. It is fixed in its own currency, or the shares'."""
    currency = deals.offer_currency.fillna(close.currency).fillna("USD")
    return rates.growth(currency, deals.announced_on, close.traded_on.fillna(deals.announced_on))


def offer_pricing(deals: pd.DataFrame, lag_days: int, closes: Closes, market: Market) -> pd.DataFrame:
    """The premium and the spread of each deal's first offer. A final offer would show who went on to raise a bid."""
    first = first_terms(deals)
    eve = closes.before(deals.announced_on)

    def offer_over(close: pd.DataFrame) -> pd.Series:
        offer = first.offer_price_usd * offer_rate_growth(deals, close, market.rates)
        is_unsound = lacks_currency(deals, close) | needs_newer_rate(deals.offer_currency, close, market.rates)
        return per_cent_over(offer, close.close_usd * close.shares / eve.shares).mask(is_unsound)

    # With no lag, the latest close came before the announcement, and there is no spread yet.
    spread = offer_over(closes.before(deals.announced_on, 1 - lag_days)) if lag_days > 1 else np.nan
    return pd.DataFrame({"premium_pct": first.premium_pct.fillna(offer_over(eve)), "spread_pct": spread})


def listed_targets(deals: pd.DataFrame, on: pd.Series, market: Market, knows_terms: bool = True) -> pd.DataFrame:
    """The targets as `parties`, less each ticker that has passed to another company, as prices may lack names.

    A firm that was bought keeps its old ticker in a vendor's files. An offer per share shows that it is listed again.
    """
    targets = parties(deals, "target", on)
    eve = Closes(targets, on, market.closes).before(on)
    is_unpriced = eve.close_usd.notna()
    is_doubted = pd.Series(False, deals.index)
    if knows_terms:
        multiple = (deals.offer_price_usd / eve.close_usd).mask(lacks_currency(deals, eve))
        is_doubted = multiple.notna() & ~multiple.between(*PLAUSIBLE_OFFER)
        is_unpriced &= deals.offer_price_usd.isna() & deals.exchange_ratio.isna()
    if is_unpriced.any():
        earlier = other_deals(deals[is_unpriced], "target", on[is_unpriced], offers(market.deals))
        was_bought = bid_history(earlier, on[is_unpriced], market).completed_bids > 0
        is_doubted |= was_bought.reindex(deals.index, fill_value=False)
    return targets.assign(ticker=targets.ticker.mask(is_doubted))
