"""What moves an open deal's odds, and by how much before any deal has been seen.

Each piece of evidence is 0 where it is unknown, so a source that is absent leaves the odds where the others put them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logit

from deal_pipeline.learning.frames import Array
from deal_pipeline.trading.event_signals import EVENT_KINDS, days_since

FIRST_FORECAST = "first forecast"
TIME = "time open"
RIVALS = "rival bids"
PRICES = "prices"
MERGER_FILINGS = ("preliminary-proxy", "definitive-proxy", "tender-offer")
# These trade at the value of what they hold, whatever becomes of the deal.
PRICED_BY_ASSETS = ("blank-cheque merger", "fund merger")
MONTH_DAYS = 30
# Most of what made a first forecast extreme has played out in about this long.
FRESH_DAYS = 10
# By then, nearly every deal that goes to a vote or a tender has filed for it.
FILING_DAYS = 90
# Beyond this age too few deals are left to learn from, and time moves the odds no further.
OLDEST_DAYS = 730
# The medians of open deals in 2015: a daily move, and that over the move before the bid.
USUAL_VOLATILITY = 0.005
USUAL_CALM = 0.35
USUAL_JUMP = 0.15
# About what a usual deal has.
USUAL_OUTBID = 0.07
USUAL_SPREAD_PCT = 2.5
USUAL_IMPLIED_FAILURE = 0.15


@dataclass(frozen=True)
class Prior:
    """What one unit adds to the log-odds of two endings against completion. Learning keeps the sign of each."""

    step: str
    outbid: float
    broke: float
    # The standard deviation of both.
    doubt: float


PRIORS = {
    "first_weeks": Prior(TIME, 0, 0, 0.5),
    "log_age": Prior(TIME, 0, 0, 0.5),
    "log_age_past_quarter": Prior(TIME, 0, 0.3, 0.5),
    "stale_high_risk": Prior(TIME, -0.7, -0.5, 0.15),
    "stale_low_risk": Prior(TIME, -0.2, 0, 0.2),
    "blank_cheque_age": Prior(TIME, 0, 0.2, 0.2),
    "has_later_bid": Prior(RIVALS, 3, 0, 0.5),
    "has_earlier_bid": Prior(RIVALS, 0, 0, 0.3),
    "rival_has_won": Prior(RIVALS, 2, 0, 1),
    "rival_has_lost": Prior(RIVALS, 0, 0, 0.3),
    "contest_foreseen": Prior(RIVALS, -0.6, 0, 0.2),
    "volatility": Prior(PRICES, 0.3, 0.45, 0.2),
    "calm": Prior(PRICES, 0.3, 0.35, 0.2),
    "fall": Prior(PRICES, 0, 0.3, 0.2),
    "rise": Prior(PRICES, 0.6, 0, 0.2),
    "jump": Prior(PRICES, -0.1, -0.1, 0.1),
    "volume": Prior(PRICES, 0, 0, 0.15),
    "spread": Prior(PRICES, 0, 0.4, 0.2),
    "implied_failure": Prior(PRICES, 0, 0.25, 0.2),
    "above_offer": Prior(PRICES, 1.5, 0, 0.5),
    "unsolicited-proposal": Prior("unsolicited proposal", 0.8, 0.6, 0.4),
    "letter-of-intent": Prior("letter of intent", 0.3, 0.7, 0.4),
    "definitive-agreement": Prior("definitive agreement", -0.2, -0.3, 0.3),
    "nothing_filed": Prior("no proxy or tender offer filed", 0.3, 0.5, 0.3),
    "preliminary-proxy": Prior("preliminary proxy", -0.2, -0.3, 0.3),
    "definitive-proxy": Prior("definitive proxy", -0.6, -0.4, 0.3),
    "tender-offer": Prior("tender offer", -0.1, -0.3, 0.3),
    "tender-amendment": Prior("amended tender offer", 0, 0, 0.2),
    "stake-13d": Prior("13D stake", 0, 0, 0.3),
    "proxy-contest": Prior("proxy contest", 0.8, 0.6, 0.4),
    "opposition": Prior("opposition", 0.5, 0.5, 0.4),
    "lawsuit": Prior("lawsuit", 0, 0, 0.2),
    "raised-bid": Prior("raised bid", 0.5, 0, 0.4),
    "antitrust-challenge": Prior("antitrust challenge", 0, 0.6, 0.4),
    "clearance": Prior("clearance", -0.2, -0.5, 0.3),
    "late-filing": Prior("late filing", 0, 0.5, 0.3),
    "termination": Prior("termination", 1, 1.5, 0.5),
    "delisting": Prior("delisting", 0, 0, 0.3),
}


def relative_risk(signals: pd.DataFrame) -> pd.Series:
    """The log-odds of the first forecast, less those of its year's base rate."""
    return logit(signals.first_probability) - logit(signals.base_rate)


