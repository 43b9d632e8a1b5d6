"""Events: the SEC's index, their link to companies, and what is known of them on a day."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deal_pipeline.api import sql
from deal_pipeline.features.deals import deal_features
from deal_pipeline.features.events import events_of, is_covered
from deal_pipeline.ingest.entities import parties
from deal_pipeline_tests.features.markets import closes, deal, market_of
from deal_pipeline_tests.homes import typed
from deal_pipeline_tests.ingest.reading import read, saved
from deal_pipeline_tests.news.indexes import index_of

no_market = cache(market_of)


def event(name, day, kind="annual-report", source="filings", **columns):
    return {"name": name, "occurred_on": day, "kind": kind, "source": source, **columns}


def busy(first, last):
    return [event("Someone Else", day) for day in pd.bdate_range(first, last)]


def test_the_index_gives_the_forms_that_are_events(tmp_path):
    filings = ['7|"QUILL" CAF\xc9 INC|DEFM14A|2020-01-06', "7|QUILL|4|2020-01-07", "8|ROOK CO|SCHEDULE 13D|2020-01-08"]
    (path := tmp_path / "master.gz").write_bytes(index_of(*filings))
    merged, summary = read(path, table="events")
    assert merged.kept[["name", "cik", "kind", "source"]].to_numpy().tolist() == [
        ['"QUILL" CAF\xc9 INC', "7", "definitive-proxy", "filings"],
        ["ROOK CO", "8", "stake-13d", "filings"],
    ]
    assert merged.rejected.empty and summary.rows_read == 2
    path.write_bytes(index_of(*filings)[:-30])
    assert "cut short" in read(path, table="events")[1].fault


def test_a_user_s_events_keep_their_own_kinds(tmp_path):
    text = "ticker,date,kind,value\nQXA,2020-01-06,Proxy Contest,\nQXA,2020-01-06,split,2\nQXA,2020-01-06,split,2\n"
    merged = read(saved(tmp_path, text + "QXB,2020-01-06,split,\n"), table="events")[0]
    kept = merged.kept
    assert merged.rejected.reason.str.startswith("a split needs").tolist() == [True]
    assert kept.kind.tolist() == ["proxy-contest", "split"] and set(kept.source) == {"user"}


def test_events_link_by_cik_and_else_by_the_filer_s_name_at_the_time():
    market = market_of(
        deals=[
            deal(1, "Quill Inc", "2020-06-01", target_cik="7"),
            deal(2, "Quill Inc", "2020-06-01"),
            deal(3, "Other", "2020-06-01", target_id="7"),
        ],
        events=[event("OLD NAME CORP", "2019-01-02", cik="7"), event("QUILL INC /DE/", "2020-01-02", cik="8")],
    )
    found = events_of(parties(market.deals, "target", market.deals.announced_on), market)
    assert list(zip(found.left, found.occurred_on.dt.year, strict=True)) == [(0, 2019), (1, 2020)]


def test_a_first_forecast_knows_earlier_events_alone_and_an_absent_quarter_is_unknown():
    late = [event("Before", "2020-05-29", "late-filing"), event("After", "2020-06-02", "late-filing")]
    deals = [deal(1, "Before", "2020-06-01"), deal(2, "After", "2020-06-01"), deal(3, "Past A Hole", "2021-02-01")]
    market = market_of(
        deals=deals, events=[*late, *busy("2019-01-01", "2020-09-30"), *busy("2021-01-01", "2021-03-31")]
    )
    features = deal_features(market.deals, 0, market)
    assert features.had_late_filing.tolist() == pytest.approx([1, 0, np.nan], nan_ok=True)
    assert features.had_opposition.isna().all()


@given(st.sets(st.integers(0, 60), min_size=1), st.integers(0, 60), st.integers(1, 20))
def test_later_filings_never_change_whether_a_period_was_covered(days, end, length):
    def covered(days):
        filings = pd.DataFrame({"occurred_on": start + pd.to_timedelta(list(days), "D"), "source": "filings"})
        market = replace(no_market(), events=filings)
        through = pd.Series([start + pd.Timedelta(days=end)])
        return is_covered("filings", through - pd.Timedelta(days=length), through, market)[0]

    start = pd.Timestamp("2020-01-01")
    assert covered(days) == covered({day for day in days if day <= end})


def test_headlines_flow_into_the_sentiment_window_beside_the_user_s_scores():
    days = pd.date_range("2020-01-01", "2020-12-31")
    headlines = [{"name": name, "scored_on": day, "score": 0.2} for day in days for name in ("BOTH", "News Only")]
    market = market_of(
        deals=[
            deal(1, "Both Inc", "2020-06-01", target_ticker="QXA"),
            deal(2, "News Only", "2020-06-01"),
            deal(3, "News Only", "2021-06-01"),
        ],
        sentiment=[{"ticker": "QXA", "scored_on": day, "score": 0.6} for day in days],
        headline_sentiment=headlines,
    )
    means = deal_features(market.deals, 0, market).sentiment_mean
    assert means.tolist() == pytest.approx([0.4, 0.2, np.nan], nan_ok=True)


def test_a_split_event_is_a_split_from_the_next_close():
    prices = closes("QXA", {"2020-01-03": 20, "2020-01-06": 10}) + closes("QXB", {"2020-01-06": 10})
    market = market_of(prices=prices, events=[event(None, "2020-01-04", "split", "user", ticker="QXA", value=2)])
    rows = typed("prices", prices)
    on = rows.traded_on
    series = market.closes.find(parties(rows), on + pd.Timedelta(days=1), 5)
    assert market.closes.last_close(series, on, 5).shares.tolist() == [1, 2, 1]


def test_the_demo_has_scored_headlines_and_events_from_all_three_sources(built_home):
    assert set(sql(built_home, "SELECT source FROM events").source) == {"filings", "headlines", "user"}
    assert sql(built_home, "SELECT count(*) > 1000 AND count(*) = count(score) FROM news").iloc[0, 0]
    assert {"target to news", "target to filings"} <= set(sql(built_home, "SELECT link FROM match_rates").link)
    flagged = sql(built_home, "SELECT avg(is_hostile) FROM features WHERE had_unsolicited_proposal = 1").iloc[0, 0]
    assert flagged > 0.8
