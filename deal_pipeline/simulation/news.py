"""Headlines, filings and a user's own events around each deal. None tells of an ending before its day."""

import numpy as np
import pandas as pd
from numpy.random import Generator

from deal_pipeline.simulation.companies import days_in

# The share of a company's scored days that also have a headline.
HEADLINE_SHARE = 0.2
# A day's score beyond this gives good or bad news.
CLEAR_TONE = 0.15
TONES = {
    1: ["profit rises on strong demand", "wins a large contract", "raises its outlook"],
    0: ["to present at a conference", "names a finance chief", "sets the date of its results"],
    -1: ["warns of weak sales", "loss widens", "cuts its outlook"],
}
# The chance of each step in a deal that will complete, and in one that will fail, if it is still open by then.
CHANCES = {
    "second request": (0.05, 0.15),
    "clearance": (0.4, 0.25),
    "opposition": (0.03, 0.12),
    "proxy": (0.9, 0.6),
    "lawsuit": (0.2, 0.2),
}


def _steps(deals: pd.DataFrame, step: str, usual_days: int, random: Generator) -> pd.DataFrame:
    """The deals that take a step before they end, with its `day`."""
    chance = np.where(deals.status == "failed", CHANCES[step][1], CHANCES[step][0])
    wait = pd.to_timedelta(random.lognormal(np.log(usual_days), 0.3, len(deals)).round(), "D")
    day = deals.announced_on + wait
    return deals.assign(day=day)[(random.random(len(deals)) < chance) & (day < deals.resolved_on)]


def _on(deals: pd.DataFrame, column: str, days_later: int = 0) -> pd.DataFrame:
    return deals.assign(day=deals[column] + pd.Timedelta(days=days_later))


def headlines(deals: pd.DataFrame, sentiment: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """Everyday news in the tone of the day's sentiment, and news of each deal's steps."""
    days = sentiment[random.random(len(sentiment)) < HEADLINE_SHARE]
    tones = np.sign(days.score) * (days.score.abs() > CLEAR_TONE)
    words = [TONES[tone][choice] for tone, choice in zip(tones, random.integers(3, size=len(days)), strict=True)]
    everyday = pd.DataFrame({"target_ticker": days.ticker, "day": days.scored_on, "words": words})
    announced = deals[deals.announced_on.notna()]
    is_hostile = announced.is_hostile == 1
    told = {
        "receives an unsolicited proposal": _on(announced[is_hostile], "announced_on"),
        "signs a definitive agreement to be acquired": _on(announced[~is_hostile], "announced_on"),
        "receives a second request on its merger": _steps(announced, "second request", 35, random),
        "merger wins antitrust approval": _steps(announced, "clearance", 55, random),
        "holder opposes the merger": _steps(announced, "opposition", 45, random),
        "terminates its merger agreement": _on(announced[announced.status == "failed"], "resolved_on"),
    }
    steps = [rows[["target_ticker", "day"]].assign(words=words) for words, rows in told.items()]
    rows = pd.concat([everyday, *steps], ignore_index=True)
    name = rows.target_ticker.map(deals.groupby("target_ticker").target_name.first())
    return pd.DataFrame(
        {
            "ticker": rows.target_ticker,
            "name": name,
            "published_at": rows.day + pd.to_timedelta(random.integers(6 * 60, 19 * 60, len(rows)), "min"),
            "headline": name + " " + rows.words,
        }
    )


def filings(deals: pd.DataFrame, firms: pd.DataFrame, year: int, random: Generator) -> pd.DataFrame:
    """Rows under the headers of the SEC's index: the deals' filings, and each listed firm's annual report."""
    announced = deals[deals.announced_on.notna()]
    is_tender = announced.is_tender_offer == 1
    completed = announced[announced.status == "completed"]
    reporting = pd.DataFrame({"target_name": firms.name.to_numpy(), "day": days_in(year, len(firms), random)})
    forms = {
        "10-K": reporting[
            (firms.busy_until.dt.year < year).to_numpy() & ~reporting.target_name.isin(deals.target_name)
        ],
        "SC TO-T": _on(announced[is_tender], "announced_on", 7),
        "DEFM14A": _steps(announced[~is_tender], "proxy", 60, random),
        "25-NSE": _on(completed, "resolved_on"),
        "15-12B": _on(completed, "resolved_on", 10),
    }
    rows = pd.concat([rows[["target_name", "day"]].assign(form=form) for form, rows in forms.items()])
    return pd.DataFrame({"Company Name": rows.target_name, "Form Type": rows.form, "Date Filed": rows.day})


def own_events(deals: pd.DataFrame, random: Generator) -> pd.DataFrame:
    """What a user might note by hand. These lawsuits say nothing of the outcome."""
    sued = _steps(deals[deals.announced_on.notna()], "lawsuit", 20, random)
    return pd.DataFrame(
        {"ticker": sued.target_ticker, "name": sued.target_name, "occurred_on": sued.day, "kind": "lawsuit"}
    )
