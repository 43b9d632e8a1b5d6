"""The events of a deal's target that were known by the day of its first forecast."""

import pandas as pd

from deal_pipeline.features.catalogue import themed
from deal_pipeline.features.events import events_of, is_covered
from deal_pipeline.features.market import Market
from deal_pipeline.schema.news import FILINGS, HEADLINES

LOOK_BACK = pd.Timedelta(days=180)
# Each flag's kind of event, and the source that would have told of one.
FLAGS = {
    "had_unsolicited_proposal": ("unsolicited-proposal", HEADLINES),
    "had_opposition": ("opposition", HEADLINES),
    "had_definitive_agreement": ("definitive-agreement", HEADLINES),
    "had_late_filing": ("late-filing", FILINGS),
}
EARLIER_EVENTS = themed(
    "Events",
    had_unsolicited_proposal="News of an unsolicited proposal in 180 days",
    had_opposition="News of opposition to a bid in 180 days",
    had_definitive_agreement="News of a definitive agreement in 180 days",
    had_late_filing="A late filing in 180 days",
)


def earlier_events(targets: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    """1 where the target had such an event, 0 where it had none, and missing where the source has a hole."""
    events = events_of(targets, market)
    age = as_of[events.left].to_numpy() - events.occurred_on
    recent = events[age.between(pd.Timedelta(0), LOOK_BACK, inclusive="left")]
    covered = {source: is_covered(source, as_of - LOOK_BACK, as_of, market) for source in (FILINGS, HEADLINES)}
    flags = {}
    for name, (kind, source) in FLAGS.items():
        has_event = pd.Series(targets.index.isin(recent.left[recent.kind == kind]), targets.index)
        flags[name] = has_event.astype(float).where(has_event | covered[source])
    return pd.DataFrame(flags)
