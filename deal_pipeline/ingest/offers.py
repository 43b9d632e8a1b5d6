"""What a deal file's offers are worth knowing about: whether their terms are the first, and who made them."""

import pandas as pd

from deal_pipeline.ingest.layout import Layout
from deal_pipeline.schema.names import NO_BIDDER_YET, is_placeholder

PRICED_BY = ["offer_price_usd", "exchange_ratio", "premium_pct"]
OVERWRITTEN = [*PRICED_BY, "cash_per_share_usd"]


def with_final_terms_marked(deals: pd.DataFrame, layout: Layout, has_first_offers: bool) -> pd.DataFrame:
    """Fills `has_final_terms`. In a file with a column of first offers, an empty one means that it never changed."""
    is_final = float(layout.has_final_terms and not has_first_offers)
    has_terms = deals[PRICED_BY].notna().any(axis=1)
    return deals.assign(has_final_terms=deals.has_final_terms.fillna(is_final).where(has_terms))


def without_later_offers(deals: pd.DataFrame) -> pd.DataFrame:
    """The deals with gaps for the offers that a vendor may have overwritten, as those show a raised bid."""
    was_changed = deals.first_offer_price_usd.notna() & (deals.first_offer_price_usd != deals.offer_price_usd)
    return deals.assign(**deals[OVERWRITTEN].mask(was_changed | (deals.has_final_terms == 1), axis=0))


def without_placeholder_bidders(deals: pd.DataFrame) -> pd.DataFrame:
    """Empties a name such as Undisclosed. One such as Seeking Buyer also shows that nobody has bid."""
    names = deals.bidder_name
    placeholders = [name for name in names.dropna().unique() if is_placeholder(name)]
    is_for_sale = names.isin(placeholders) & names.str.contains(NO_BIDDER_YET, case=False)
    return deals.assign(
        bidder_name=names.mask(names.isin(placeholders)), form=deals.form.mask(is_for_sale, "sale process")
    )
