"""What has changed since the last run, for the front page and for a run's summary."""

from datetime import datetime

from deal_pipeline.reports.pages import Links
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.trading import facts
from deal_pipeline.trading.changes import KINDS, Changes, in_words

# So many of each kind are named in a run's summary.
NAMED = 3
COLUMNS = [
    DisplayColumn("name", "Name", "words"),
    DisplayColumn("ticker", "Ticker", "ticker"),
    DisplayColumn("kind", "What"),
    DisplayColumn("dated_on", "Date", "date"),
    DisplayColumn("change", "Move", "points", "Of the chance of failure, with the steps that moved most"),
    DisplayColumn("detail", "How or why", "remark"),
]
LABELS = {
    facts.ENDED: "deals ended",
    facts.PROBABLY_OVER: "deals probably over",
    facts.GONE: "pending deals gone from the files",
    facts.NEW_BID: "new bids for a target that had one",
    facts.NEW_DEAL: "new deals",
    facts.NEW_TERMS: "changed terms",
    facts.MOVE: "moves of a point or more",
    facts.NEW_CAMPAIGN: "new campaigns",
    facts.EVENT: "events in watched names",
    facts.STALE: "tables gone stale",
}


def _time(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"


def has_news(changes: Changes) -> bool:
    return not changes.backdated_to and changes.found_at is not None


def heading(changes: Changes) -> str:
    """What the changes span, or why there are none. It gives dates, so it stays true after runs that find nothing."""
    if changes.backdated_to:
        return f"This run is backdated to {changes.backdated_to}. It is a replay, so it reports no changes or alerts"
    if changes.found_at:
        return f"Found by the run of {_time(changes.found_at)}, against that of {_time(changes.since)}"
    return f"The first run was that of {_time(changes.first_run_at)}, and had no earlier one to be compared with"


def counts(changes: Changes) -> dict[str, str]:
    """For each kind that there is, how many; for endings, of each sort too."""
    words = {}
    for kind in KINDS:
        details = changes.rows.detail[changes.rows.kind == kind]
        if len(details):
            words[kind] = f"{LABELS[kind]}: {len(details):,}"
        if len(details) and kind == facts.ENDED:
            sorts = {sort: details.str.startswith(how).sum() for sort, how in facts.HOW_IT_ENDED.items()}
            words[kind] += f" ({', '.join(f'{count:,} {sort}' for sort, count in sorts.items() if count)})"
    return words


def changes_listing(changes: Changes, links: Links) -> Listing:
    rows = changes.rows.assign(name=changes.rows.name.fillna(changes.rows.ticker))
    return Listing(rows, COLUMNS, links.of(rows), page_rows=8, watched=rows.is_watched)


def change_lines(changes: Changes, started_at: datetime) -> list[str]:
    """What a run that started then has to tell. Changes that an earlier run found are not told again."""
    if changes.backdated_to:
        return [f"changes: none are reported, as a run that is backdated to {changes.backdated_to} is a replay"]
    if changes.first_run_at and changes.first_run_at >= started_at:
        return ["changes: this is the first run, so there is none to compare it with"]
    if not changes.found_at or changes.found_at < started_at:
        return [f"changes: none since the run of {_time(changes.found_at or changes.first_run_at)}"]
    lines = [f"changes since the run of {_time(changes.since)}{' (simulated)' * changes.is_simulated}:"]
    for kind, count in counts(changes).items():
        named = in_words(changes.rows[changes.rows.kind == kind].head(NAMED))
        lines += [f"  {count}", *(f"    {line}" for line in named)]
    return lines
