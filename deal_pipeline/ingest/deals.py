"""What every deal file needs once its cells are typed: consistent dates."""

import pandas as pd

RESOLVED = ("completed", "failed")
# A small deal can close first and be announced the next working day.
DISCLOSURE_DELAY = pd.Timedelta(days=3)
MIN_ONE_SIDED = 50
# Shares of one outcome's deals with no end date: enough to mention, and enough to delay all the file's outcomes.
SOME_UNDATED = 0.1
MOSTLY_UNDATED = 0.5


def with_dead_rumours(deals: pd.DataFrame) -> pd.DataFrame:
    """The deals, with each that was withdrawn before any announcement as a rumour."""
    is_dead_rumour = (deals.status == "failed") & deals.announced_on.isna() & deals.rumoured_on.notna()
    return deals.assign(status=deals.status.mask(is_dead_rumour, "rumoured"))


def settle_dates(deals: pd.DataFrame, known_after_days: int) -> tuple[pd.DataFrame, list[str]]:
    """Fills `outcome_known_on`, and keeps only the dates that a deal's status can have."""
    is_rumour = deals.status == "rumoured"
    is_resolved = deals.status.isin(RESOLVED)
    resolved_on = deals.resolved_on.where(is_resolved)
    assumed = deals.announced_on + pd.Timedelta(days=known_after_days)
    known_on = resolved_on.fillna(assumed).mask(resolved_on < deals.announced_on, deals.announced_on)
    undated_shares = {status: resolved_on[deals.status == status].isna().mean() for status in RESOLVED}
    undated = [status for status, share in undated_shares.items() if share > MOSTLY_UNDATED]
    is_presumed = is_resolved & resolved_on.isna()
    notes = [
        f"{share:.0%} of {status} deals have no end date, so they count as open for {known_after_days} days, "
        "and recent outcomes have too few of them (outcome_known_after_days)"
        for status, share in undated_shares.items()
        if share > SOME_UNDATED and not undated
    ]
    if undated:
        is_presumed = is_resolved
        # Were only one outcome delayed, the newest training rows would all have the other.
        known_on = known_on.mask(known_on < assumed, assumed)
        notes.append(
            f"{' and '.join(undated).capitalize()} deals have no end date, so every outcome in this file "
            f"counts as known {known_after_days} days after announcement (outcome_known_after_days)"
        )
    # An undated end came before the file was exported, which its last date stands for.
    ended_by = assumed.clip(upper=deals[["announced_on", "resolved_on"]].max().max())
    settled = deals.assign(
        # Vendors put a rumour's date in the announcement column until the deal is confirmed.
        rumoured_on=deals.rumoured_on.fillna(deals.announced_on.where(is_rumour)),
        announced_on=deals.announced_on.mask(is_rumour),
        resolved_on=resolved_on,
        outcome_known_on=known_on.where(is_resolved),
        presumed_on=deals.presumed_on.where(deals.status == "unknown").mask(is_presumed, ended_by),
    )
    return settled, notes


def one_sided_layout(deals: pd.DataFrame, layouts: dict[str, str]) -> str | None:
    """A file of a vendor whose deals all ended alike. Beside another vendor's, its traits would give that away."""
    ended = deals[deals.status.isin(RESOLVED)]
    failed = (ended.status == "failed").groupby(ended.file.map(layouts)).agg(["size", "mean"])
    one_sided = failed.index[(failed["size"] >= MIN_ONE_SIDED) & ~failed["mean"].between(0.005, 0.995)]
    return next((file for file, layout in layouts.items() if len(failed) > 1 and layout in one_sided), None)


def date_faults(deals: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "announced_on is empty": deals.announced_on.isna() & (deals.status != "rumoured"),
        "resolved_on is before announced_on": deals.resolved_on < deals.announced_on - DISCLOSURE_DELAY,
    }
