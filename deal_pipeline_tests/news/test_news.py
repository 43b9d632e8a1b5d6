"""Headlines: their time, their copies, their scores and the events that they tell of."""

from io import StringIO

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.stories import is_copy
from deal_pipeline.learning.workers import stop_torch_workers
from deal_pipeline.news import scorers
from deal_pipeline.news.scorers import sentiment_of
from deal_pipeline.news.scores import headline_scores, with_scores
from deal_pipeline.news.signals import kinds_of
from deal_pipeline_tests.homes import command, typed
from deal_pipeline_tests.ingest.reading import read, saved

SMALL_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def news_of(folder, *rows, **section):
    text = "ticker,published_at,headline\n" + "".join(f'{ticker},"{at}",{words}\n' for ticker, at, words in rows)
    return read(saved(folder, text, "news.csv"), table="news", **section)[0]


@pytest.mark.parametrize(
    ("written", "on_the_clock", "counts_on"),
    [
        ("2021-03-02 15:59", "2021-03-02 15:59", "2021-03-02"),
        ("2021-03-02 16:00", "2021-03-02 16:00", "2021-03-03"),
        ("2021-03-02T20:30:00Z", "2021-03-02 15:30", "2021-03-02"),
        ("2021-07-06T20:30:00.000+00:00", "2021-07-06 16:30", "2021-07-07"),
        ("2021-03-03 02:00:00 +0530", "2021-03-02 15:30", "2021-03-02"),
        ("Tue, 02 Mar 2021 21:05:00 GMT", "2021-03-02 16:05", "2021-03-03"),
        ("March 2, 2021 4:05 p.m. ET", "2021-03-02 16:05", "2021-03-03"),
        ("3/22/2021 12:10 AM", "2021-03-22 00:10", "2021-03-22"),
        ("44257.6875", "2021-03-02 16:30", "2021-03-03"),
        ("1614718800", "2021-03-02 16:00", "2021-03-03"),
        ("1614718740000", "2021-03-02 15:59", "2021-03-02"),
        # With no time of day, it may have come after the close.
        ("2021-03-02", "2021-03-02 23:59:59", "2021-03-03"),
        ("2021-03-02T00:00:00.000Z", "2021-03-02 18:59:59", "2021-03-03"),
        ("2021-03-02 13:30 PST", "2021-03-02 16:30", "2021-03-03"),
        # After Thursday's close come Good Friday and the weekend.
        ("2021-04-01 17:00", "2021-04-01 17:00", "2021-04-05"),
    ],
)
def test_a_headline_counts_from_the_first_close_after_it(written, on_the_clock, counts_on, tmp_path):
    row = news_of(tmp_path, ("QXA", written, "Profit rises")).kept.iloc[0]
    assert (row.published_at, row.counts_on) == (pd.Timestamp(on_the_clock), pd.Timestamp(counts_on))


def test_the_zones_of_a_file_and_of_the_market_can_be_set_and_an_unclear_one_is_not_guessed(tmp_path):
    rows = [
        ("QXA", "2021-03-02 15:20", "Early"),
        ("QXB", "2021-03-02 15:40", "Late"),
        ("QXC", "2021-03-02 9:00 CST", "?!"),
    ]
    read = news_of(tmp_path, *rows, time_zone="UTC", market_time_zone="Europe/Paris", closes_at="16:30")
    assert read.kept.counts_on.dt.day.tolist() == [2, 3]
    assert "published_at is unreadable" in read.rejected.reason.iloc[0]


def test_a_parquet_file_s_zone_is_kept(tmp_path):
    times = pd.to_datetime(["2021-03-02 20:59", "2021-03-02 21:01"], utc=True)
    pd.DataFrame({"company": "Quill", "published_at": times, "headline": ["A", "B"]}).to_parquet(tmp_path / "n.parquet")
    assert read(tmp_path / "n.parquet", table="news")[0].kept.counts_on.dt.day.tolist() == [2, 3]


