"""Each headline's score, worked out once and kept by the headline's hash."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa

from deal_pipeline.news import scorers
from deal_pipeline.warehouse.encoding import Part, read_parts
from deal_pipeline.warehouse.files import bytes_digest, digest, listing
from deal_pipeline.warehouse.versions import code_version


@dataclass(frozen=True)
class Scoring:
    """How a table of scores came about."""

    # The hashes of the raw table's parts whose headlines it has.
    parts: list[str]
    # The hash of the scores when they were last all worked out anew. A model can change and keep its name.
    first_scores: str


@dataclass(frozen=True)
class HeadlineScores:
    # A `hash` and a `score`, in the order of the hashes.
    rows: pd.DataFrame
    scorer_version: str
    made_from: Scoring | None = None

    @property
    def lineage(self) -> str:
        """A hash that stays the same for as long as each headline keeps its score."""
        return digest(self.scorer_version, self.made_from and self.made_from.first_scores)


def scorer_version(scorer: str | None) -> str:
    """Changes when the scorer might score a headline otherwise. A classifier's scores outlast an upgrade."""
    if not scorer:
        return code_version(scorers.__name__)
    return digest(listing(Path(scorer))) if Path(scorer).is_dir() else scorer


def _hashes(headlines: pd.Series) -> pd.Series:
    with duckdb.connect() as connection:
        hashed = connection.from_arrow(pa.table({"text": headlines})).select("md5_number_lower(text) AS hash")
        return pd.Series(hashed.fetchnumpy()["hash"], headlines.index, dtype="uint64")


def _unscored(news: pd.DataFrame) -> pd.Series:
    return news.headline[news.score.isna() & news.headline.notna()]


def _places(hashes: pd.Series, scored: pd.DataFrame) -> pd.Series:
    """The row of `scored` that has each hash. Hashes that it lacks are left out."""
    if scored.empty:
        return pd.Series(index=hashes.index[:0], dtype=int)
    known = scored.hash.to_numpy()
    places = np.searchsorted(known, hashes).clip(max=len(known) - 1)
    return pd.Series(places, hashes.index)[known[places] == hashes]


def _joined(scored: list[pd.DataFrame]) -> pd.DataFrame:
    """The scores of several frames, each hash once and in order."""
    rows = pd.concat(scored, ignore_index=True)
    return rows.take(np.unique(rows.hash, return_index=True)[1]).reset_index(drop=True)


def headline_scores(news: pd.DataFrame, scorer: str | None, earlier: HeadlineScores | None = None) -> HeadlineScores:
    """The scores of the headlines that came with none. Those that the same scorer gave `earlier` are kept."""
    version = scorer_version(scorer)
    headlines = _unscored(news)
    hashes = _hashes(headlines).drop_duplicates()
    kept = []
    if earlier and earlier.scorer_version == version:
        places = _places(hashes, earlier.rows)
        kept = [earlier.rows.take(places)]
        hashes = hashes.drop(places.index)
    new = pd.DataFrame({"hash": hashes, "score": scorers.sentiment_of(headlines[hashes.index], scorer)})
    return HeadlineScores(_joined([*kept, new]), version)


def scores_of_parts(parts: list[Part], scorer: str | None, earlier: HeadlineScores | None = None) -> HeadlineScores:
    """As `headline_scores`, for a raw table. If it has only gained parts since `earlier`, only those are read."""
    hashes = [part.hash for part in parts]
    kept = []
    first_scores = None
    if earlier and earlier.scorer_version == scorer_version(scorer) and earlier.made_from:
        first_scores = earlier.made_from.first_scores
        done = set(earlier.made_from.parts)
        if done.issubset(hashes):
            kept = [earlier.rows]
            # The first part has no rows, and gives the columns.
            parts = [parts[0], *(part for part in parts[1:] if part.hash not in done)]
    new = headline_scores(read_parts(parts, ["headline", "score"]), scorer, earlier)
    scoring = Scoring(hashes, first_scores or bytes_digest(new.rows.score.to_numpy(float).tobytes()))
    return HeadlineScores(_joined([*kept, new.rows]), new.scorer_version, scoring)


def with_scores(news: pd.DataFrame, scores: HeadlineScores) -> pd.DataFrame:
    """The news, with each empty score filled in."""
    places = _places(_hashes(_unscored(news)), scores.rows)
    return news.assign(score=news.score.fillna(scores.rows.score.take(places).set_axis(places.index)))
