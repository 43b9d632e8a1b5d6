"""What has changed since the last live run, and which of it calls for an alert."""

from dataclasses import dataclass, replace
from datetime import date, datetime

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.trading import facts
from deal_pipeline.trading.watching import naming, same_company
from deal_pipeline.warehouse.files import digest

# A row that first appears this long before where its table had ended is history that was added, and no news.
LATE = pd.Timedelta(days=35)
# Smaller moves of a deal's chance of failure are not listed.
SMALLEST_MOVE = 0.01
STEPS_NAMED = 3
SMALLEST_STEP = 0.0005
STEP_TYPES = {"deal_id": "str", "step": "str", "failure_change": "float64"}
ALERT_TYPES = {"alert_id": "str", "text": "str"}
# In the order in which they are listed.
KINDS = [
    facts.ENDED,
    facts.PROBABLY_OVER,
    facts.GONE,
    facts.NEW_BID,
    facts.NEW_DEAL,
    facts.NEW_TERMS,
    facts.MOVE,
    facts.NEW_CAMPAIGN,
    facts.EVENT,
    facts.STALE,
]


@dataclass(frozen=True)
class Run:
    """What one run sees."""

    at: datetime
    market: Market
    # Both are empty if they are not up to date.
    sheet: pd.DataFrame
    steps: pd.DataFrame
    # The day on which each stale table ends.
    stale: dict[str, str]
    # The `naming` of the held and watched companies, and each `deal_id` that a position gives.
    watched: pd.DataFrame
    is_simulated: bool
    # The as-of date, if it hid facts that the files hold.
    backdated_to: date | None = None


@dataclass(frozen=True)
class Changes:
    """The latest changes, and what the next run is set against. Only a live run moves either."""

    # What the run of `found_at` found, against the run of `since`. Both are None until a run has found something.
    rows: pd.DataFrame
    found_at: datetime | None
    since: datetime | None
    # The first and the last live run.
    first_run_at: datetime | None
    last_run_at: datetime | None
    backdated_to: date | None
    is_simulated: bool
    # The `key` of every fact that a live run has seen, and the latest date of each table's facts.
    seen: pd.DataFrame
    ends: dict[str, date]
    # The facts that would be news if each pending deal were to leave the files.
    pending: pd.DataFrame
    # The steps that add up to each deal's odds: in the last run, and for a watched deal at its last alert.
    steps: pd.DataFrame
    alerted_steps: pd.DataFrame
    # Every alert that was meant for a webhook, oldest first.
    alerts: pd.DataFrame


