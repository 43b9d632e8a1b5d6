"""The assets that are made from headlines."""

import dagster as dg

from deal_pipeline.ingest.raw import RawTable
from deal_pipeline.news import scores, signals
from deal_pipeline.orchestration import columns
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Partitions, declared, same_year, whole
from deal_pipeline.orchestration.reuse import Context, Events, as_a_whole, by_year
from deal_pipeline.schema import EVENTS, SENTIMENT
from deal_pipeline.warehouse.store import Stored, Years


def news_assets(years: Partitions) -> list[dg.AssetsDefinition]:
    @dg.asset(**declared("headline_scores", "tables", [scores], ["scorer"]), ins={"raw_news": whole("raw_news")})
    def headline_scores(context: Context, home: dg.ResourceParam[Home], raw_news: Stored) -> Events:
        """One row per distinct headline that came with no score. Only new headlines are scored."""

        def make() -> scores.HeadlineScores:
            stored = home.ledger.stored("headline_scores")
            earlier = stored.read(scores.HeadlineScores) if stored else None
            return scores.scores_of_parts(raw_news.read(RawTable).rows, home.settings.news.scorer, earlier)

        yield from as_a_whole(context, home, make)

    @dg.asset(
        **declared("headline_sentiment", "tables", [signals], [], years, columns.of_table(SENTIMENT)),
        ins={"valid_news": same_year("valid_news")},
    )
    def headline_sentiment(context: Context, home: dg.ResourceParam[Home], valid_news: Years) -> Events:
        """One row per company and trading day: the mean score of its headlines."""
        yield from by_year(context, home, lambda year: signals.daily_sentiment(valid_news[year].frame()))

    @dg.asset(
        **declared("headline_events", "tables", [signals], [], years, columns.of_table(EVENTS)),
        ins={"valid_news": same_year("valid_news")},
    )
    def headline_events(context: Context, home: dg.ResourceParam[Home], valid_news: Years) -> Events:
        """One row per company, trading day and kind of event that a headline tells of."""
        yield from by_year(context, home, lambda year: signals.headline_events(valid_news[year].frame()))

    return [headline_scores, headline_sentiment, headline_events]
