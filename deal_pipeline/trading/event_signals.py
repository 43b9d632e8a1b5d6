"""The filings, headlines and other events of a deal's target since its bid, as they were known on a day."""

import pandas as pd

from deal_pipeline.features.events import events_of, is_covered
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import parties
from deal_pipeline.schema.news import FILINGS

# Headlines and a deals file may date one announcement this far apart.
SAME_NEWS = pd.Timedelta(days=3)
# A company with no annual report in this long does not file with the SEC, at least under this name.
REPORTING_PERIOD = pd.Timedelta(days=460)
EVENT_KINDS = [
    "unsolicited-proposal", "letter-of-intent", "definitive-agreement", "preliminary-proxy", "definitive-proxy",
    "tender-offer", "tender-amendment", "stake-13d", "proxy-contest", "opposition", "lawsuit", "raised-bid",
    "antitrust-challenge", "clearance", "late-filing", "termination", "delisting",
]  # fmt: skip
# Around the announcement, these tell of the bid that this one replaces.
OF_EARLIER_BIDS = ["termination", "raised-bid", "proxy-contest"]


def days_since(kind: str) -> str:
    """The name of the signal for a kind of event."""
    return "days_since_" + kind.replace("-", "_")


EVENT_SIGNALS = [*map(days_since, EVENT_KINDS), "would_show_filings"]


def target_events(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """The events of each `deal`'s target at any time, with `after_bid`: how long after the announcement each came."""
    events = events_of(parties(deals, "target", deals.announced_on), market).rename(columns={"left": "deal"})
    return events.assign(after_bid=events.occurred_on - deals.announced_on[events.deal].to_numpy())


def event_signals(deals: pd.DataFrame, asked: pd.DataFrame, market: Market) -> pd.DataFrame:
    """For each asked `deal` and day `on`: the days since the latest event of each kind, missing if none is known.

    `would_show_filings` is 1 where the target files with the SEC, and the index has had no hole since the bid.
    """
    events = target_events(deals, market)
    is_of_deal = (events.after_bid > SAME_NEWS) | (
        ~events.kind.isin(OF_EARLIER_BIDS) & (events.after_bid >= -SAME_NEWS)
    )
    of_deal = events.loc[is_of_deal & events.kind.isin(EVENT_KINDS), ["deal", "kind", "occurred_on"]]
    pairs = asked[["deal", "on"]].reset_index(names="row").merge(of_deal, on="deal")
    pairs = pairs[pairs.occurred_on <= pairs.on]
    ages = (pairs.on - pairs.occurred_on).dt.days.groupby([pairs.row, pairs.kind.astype("str")]).min()
    signals = ages.unstack().reindex(index=asked.index, columns=EVENT_KINDS).rename(columns=days_since).astype(float)

    is_recent_report = (events.kind == "annual-report") & events.after_bid.between(-REPORTING_PERIOD, pd.Timedelta(0))
    is_watched = is_covered(FILINGS, deals.announced_on[asked.deal].set_axis(asked.index), asked.on, market)
    return signals.assign(
        would_show_filings=(is_watched & asked.deal.isin(events.deal[is_recent_report])).astype(float)
    )