def _of_time(signals: pd.DataFrame) -> dict[str, pd.Series]:
    months = signals.age.clip(upper=OLDEST_DAYS) / MONTH_DAYS
    risk = relative_risk(signals) * (1 - np.exp(-signals.age / FRESH_DAYS))
    return {
        "first_weeks": 1 - np.exp(-months),
        "log_age": np.log1p(months),
        "log_age_past_quarter": (np.log1p(months) - np.log1p(3)).clip(lower=0),
        # The riskiest deals end early, so those that last are less extreme than they first looked.
        "stale_high_risk": risk.clip(lower=0),
        "stale_low_risk": risk.clip(upper=0),
        "blank_cheque_age": np.log1p(months) * (signals.kind == "blank-cheque merger"),
    }


def _of_rivals(signals: pd.DataFrame, first_log_odds: Array) -> dict[str, pd.Series]:
    flags = signals[["has_later_bid", "has_earlier_bid", "rival_has_won", "rival_has_lost"]]
    # Once a rival has come, it matters little how likely that had looked.
    has_come = flags[["has_later_bid", "rival_has_won"]].max(axis=1)
    return {**flags, "contest_foreseen": has_come * (first_log_odds[:, 0] - logit(USUAL_OUTBID))}


def _of_prices(signals: pd.DataFrame) -> dict[str, pd.Series]:
    """Each is about 0 for a usual deal, and bounded."""
    # Shares that move with an unpriced bidder's say little of the deal.
    clarity = 1 - signals.in_stock * signals.is_unhedged
    # Nor do those with no stated offer to hold them still.
    clarity = clarity.where((signals.has_offer_price == 1) | signals.spread_pct.notna(), clarity / 2)
    # The spread holds much of what the path shows.
    path = clarity * np.where(signals.spread_pct.notna(), 0.5, 1)
    volatility = signals.volatility.clip(USUAL_VOLATILITY / 5, USUAL_VOLATILITY * 5)
    calm = (signals.volatility / signals.usual_volatility).clip(USUAL_CALM / 4, USUAL_CALM * 4)
    evidence = {
        "volatility": path * np.log(volatility / USUAL_VOLATILITY),
        "calm": path * np.log(calm / USUAL_CALM),
        "fall": path * np.tanh(signals.fall / 0.2) * 2,
        "rise": path * np.tanh(signals.rise.clip(lower=0) / 0.1) * 2 * (1 - signals.in_stock),
        "jump": np.tanh(signals.jump / USUAL_JUMP - 1),
        "volume": np.log(signals.volume_ratio.clip(0.25, 8) / (1 + 3 * np.exp(-signals.day / MONTH_DAYS))),
        "spread": np.log(signals.spread_pct.clip(USUAL_SPREAD_PCT / 5, USUAL_SPREAD_PCT * 12) / USUAL_SPREAD_PCT),
        "implied_failure": logit((1 - signals.implied_completion).clip(0.03, 0.8)) - logit(USUAL_IMPLIED_FAILURE),
        "above_offer": np.tanh((-signals.spread_pct).clip(lower=0) / 3),
    }
    return {name: values.mask(signals.kind.isin(PRICED_BY_ASSETS)) for name, values in evidence.items()}


def _of_events(signals: pd.DataFrame) -> dict[str, pd.Series]:
    has_come = {kind: signals[days_since(kind)].notna() for kind in EVENT_KINDS}
    has_filed = signals[list(map(days_since, MERGER_FILINGS))].notna().any(axis=1)
    lateness = (signals.day / FILING_DAYS).clip(upper=1)
    return has_come | {"nothing_filed": signals.would_show_filings * ~has_filed * lateness}


def evidence_of(signals: pd.DataFrame, first_log_odds: Array) -> pd.DataFrame:
    """One column for each of the `PRIORS`. On the day of the first forecast all are 0.

    `first_log_odds` are that forecast's, of being outbid and of breaking.
    """
    parts = _of_time(signals) | _of_rivals(signals, first_log_odds) | _of_prices(signals) | _of_events(signals)
    evidence = np.zeros((len(PRIORS), len(signals)))
    is_later = (signals.age > 0).to_numpy()
    for row, name in zip(evidence, PRIORS, strict=True):
        row[is_later] = parts.pop(name).to_numpy(float, na_value=0)[is_later]
    return pd.DataFrame(evidence.T, signals.index, list(PRIORS), copy=False)
