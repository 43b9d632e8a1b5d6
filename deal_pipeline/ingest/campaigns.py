"""What every campaign file needs once its cells are typed: end dates, so that no campaign runs for ever."""

import pandas as pd

ASSUMED_DAYS = 365
ENDS = ("ended_on", "stake_ended_on")


def settle_ends(campaigns: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """One empty end means "not yet". A whole column of them means that the file does not say."""
    ended_on = campaigns.ended_on.fillna(campaigns.stake_ended_on)
    if campaigns.empty or campaigns.stake_ended_on.notna().any():
        return campaigns.assign(ended_on=ended_on), []
    note = "It does not say when stakes were sold, so each counts as sold when its campaign ended"
    if ended_on.isna().all():
        ended_on = campaigns.started_on + pd.Timedelta(days=ASSUMED_DAYS)
        note = f"It has no end dates, so each campaign counts as lasting {ASSUMED_DAYS} days"
    return campaigns.assign(ended_on=ended_on, stake_ended_on=ended_on), [note]
