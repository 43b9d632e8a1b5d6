"""What every campaign file needs once its cells are typed: end dates, so that no campaign runs for ever."""

import pandas as pd

from deal_pipeline.schema.events import LAPSE_DAYS

ASSUMED_DAYS = 365
ENDS = ("ended_on", "stake_ended_on")


def settle_ends(campaigns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """The campaigns with an end wherever one can be told or assumed, and a note on each assumption."""
    if campaigns.empty:
        return campaigns, []
    ended_on = campaigns.ended_on.fillna(campaigns.stake_ended_on)
    if ended_on.isna().all():
        ended_on = campaigns.started_on + pd.Timedelta(days=ASSUMED_DAYS)
        note = f"It has no end dates, so each campaign counts as lasting {ASSUMED_DAYS} days"
        return campaigns.assign(ended_on=ended_on, stake_ended_on=ended_on), [note]
    notes = []
    if campaigns.stake_ended_on.isna().all():
        campaigns = campaigns.assign(stake_ended_on=ended_on)
        notes.append("It does not say when stakes were sold, so each counts as sold when its campaign ended")
    campaigns = campaigns.assign(ended_on=ended_on)
    lapsed = {end: campaigns[end].fillna(_lapsed_on(campaigns, end)) for end in ENDS}
    if count := lapsed["ended_on"].count() - ended_on.count():
        notes.append(f"Old campaigns with no end, {count:,} of them, lapse after {LAPSE_DAYS['ended_on']:,} days")
    return campaigns.assign(**lapsed), notes


def _lapsed_on(campaigns: pd.DataFrame, end: str) -> pd.Series:
    """The day on which each campaign or stake would lapse, where that had come by the file's last date."""
    last_date = campaigns[["started_on", *ENDS]].max().max()
    lapses_on = campaigns.started_on + pd.Timedelta(days=LAPSE_DAYS[end])
    return lapses_on.where(lapses_on <= last_date)
