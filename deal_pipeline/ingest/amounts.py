"""A file's amounts in dollars, each at the rate of its row's date."""

from collections import Counter

import numpy as np
import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.columns import ColumnReader
from deal_pipeline.ingest.faults import MAX_BAD_SHARE
from deal_pipeline.ingest.identifiers import unpacked
from deal_pipeline.ingest.layout import OWN_LAYOUT, Layout
from deal_pipeline.ingest.money import MINOR_UNITS, currency_codes, marked_currency
from deal_pipeline.ingest.rates import FRESH_DAYS, HOW_TO_UPDATE, ExchangeRates
from deal_pipeline.schema import Table
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.schema.markets import CURRENCIES, HOME_MARKET, listing

# Twenty trillion dollars: several times the largest company.
MAX_MUSD = 2e7
# An ISIN starts with its country, unless it is that of a Brazilian receipt for a foreign share.
ISIN = r"^(?!BR.{4}BDR)([A-Z]{2})[A-Z0-9]{9}\d$"


def convert_amounts(
    rows: pd.DataFrame, table: Table, layout: Layout, reader: ColumnReader, rates: ExchangeRates
) -> list[str]:
    """Converts in place, and gives notes on the amounts that are withheld or took an old rate."""
    is_assumed = layout.assumes_currency and rows.currency.isna().all()
    rows["currency"] = _row_currencies(rows, table, layout, is_assumed)
    on = row_dates(rows, table)
    if table.name == "companies":
        on = rows.period_ended_on.fillna(on)
    withheld: Counter[str] = Counter()
    at_old_rates = 0
    is_usable = rows.reason.isna()
    for name, marks in reader.marks.items():
        currency = marked_currency(marks.reindex(rows.index), rows.currency) if len(marks) else rows.currency
        if layout.converted_on_end_date:
            rows[name], currency = _in_targets_currency(rows, name, currency, rates)
        rate = rates.dollars_per_unit(currency, on)
        if name.endswith("_musd"):
            # Beside a price in pence, a total may be in pounds or in pence.
            rate = rate.mask(currency.isin(list(MINOR_UNITS)))
            _drop_vast_totals(rows, name, rate, layout, reader)
        is_given = rows[name].notna() & is_usable
        withheld.update(currency[is_given & rate.isna()].fillna("not stated"))
        is_foreign = is_given & (currency != "USD")
        at_old_rates += int((rates.age_days(currency[is_foreign], on[is_foreign]) > FRESH_DAYS).sum())
        rows[name] *= rate
        # A spread sets an offer against a close, so each keeps the currency that its file gave it.
        stated = currency.where(rows.index.isin(marks.index)) if is_assumed else currency
        if name == "close_usd":
            rows["currency"] = stated
        if name in ("offer_price_usd", "cash_per_share_usd"):
            rows["offer_currency"] = rows.offer_currency.fillna(_offer_currency(rows, stated, layout).where(is_given))
    return _notes(withheld, at_old_rates)


def _row_currencies(rows: pd.DataFrame, table: Table, layout: Layout, is_assumed: bool) -> pd.Series:
    # A file that names currencies row by row has no default for the rows where it does not.
    if rows.currency.notna().any():
        return currency_codes(rows.currency)
    default = currency_codes(rows.currency.fillna(layout.currency or np.nan))
    if table.name != "prices" or not is_assumed:
        return default
    abroad = [each for each in rows.ticker.dropna().unique() if listing(each).exchange not in (None, HOME_MARKET)]
    return default.mask(rows.ticker.isin(abroad)) if abroad else default


def _targets_currency(deals: pd.DataFrame) -> pd.Series:
    """That of the target's country, or else of its ISIN's. Missing where the file gives neither."""
    isin = deals.target_id.map(lambda cell: unpacked(cell).isin, na_action="ignore").astype("str")
    by_isin = isin.str.extract(ISIN)[0].map(CURRENCIES)
    by_country = deals.target_country.str.upper().map(CURRENCIES).fillna("that of " + deals.target_country)
    return by_country.fillna(by_isin).astype("str")


def _in_targets_currency(
    deals: pd.DataFrame, name: str, currency: pd.Series, rates: ExchangeRates
) -> tuple[pd.Series, pd.Series]:
    """Amounts as they were announced, and their currency: a vendor's conversion on the day the deal ended is undone."""
    announced_in = _targets_currency(deals).fillna("USD")
    ended_on = deals.resolved_on.fillna(deals.announced_on).fillna(deals.rumoured_on)
    rate = rates.dollars_per_unit(currency, ended_on) / rates.dollars_per_unit(announced_in, ended_on)
    # An amount that cannot be restated gets a currency with no rate, so that it is withheld and counted.
    return deals[name] * rate.fillna(1), announced_in.where(rate.notna(), currency + " to " + announced_in)


def _offer_currency(deals: pd.DataFrame, stated: pd.Series, layout: Layout) -> pd.Series:
    """A vendor restates all deals in one currency, which says nothing of the one that an offer was made in."""
    if layout.converted_on_end_date:
        return _targets_currency(deals)
    return stated if layout.name == OWN_LAYOUT else pd.Series(index=deals.index, dtype="str")


def _drop_vast_totals(rows: pd.DataFrame, name: str, rate: pd.Series, layout: Layout, reader: ColumnReader) -> None:
    is_vast = rows[name].abs() * rate > MAX_MUSD
    if is_vast.sum() > MAX_BAD_SHARE * rows[name].count():
        source = layout.columns[name]
        raise PipelineError(
            f"column {source.sql or source.headers[0]!r} is too large to be in millions, as in row "
            f"{is_vast.idxmax()}. Set this file's `units.{name}`: 1e-6 for whole amounts, 0.001 for thousands"
        )
    reader.drop(rows, name, is_vast)


def _notes(withheld: Counter[str], at_old_rates: int) -> list[str]:
    notes = []
    if withheld:
        codes = ", ".join(code for code, _ in withheld.most_common(5))
        notes.append(
            f"{withheld.total():,} amounts are withheld: their `currency` ({codes}) is unclear or has no rate that day"
        )
    if at_old_rates:
        notes.append(f"{at_old_rates:,} amounts took an exchange rate over a week old. For newer ones, {HOW_TO_UPDATE}")
    return notes
