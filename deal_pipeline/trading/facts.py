"""What the tables state that could be news, one row a fact. A fact keeps its `key` from run to run."""

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import parties
from deal_pipeline.trading.rivals import rivals
from deal_pipeline.trading.watching import NAMING, targets

NEW_DEAL = "new deal"
NEW_BID = "new bid"
NEW_TERMS = "new terms"
ENDED = "ended"
PROBABLY_OVER = "probably over"
GONE = "gone from the files"
MOVE = "move"
NEW_CAMPAIGN = "new campaign"
EVENT = "event"
STALE = "stale table"
FACT_TYPES = {"key": "str", "kind": "str", "deal_id": "str", **NAMING, "dated_on": "datetime64[us]", "detail": "str"}
HOW_IT_ENDED = {
    "completed": "completed",
    "outbid": "outbid: a higher or rival bid replaced it",
    "broke": "broke, and no better bid followed",
    "failed": "failed; a better bid may yet follow",
    "unknown": "the file gives no outcome",
}


def as_facts(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with just a fact's columns, of which any may be absent."""
    return rows.reindex(columns=list(FACT_TYPES)).astype(FACT_TYPES).reset_index(drop=True)


def of_deals(deals: pd.DataFrame, kind: str, **columns: pd.Series | str) -> pd.DataFrame:
    """A fact of one kind about each deal."""
    rows = targets(deals).assign(key=f"{kind} " + deals.deal_id, kind=kind, deal_id=deals.deal_id)
    return as_facts(rows.assign(**columns))


def announcements(deals: pd.DataFrame, market: Market) -> pd.DataFrame:
    """A `new bid` is a deal for a target that already had an offer."""
    asked = pd.DataFrame({"deal": deals.index, "on": deals.announced_on}, deals.index)
    earlier = rivals(deals, asked, market).drop_duplicates("row").set_index("row").bidder_name.fillna("another bidder")
    value = deals.value_musd.map(", ${:,.0f}m".format, na_action="ignore").astype("str").fillna("")
    contest = (", after a bid by " + earlier).reindex(deals.index).fillna("")
    detail = deals.kind + " by " + deals.bidder_name.fillna("an unnamed bidder") + value + contest
    found = of_deals(deals, NEW_DEAL, dated_on=deals.announced_on, detail=detail)
    return found.assign(kind=found.kind.mask(deals.index.isin(earlier.index), NEW_BID))


def endings(deals: pd.DataFrame) -> pd.DataFrame:
    ended = deals[deals.status != "pending"]
    how = ended.ending.fillna(ended.status).map(HOW_IT_ENDED).astype("str")
    return of_deals(
        ended,
        ENDED,
        key=f"{ENDED} " + ended.deal_id + " " + ended.status,
        dated_on=ended.resolved_on,
        detail=how + (" (bidder: " + ended.bidder_name + ")").fillna(""),
    )


def new_terms(deals: pd.DataFrame, revisions: pd.DataFrame) -> pd.DataFrame:
    """The changes to pending deals' terms."""
    rows = revisions.merge(deals[deals.status == "pending"], on="deal_id")
    detail = rows.column + " is now " + rows.value.fillna("empty")
    return of_deals(rows, NEW_TERMS, key=rows.deal_id + " " + detail, dated_on=rows.known_on, detail=detail)


def probably_over(deals: pd.DataFrame, sheet: pd.DataFrame) -> pd.DataFrame:
    rows = deals.merge(sheet.reindex(columns=["deal_id", "probably_over"]).dropna().astype("str"), on="deal_id")
    return of_deals(rows, PROBABLY_OVER, detail=rows.probably_over)


def _of_companies(rows: pd.DataFrame, kind: str, on: pd.Series, what: pd.Series, detail: pd.Series) -> pd.DataFrame:
    """`what` tells apart a company's facts of one day."""
    company = parties(rows).name.fillna(rows.ticker).fillna(rows.company_id).fillna(rows.get("cik", ""))
    key = f"{kind} " + company + " " + on.dt.strftime("%Y-%m-%d").astype("str") + " " + what
    rows = rows.assign(key=key, kind=kind, on=on, dated_on=on, detail=detail)
    return as_facts(rows).drop_duplicates("key")


def campaigns(rows: pd.DataFrame) -> pd.DataFrame:
    activist = rows.activist.fillna("an unnamed activist")
    stake = rows.stake_pct.map(", with a stake of {:.1f}%".format, na_action="ignore").astype("str").fillna("")
    return _of_companies(rows, NEW_CAMPAIGN, rows.started_on, activist, "by " + activist + stake)


def events(rows: pd.DataFrame) -> pd.DataFrame:
    return _of_companies(rows, EVENT, rows.occurred_on, rows.kind, rows.kind + (": " + rows.note).fillna(""))


def stale_tables(ends: dict[str, str]) -> pd.DataFrame:
    """`ends` gives the day on which each stale table ends."""
    rows = [
        {"key": f"{STALE} {table} {day}", "kind": STALE, "name": f"raw/{table}/", "detail": f"it ends on {day}"}
        for table, day in ends.items()
    ]
    return as_facts(pd.DataFrame(rows))