def _empty(types: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(columns=list(types)).astype(types)


def _nothing_yet(is_simulated: bool) -> Changes:
    return Changes(
        rows=_empty(facts.FACT_TYPES | {"change": "float64", "is_watched": "bool"}),
        found_at=None,
        since=None,
        first_run_at=None,
        last_run_at=None,
        backdated_to=None,
        is_simulated=is_simulated,
        seen=_empty({"key": "str"}),
        ends={},
        pending=_empty(facts.FACT_TYPES),
        steps=_empty(STEP_TYPES),
        alerted_steps=_empty(STEP_TYPES),
        alerts=_empty(ALERT_TYPES),
    )


def _deals(market: Market) -> pd.DataFrame:
    """Each deal once, without the rumours."""
    return market.deals[(market.deals.status != "rumoured") & market.deals.same_deal_as.isna()]


def _is_watched(rows: pd.DataFrame, run: Run) -> pd.Series:
    is_named = rows.index.isin(same_company(naming(rows), run.watched).left)
    return rows.deal_id.isin(run.watched.deal_id.dropna()) | is_named


def _ends(market: Market) -> dict[str, date]:
    dates = {
        "deals": market.deals.announced_on,
        "campaigns": market.campaigns.started_on,
        "events": market.events.occurred_on,
    }
    return {table: days.max().date() for table, days in dates.items() if days.notna().any()}


def _facts(run: Run, before: Changes) -> pd.DataFrame:
    """The facts that are news unless a run has seen them: recent ones, and those of deals that are or were pending."""
    market = run.market
    ends = _ends(market) | before.ends

    def is_recent(table: str, days: pd.Series) -> pd.Series:
        return days > pd.Timestamp(ends.get(table, market.as_of)) - LATE

    deals = _deals(market)
    is_current = (deals.status == "pending") | is_recent("deals", deals.announced_on)
    may_have_ended = is_current | is_recent("deals", deals.resolved_on) | deals.deal_id.isin(before.pending.deal_id)
    parts = [
        facts.announcements(deals[is_current & deals.announced_on.notna()], market),
        facts.endings(deals[may_have_ended]),
        facts.new_terms(deals, market.revisions),
        facts.probably_over(deals, run.sheet),
        before.pending[~before.pending.deal_id.isin(market.deals.deal_id)],
        facts.campaigns(market.campaigns[is_recent("campaigns", market.campaigns.started_on)]),
        facts.events(market.events[is_recent("events", market.events.occurred_on)]),
        facts.stale_tables(run.stale),
    ]
    return pd.concat(parts, ignore_index=True).drop_duplicates("key")


def _why(shifts: pd.Series) -> pd.Series:
    """By deal: the steps that moved most, in words."""
    rows = shifts[shifts.abs() >= SMALLEST_STEP].sort_values(key=abs, ascending=False).reset_index(name="points")
    rows = rows.groupby("deal_id").head(STEPS_NAMED)
    words = rows.step + (100 * rows.points).map(" {:+.1f} pt".format).astype("str")
    return words.groupby(rows.deal_id).agg(", ".join).astype("str")


def moves(earlier: pd.DataFrame, later: pd.DataFrame, deals: pd.DataFrame, smallest: float) -> pd.DataFrame:
    """A fact for each of the deals whose chance of failure has moved this far between two sets of steps."""
    was, now = (steps.groupby(["deal_id", "step"]).failure_change.sum() for steps in (earlier, later))
    rows = deals.assign(
        was=deals.deal_id.map(was.groupby("deal_id").sum()).astype(float),
        now=deals.deal_id.map(now.groupby("deal_id").sum()).astype(float),
    )
    rows = rows[(rows.now - rows.was).abs() >= smallest]
    moves = map("chance of failure {:.1%} to {:.1%}".format, rows.was, rows.now, strict=True)
    chances = pd.Series(moves, rows.index, dtype="str")
    why = rows.deal_id.map(_why(now.sub(was, fill_value=0))).astype("str")
    found = facts.of_deals(rows, facts.MOVE, detail=chances + (": " + why).fillna(""))
    return found.assign(change=(rows.now - rows.was).to_numpy())


def _far_moves(
    alerted: pd.DataFrame, steps: pd.DataFrame, watched: pd.DataFrame, smallest: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The watched deals' moves since their last alert, so that a slow drift counts, and the next starting steps."""
    found = moves(alerted, steps, watched, smallest)
    kept = alerted[alerted.deal_id.isin(set(watched.deal_id) - set(found.deal_id))]
    return found, pd.concat([kept, steps[~steps.deal_id.isin(kept.deal_id)]])


def _in_order(rows: pd.DataFrame) -> pd.DataFrame:
    """Watched names first, then by kind, with the largest moves and the newest facts first."""
    rows = rows.assign(place=rows.kind.map(KINDS.index), extent=rows.change.abs())
    order = {"is_watched": False, "place": True, "extent": False, "dated_on": False, "key": True}
    return rows.sort_values(list(order), ascending=list(order.values())).drop(columns=["place", "extent"])


def in_words(rows: pd.DataFrame) -> pd.Series:
    """Each change as one line."""
    who = rows.name.fillna(rows.ticker).fillna(rows.company_id).fillna(rows.cik)
    ticker = (" (" + rows.ticker.where(rows.name.notna()) + ")").fillna("")
    day = (", " + rows.dated_on.dt.strftime("%Y-%m-%d").astype("str")).fillna("")
    return who + ticker + ": " + rows.kind + day + ": " + rows.detail


def _alerts(rows: pd.DataFrame, run: Run) -> pd.DataFrame:
    start = "deal-pipeline (simulated): " if run.is_simulated else "deal-pipeline: "
    ids = [digest(key, run.at) for key in rows.key]
    return pd.DataFrame({"alert_id": ids, "text": (start + in_words(rows)).array}).astype(ALERT_TYPES)


def changes_of(run: Run, before: Changes | None, alert_move: float, has_webhook: bool) -> Changes:
    """The run set against the last live one. A run that finds nothing keeps the earlier rows, with their dates."""
    if before is None or before.is_simulated != run.is_simulated:
        before = _nothing_yet(run.is_simulated)
    if run.backdated_to:
        return replace(before, backdated_to=run.backdated_to)

    deals = _deals(run.market)
    pending = deals[deals.status == "pending"]
    stated = _facts(run, before)
    news = stated[~stated.key.isin(before.seen.key) & (before.last_run_at is not None)]
    news = news[(news.kind != facts.EVENT) | _is_watched(news, run)]

    has_odds = not run.steps.empty
    steps = run.steps[list(STEP_TYPES)].astype(STEP_TYPES) if has_odds else before.steps
    live = pending[~pending.deal_id.isin(stated.deal_id[stated.kind == facts.PROBABLY_OVER])]
    found = pd.concat([news, moves(before.steps, steps, live, SMALLEST_MOVE)], ignore_index=True)
    rows = found if len(found) else before.rows

    watched = live[_is_watched(facts.of_deals(live, facts.MOVE), run).to_numpy()]
    far_moves, alerted_steps = _far_moves(before.alerted_steps, steps, watched, alert_move)
    alerts = _alerts(pd.concat([news[_is_watched(news, run)], far_moves]), run)

    return Changes(
        rows=_in_order(rows.assign(is_watched=_is_watched(rows, run))),
        found_at=run.at if len(found) else before.found_at,
        since=before.last_run_at if len(found) else before.since,
        first_run_at=before.first_run_at or run.at,
        last_run_at=run.at,
        backdated_to=None,
        is_simulated=run.is_simulated,
        seen=pd.concat([before.seen, stated[["key"]]]).drop_duplicates(),
        ends=before.ends | {table: max(day, before.ends.get(table, day)) for table, day in _ends(run.market).items()},
        pending=facts.of_deals(pending, facts.GONE, detail="it was pending, and no file lists it now"),
        steps=steps,
        alerted_steps=alerted_steps,
        alerts=pd.concat([before.alerts, alerts]) if has_webhook else before.alerts,
    )
