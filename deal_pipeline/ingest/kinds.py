"""What kind of deal each row is, and which rows list one deal twice. Both rest on what was announced alone."""

import numpy as np
import pandas as pd

from deal_pipeline.ingest.entities import name_keys
from deal_pipeline.schema.deals import KINDS, OFFER_KINDS

CONTROL_PCT = 50
BLANK_CHEQUE_NAME = r"\bacquisitions? (?:corp|co\b|company|holdings|inc|ltd|limited|[ivx]+\b)|\bspac\b"
NUMBERED_NAME = r"\b(?:[ivx]+|merger corp\w*)\.?$"
FUND_NAME = r"\b(?:fund|trust|municipals?|income|portfolio|shares)\b"
BLANK_CHEQUE_SIC = "6770"
FUND_SICS = ("6722", "6726")
# Amounts that a vendor converted between currencies agree only this closely.
SAME_AMOUNT = 0.005


def deal_kinds(deals: pd.DataFrame) -> pd.Series:
    """The first kind that fits each deal; `takeover` where none does."""
    stake_after = deals.stake_after_pct.fillna(deals.stake_before_pct.fillna(0) + deals.stake_sought_pct)
    is_namesake = name_keys(deals.bidder_name) == name_keys(deals.target_name)
    deals = deals.assign(bidder_name=_without_notes(deals.bidder_name), target_name=_without_notes(deals.target_name))
    by_form = {form: deals.form == form for form in KINDS if form != "other"}
    by_terms = {
        "reorganisation": _is_reorganisation(deals, is_namesake),
        "recapitalisation": _says(deals.bidder_name, r"^(?:creditors|bondholders)$"),
        "remaining stake": deals.stake_before_pct > CONTROL_PCT,
        "stake": stake_after <= CONTROL_PCT,
        "fund merger": _is_fund_merger(deals),
        "blank-cheque merger": _is_blank_cheque_merger(deals),
        "other": (deals.form == "other") & stake_after.isna(),
    }
    kinds = np.select([*by_form.values(), *by_terms.values()], [*by_form, *by_terms], "takeover")
    return pd.Series(kinds, deals.index, dtype="str")


def _without_notes(names: pd.Series) -> pd.Series:
    return names.str.replace(r"\s*\(.*?\)", "", regex=True)


def _says(names: pd.Series, pattern: str) -> pd.Series:
    return names.str.contains(pattern, case=False)


def _is_reorganisation(deals: pd.DataFrame, is_namesake: pd.Series) -> pd.Series:
    """A move into a holding company. A buyer's vehicle may take the target's name too, but it pays."""
    is_paid_for = deals.offer_price_usd.notna() | deals.value_musd.notna() | (deals.has_cash == 1)
    return (is_namesake | _says(deals.bidder_name, r"^newco\b")) & ~is_paid_for


def _is_fund_merger(deals: pd.DataFrame) -> pd.Series:
    by_code = deals.target_sic.isin(FUND_SICS) & _says(deals.target_name, FUND_NAME)
    are_funds = _says(deals.target_name, r"\bfund\b") & _says(deals.bidder_name, r"\bfund\b")
    return by_code | (deals.target_sic.isna() & are_funds & ~_says(deals.target_name, "propert|real"))


def _is_blank_cheque_merger(deals: pd.DataFrame) -> pd.Series:
    """Either party may be the blank cheque. A buyer's vehicle has the same kind of name, but offers a price a share."""
    is_target = _says(deals.target_name, BLANK_CHEQUE_NAME) | (deals.target_sic == BLANK_CHEQUE_SIC)
    is_target |= deals.target_sic.isin(FUND_SICS) & _says(deals.target_name, NUMBERED_NAME)
    has_shares = (deals.has_stock == 1) | deals.bidder_ticker.notna()
    is_bidder = _says(deals.bidder_name, BLANK_CHEQUE_NAME) & has_shares & deals.offer_price_usd.isna()
    return is_target | is_bidder


def same_deal_as(deals: pd.DataFrame) -> pd.Series:
    """For a deal's second listing, as under a sponsor beside its vehicle, the id of the one with the fullest terms.

    Two rows are one deal if they share a target, a day and a `kind`, and no amount tells them apart.
    """
    amounts = ["offer_price_usd", "exchange_ratio", "value_musd"]
    key = ["target", "announced_on", "kind"]
    rows = deals.assign(target=name_keys(deals.target_name)).dropna(subset=key)
    # A firm may sell two stakes, or two lots of assets, on one day.
    rows = rows[rows.duplicated(key, keep=False) & ~rows.kind.isin(["stake", "assets"])]
    rows = rows.sort_values(
        [*amounts, "deal_id"], key=lambda column: column.isna() if column.name in amounts else column
    )
    rows = rows[[*key, *amounts, "deal_id"]].assign(place=range(len(rows)))
    pairs = rows.reset_index(names="row").merge(rows, on=key, suffixes=("", "_lead"))
    pairs = pairs[pairs.place_lead < pairs.place]
    for amount in amounts:
        pairs = pairs[~((pairs[amount] / pairs[f"{amount}_lead"] - 1).abs() > SAME_AMOUNT)]
    pairs = pairs[~pairs.deal_id_lead.isin(pairs.deal_id)]
    return pairs.sort_values("place_lead").groupby("row").deal_id_lead.first().reindex(deals.index).astype("str")


def offers(deals: pd.DataFrame) -> pd.DataFrame:
    """The announced offers for a company's shares, each once, whether or not control would pass."""
    return deals[deals.kind.isin(OFFER_KINDS) & deals.same_deal_as.isna()]


def all_bidders(deals: pd.DataFrame) -> pd.Series:
    """Each deal's bidder, with those of its other listings."""
    deal = deals.same_deal_as.fillna(deals.deal_id)
    listings = pd.DataFrame({"deal": deal, "name": deals.bidder_name})[deal.duplicated(keep=False)]
    names = listings.dropna().drop_duplicates().sort_values("name").groupby("deal").name.agg("; ".join)
    return deals.deal_id.map(names).astype("str").fillna(deals.bidder_name)
