"""Each headline's score, worked out once and kept by the headline's hash."""

from dataclasses import dataclass
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa

from deal_pipeline.news import scorers
from deal_pipeline.warehouse.files import digest, listing
from deal_pipeline.warehouse.versions import code_version


@dataclass(frozen=True)
class HeadlineScores:
    # A `hash` and a `score`.
    rows: pd.DataFrame
    scorer_version: str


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


def headline_scores(news: pd.DataFrame, scorer: str | None, earlier: HeadlineScores | None = None) -> HeadlineScores:
    """The scores of the headlines that came with none. Those that the same scorer gave `earlier` are kept."""
    version = scorer_version(scorer)
    headlines = _unscored(news)
    hashes = _hashes(headlines).drop_duplicates()
    kept = pd.DataFrame({"hash": hashes[:0], "score": 0.0})
    if earlier and earlier.scorer_version == version:
        kept = earlier.rows[earlier.rows.hash.isin(hashes)]
    hashes = hashes[~hashes.isin(kept.hash)]
    new = pd.DataFrame({"hash": hashes, "score": scorers.sentiment_of(headlines[hashes.index], scorer)})
    return HeadlineScores(pd.concat([kept, new]).sort_values("hash", ignore_index=True), version)


def with_scores(news: pd.DataFrame, scores: HeadlineScores) -> pd.DataFrame:
    """The news, with each empty score filled in."""
    by_hash = scores.rows.set_index("hash").score
    return news.assign(score=news.score.fillna(_hashes(_unscored(news)).map(by_hash)))
