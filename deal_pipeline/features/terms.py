"""A deal's own terms, its target's line of business, and the kind of its bidder."""

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.ingest.kinds import BLANK_CHEQUE_NAME, deal_kinds

TERMS = {
    **themed(
        "Terms",
        form="Form of the deal",
        kind="Kind of deal",
        payment="Payment",
        payment_and_bidder="Payment and kind of bidder",
        payment_and_size="Payment and size",
        log_value="Deal value, log10 of $m",
        log_offer_price="Offer per share, log10 of $",
        has_offer_price="A price per share is stated",
        assumes_debt="Takes on the target's debt",
        has_contingent_pay="Part is deferred or an earn-out",
        has_toehold="Bidder already holds a stake",
        has_majority="Bidder already holds a majority",
        stake_before_pct="Bidder's stake before, %",
        stake_sought_pct="Stake sought, %",
        stake_after_pct="Stake after, %",
        is_hostile="Hostile",
        is_tender_offer="Tender offer",
        is_auction="Auction",
    ),
    **themed(
        "Bidder",
        bidder_kind="Kind of bidder",
        bidder_legal_form="Bidder's legal form",
        bidder_is_holding="Bidder is a holding company or group",
        bidder_country="Bidder's country",
        is_cross_border="Cross-border",
        is_same_industry="Bidder is in the target's industry",
    ),
}

# The first range that holds a SIC code names its line of business.
SIC_RANGES = (
    (2830, 2836, "Drugs"),
    (8731, 8731, "Drugs"),
    (3840, 3851, "Medical devices"),
    (3570, 3579, "Electronics"),
    (3600, 3699, "Electronics"),
    (3800, 3899, "Electronics"),
    (7370, 7379, "Software"),
    (1300, 1399, "Oil and gas"),
    (2900, 2999, "Oil and gas"),
    (6798, 6798, "Real estate"),
    (6500, 6599, "Real estate"),
    (6000, 6099, "Banks"),
    (6710, 6712, "Banks"),
    (6300, 6499, "Insurance"),
    (6000, 6999, "Other finance"),
    (4800, 4899, "Telecoms and media"),
    (4900, 4999, "Utilities"),
    (4000, 4799, "Transport"),
    (8000, 8099, "Health services"),
    (0, 1999, "Mining, farming and building"),
    (2000, 3999, "Manufacturing"),
    (5000, 5999, "Trade"),
    (7000, 9999, "Services"),
)
SIZES = {"under $10m": 0, "$10m to $100m": 10, "$100m to $1bn": 100, "$1bn to $10bn": 1e3, "over $10bn": 1e4}
# The first pattern found in the bidder's name gives its kind.
BIDDER_KINDS = {
    "individual": r"^(?:mr|mrs|ms|dr)\b|^mb[oi] team|^management$|\bfamily\b",
    "unnamed": r"^(?:(?:private )?investors?|investor group|shareholders|creditors|consortium)$|^un(?:disclosed|named)",
    "vehicle": r"\b(?:merger|newco|bidco|parent|midco|topco|holdco|buyer|purchaser|sub|intermediate)\b",
    "blank-cheque or shell": BLANK_CHEQUE_NAME,
    "sponsor": r"\b(?:capital|partners|equity|investments?|fund|advis[eo]rs|management|ventures|l\.?p)\b",
}
LEGAL_FORM = r"\b(inc|corporation|llc|lp|ltd|plc|company|sa|ag|nv|bancorp)$"


def line_of_business(deals: pd.DataFrame) -> pd.Series:
    code = pd.to_numeric(deals.target_sic, errors="coerce")
    ranges = [code.between(low, high) for low, high, _ in SIC_RANGES]
    names = pd.Series(np.select(ranges, [name for _, _, name in SIC_RANGES], ""), deals.index, dtype="str")
    return names.mask(names == "").fillna(deals.target_industry)


def bidder_kind(deals: pd.DataFrame) -> pd.Series:
    name = deals.bidder_name.str.lower().str.replace(r"\s*\(.*?\)", "", regex=True).fillna("unnamed")
    kinds = {kind: name.str.contains(pattern) for kind, pattern in BIDDER_KINDS.items()}
    kinds["individual"] |= deals.form == "management buyout"
    kinds["sponsor"] |= deals.form == "buyout"
    return pd.Series(np.select(list(kinds.values()), list(kinds), "strategic"), deals.index, dtype="str")


def log_value(amount: pd.Series) -> pd.Series:
    return np.log10(amount.clip(lower=0.01))


def _same(left: pd.Series, right: pd.Series) -> pd.Series:
    return (left == right).astype(float).where(left.notna() & right.notna())


def first_terms(deals: pd.DataFrame) -> pd.DataFrame:
    """The deals with the terms that they were announced on, and with gaps where only later terms are known."""
    is_final = deals.has_final_terms == 1
    offer = deals.first_offer_price_usd.fillna(deals.offer_price_usd.mask(is_final))
    share_of_last = (deals.first_offer_price_usd / deals.offer_price_usd).fillna(1)
    is_rewritten = is_final | (share_of_last != 1)
    premium = deals.premium_pct.where(share_of_last == 1, (100 + deals.premium_pct) * share_of_last - 100)
    return deals.assign(
        offer_price_usd=offer,
        premium_pct=premium.mask(is_final),
        exchange_ratio=deals.exchange_ratio.mask(is_rewritten),
        cash_per_share_usd=deals.cash_per_share_usd.mask(is_rewritten),
    )


def deal_terms(deals: pd.DataFrame) -> pd.DataFrame:
    cash = deals.has_cash == 1
    stock = (deals.has_stock == 1) | deals.exchange_ratio.notna()
    payments = np.select([cash & stock, cash, stock], ["cash and stock", "cash", "stock"], "not stated")
    payment = pd.Series(payments, deals.index, dtype="str")
    kind = bidder_kind(deals)
    size = pd.cut(deals.value_musd, [*SIZES.values(), np.inf], right=False, labels=list(SIZES)).astype("str")
    pricing = deals.offer_price_usd.isna().map({True: ", no price per share", False: ""}).astype("str")
    bidder_name = deals.bidder_name.str.lower().str.replace(r"\s*\(.*?\)|, the$|\.", "", regex=True)
    terms = deals.assign(
        kind=deal_kinds(deals),
        payment=payment,
        payment_and_bidder=payment + ", " + kind,
        payment_and_size=payment + ", " + size.fillna("no value") + pricing,
        log_value=log_value(deals.value_musd),
        log_offer_price=log_value(deals.first_offer_price_usd.fillna(deals.offer_price_usd)),
        has_toehold=(deals.stake_before_pct > 0).astype(float),
        has_majority=(deals.stake_before_pct > 50).astype(float),
        has_offer_price=deals.offer_price_usd.notna().astype(float),
        bidder_kind=kind,
        bidder_legal_form=bidder_name.str.extract(LEGAL_FORM)[0].fillna("other"),
        bidder_is_holding=bidder_name.str.contains("holding|group").astype(float),
        is_cross_border=1 - _same(deals.bidder_country, deals.target_country),
        is_same_industry=_same(deals.bidder_industry, deals.target_industry),
    )
    return terms[list(TERMS)]
