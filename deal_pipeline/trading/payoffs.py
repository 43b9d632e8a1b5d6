"""What targets' shares fetched in each ending, as a multiple of the offer or of the break price."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.revisions import with_revisions
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.arbitrage import ABOVE_THE_OFFER, quotes

# What is assumed before any deal has been seen, and how many deals that counts for.
PRIOR_PAYOFFS = {"completed": 1.0, "outbid": 1.05, "broke": 1.0}
PRIOR_DEALS = 10
# A multiple outside these is cut back to them, so that one misread price cannot move the mean.
PLAUSIBLE_PAYOFF = (0.5, 1.5)
# A failed deal's shares are priced this long after its end, when the dust has settled.
SETTLING = pd.Timedelta(days=7)


def payoffs(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """Each ended deal's `payoff`, and the day `payoff_known_on`.

    It is the last offer over the first for a deal that completed, the close over the offer for one that was outbid,
    and the close over the break price for one that broke.
    """
    last = with_revisions(deals, market.revisions, deals.resolved_on)
    raised = last.offer_price_usd / deals.first_offer_price_usd.fillna(deals.offer_price_usd)
    has_first_terms = (deals.has_final_terms != 1) | deals.first_offer_price_usd.notna()
    payoff = raised.where((deals.ending == "completed") & has_first_terms)

    failed = last[deals.ending.isin(["outbid", "broke"]) & deals.resolved_on.notna()]
    quoted = quotes(failed, failed.resolved_on + SETTLING, market, Arbitrage())
    price = quoted.price_usd.where((quoted.priced_on > failed.resolved_on) & quoted.warning.isna())
    has_offer = quoted.note.isna() | (quoted.note == ABOVE_THE_OFFER) | quoted.note.str.contains("break price")
    reference = quoted.break_price_usd.where(failed.ending == "broke", quoted.offer_usd.where(has_offer))
    known_on = pd.concat([deals.ending_known_on, deals.resolved_on + SETTLING], axis=1).max(axis=1)
    return pd.DataFrame({"payoff": payoff.fillna(price / reference), "payoff_known_on": known_on})


def usual_payoffs(endings: pd.DataFrame, cutoff: pd.Timestamp) -> dict[str, float]:
    """By ending: the mean payoff that was known by the cut-off, shrunk towards its prior."""
    known = endings[endings.payoff_known_on <= cutoff]
    usual = {}
    for ending, prior in PRIOR_PAYOFFS.items():
        seen = known.payoff[known.ending == ending].dropna().clip(*PLAUSIBLE_PAYOFF)
        usual[ending] = float((seen.sum() + PRIOR_DEALS * prior) / (len(seen) + PRIOR_DEALS))
    return usual