def test_copies_of_a_story_count_once_from_the_first(tmp_path):
    read = news_of(
        tmp_path,
        ("QXA", "2021-03-03 09:00", "RPT-UPDATE 2-Quill raises its dividend."),
        ("QXA", "2021-03-02 09:00", "Quill Raises Its Dividend"),
        ("QXB", "2021-03-02 09:00", "Quill Raises Its Dividend"),
        ("QXA", "2021-06-02 09:00", "Quill Raises Its Dividend"),
    )
    assert list(zip(read.kept.ticker, read.kept.counts_on.dt.month, strict=True)) == [
        ("QXA", 3),
        ("QXA", 6),
        ("QXB", 3),
    ]
    assert read.merged.row_number.tolist() == [2]


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 20)), min_size=1, unique=True), st.integers(0, 20))
def test_later_headlines_never_make_an_earlier_one_a_copy(stories, cut):
    start = pd.Timestamp("2021-01-01")
    news = typed(
        "news",
        [{"ticker": "Q", "headline": words, "published_at": start + pd.Timedelta(days=day)} for words, day in stories],
    )
    earlier = news[news.published_at <= start + pd.Timedelta(days=cut)]
    assert is_copy(earlier, earlier.ticker).equals(is_copy(news, news.ticker)[earlier.index])


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("Quill profit rises", "Quill profit falls"),
        ("Quill net loss narrows", "Quill net loss widens"),
        ("Quill wins approval", "Quill fails to win approval"),
    ],
)
def test_good_news_scores_above_zero_and_bad_news_below(good, bad):
    scores = sentiment_of(pd.Series([good, bad]), None)
    assert 1 >= scores[0] > 0 > scores[1] >= -1


@given(st.lists(st.text("lo srfie-.7\u4e2d") | st.sampled_from(["loss", "not", "rises"]), min_size=1, max_size=6))
def test_a_headline_s_score_does_not_depend_on_the_others(headlines):
    alone = [sentiment_of(pd.Series([each], dtype="str"), None)[0] for each in headlines]
    assert sentiment_of(pd.Series(headlines, dtype="str"), None).tolist() == pytest.approx(alone, nan_ok=True)


def test_each_headline_is_scored_once_and_a_given_score_stands(monkeypatch):
    scored = []
    monkeypatch.setattr(scorers, "sentiment_of", lambda texts, _: scored.append(texts.tolist()) or texts.str.len() / 10)
    news = typed("news", [{"headline": "a"}, {"headline": "a"}, {"headline": "bb", "score": -1}, {"headline": "ccc"}])
    first = headline_scores(news[:3], None)
    second = headline_scores(news, None, first)
    headline_scores(news, "another/scorer", second)
    assert scored == [["a"], ["ccc"], ["a", "ccc"]]
    assert with_scores(news, second).score.tolist() == [0.1, 0.1, -1, 0.3]


def test_inspect_prints_each_headline_s_score(tmp_path):
    path = saved(
        tmp_path, "symbol,date,title\nQXA,2021-03-02 09:30,Quill warns of weak sales\nQXB,2021-03-02,\u4e2d\u6587\n"
    )
    rows = pd.read_csv(StringIO(command("inspect", path, "--table", "news", "--csv").stdout))
    assert rows.score[0] < -0.3 and pd.isna(rows.score[1])
    assert rows.published_at[0] == "2021-03-02 09:30:00"


def test_a_hugging_face_classifier_can_be_the_scorer(tmp_path):
    try:
        scores = sentiment_of(pd.Series(["A wonderful year", "A dreadful year"]), SMALL_MODEL)
        with pytest.raises(PipelineError, match="cannot be loaded as a text classifier"):
            sentiment_of(pd.Series(["A year"]), str(tmp_path))
    finally:
        stop_torch_workers()
    assert scores[0] > 0.95 and scores[1] < -0.95


@pytest.mark.parametrize(
    ("headline", "kinds"),
    [
        ("Quill rejects unsolicited offer from Rook", ["unsolicited-proposal", "opposition"]),
        ("Rook signs letter of intent to acquire Quill", ["letter-of-intent"]),
        ("Quill agrees to be acquired by Rook", ["definitive-agreement"]),
        ("Quill and Rook receive second request from FTC", ["antitrust-challenge"]),
        ("Early termination of Hart-Scott-Rodino waiting period for Quill merger", ["clearance"]),
        ("Rook sweetens bid for Quill", ["raised-bid"]),
        ("Quill and Rook terminate merger agreement", ["termination"]),
        ("Rook won't raise offer for Quill", []),
        ("Law firm investigates definitive merger agreement of Quill", []),
        ("Quill cancels earnings call due to pending acquisition", []),
        ("Quill's earnings fall on drop in merger fees", []),
        ("Quill terminates tender offer for its notes", []),
    ],
)
def test_a_headline_tells_of_these_events(headline, kinds):
    assert kinds_of(pd.Series([headline])).tolist() == kinds
