"""What scored headlines add to the other tables: daily sentiment, and events."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deal_pipeline.schema import EVENTS
from deal_pipeline.schema.events import COMPANY_KEY
from deal_pipeline.schema.news import HEADLINES


def daily_sentiment(news: pd.DataFrame) -> pd.DataFrame:
    """Rows as of the sentiment table: the mean score of each company's headlines on each trading day."""
    days = news.rename(columns={"counts_on": "scored_on"}).groupby([*COMPANY_KEY, "scored_on"], dropna=False)
    return days.score.mean().reset_index()


@cache
def _patterns() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data/patterns.toml").read_text(encoding="utf-8"))


def _matches(headlines: pd.Series, pattern: str) -> pd.Series:
    found = pc.match_substring_regex(pa.array(headlines), pattern.replace("{deal}", _patterns()["deal"]))
    return pd.Series(np.asarray(found), headlines.index)


def kinds_of(headlines: pd.Series) -> pd.Series:
    """The kinds of event that each headline tells of, by its label. Most headlines have none, and a few have two."""
    headlines = headlines.str.lower()
    found = []
    for kind, rule in _patterns()["kinds"].items():
        matching = headlines
        for pattern in rule["all"]:
            matching = matching[_matches(matching, pattern)]
        for pattern in (rule["unless"], _patterns()["never"]):
            matching = matching[~_matches(matching, pattern)]
        found.append(pd.Series(kind, matching.index, dtype="str"))
    return pd.concat(found)


def headline_events(news: pd.DataFrame) -> pd.DataFrame:
    """Rows as of the events table: one for each company, day and kind, with the day's first such headline."""
    kinds = kinds_of(news.headline)
    told = (
        news.loc[kinds.index].assign(kind=kinds.to_numpy(), source=HEADLINES).sort_values(["published_at", "headline"])
    )
    events = told.rename(columns={"counts_on": "occurred_on", "headline": "note"})
    events = events.drop_duplicates([*COMPANY_KEY, "occurred_on", "kind"])
    return events.reindex(columns=EVENTS.names).astype(EVENTS.dtypes).sort_values(list(EVENTS.key), ignore_index=True)
