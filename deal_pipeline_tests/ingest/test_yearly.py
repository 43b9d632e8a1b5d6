"""A daily table that is refreshed a year at a time is the one that a single pass over all its files gives."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.ingest import raw as raw_tables
from deal_pipeline.ingest import yearly
from deal_pipeline.ingest.corrections import read_corrections
from deal_pipeline.ingest.raw import RawTable, raw_table
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.ingest.tables import Request, valid_table
from deal_pipeline.news import scorers
from deal_pipeline.news.scores import HeadlineScores, headline_scores, scores_of_parts, with_scores
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.dating import row_dates
from deal_pipeline.settings import parse_settings
from deal_pipeline.warehouse.encoding import encode
from deal_pipeline.warehouse.files import listing
from deal_pipeline.warehouse.store import WHOLE, Store

TODAY = date(2024, 6, 30)
DAILY = [name for name, table in TABLES.items() if table.is_daily]
# Few days, and most of them around a New Year, so that files overlap and stories run from one year into the next.
DAYS = [
    f"{day:%Y-%m-%d}"
    for year in (2019, 2020, 2021)
    for day in [pd.Timestamp(year, 6, 3), *pd.date_range(f"{year}-12-29", periods=7)]
]
CORRECTED_COLUMNS = {"prices": "traded_on", "sentiment": "scored_on", "events": "occurred_on", "news": "ticker"}


@pytest.fixture(autouse=True)
def quick_reading(monkeypatch):
    monkeypatch.setattr(raw_tables, "read_file", lambda *arguments, full_suite: read_file(*arguments))


class Refreshed:
    """A table that is stored after each refresh, for the next one to reuse."""

    def __init__(self, home, name):
        self.name = name
        self.folder = home / "raw" / name
        self.folder.mkdir(parents=True)
        self.store = Store(home)

    def _last(self, asset, kind):
        stored = self.store.stored(asset)
        return stored and stored.read(kind)

    def _keep(self, asset, slot, result):
        self.store.commit(asset, self.store.draft(asset, slot, "key", "code", result))
        return Store(self.store.home).stored(asset, slot)

    def refresh(self, request):
        raw = raw_table(self.folder, listing(self.folder), self.name, request.settings, self._last("raw", RawTable))
        raw = self._keep("raw", WHOLE, raw).read(RawTable)
        scores = None
        if self.name == "news":
            scores = scores_of_parts(raw.rows, None, self._last("scores", HeadlineScores))
            assert encode(scores.rows) == encode(headline_scores(raw.frame(), None).rows)
            self._keep("scores", WHOLE, scores)
        held = self.store.years("valid")
        slots = yearly.valid_slots(raw, request, {year: held[year] for year in held}, scores)
        return {slot: self._keep("valid", slot, result) for slot, result in slots.items()}

    def in_one_pass(self, request):
        valid = valid_table(raw_table(self.folder, listing(self.folder), self.name, request.settings), request)
        rows = with_scores(valid.rows, headline_scores(valid.rows, None)) if self.name == "news" else valid.rows
        return replace(valid, rows=rows[:0]), dict(iter(rows.groupby(row_dates(rows, request.table).dt.year)))


def made_up_rows(name, random):
    count = random.integers(5, 30)
    start = random.integers(len(DAYS))
    days = random.choice(DAYS[start : start + random.choice([4, 10, 24])], count)
    rows = pd.DataFrame({"ticker": random.choice(["QA", "QB", "QC", None], count, p=[0.5, 0.3, 0.15, 0.05])})
    if random.random() < 0.3:
        rows["company_id"] = random.choice(["1", "2", None], count)
    if name == "prices":
        rows = rows.assign(traded_on=days, close_usd=random.choice([10, 20], count), volume_shares=start)
        rows["split_factor"] = random.choice([np.nan, 2], count, p=[0.9, 0.1])
        return rows.drop_duplicates(["ticker", "traded_on"])
    if name == "sentiment":
        return rows.assign(scored_on=days, score=random.choice([-0.5, 0.1, 0.5], count))
    if name == "events":
        return rows.assign(occurred_on=days, kind="split", value=random.choice([2, 3], count))
    return rows.assign(
        published_at=pd.Series(days) + random.choice([" 09:00", " 15:30", " 17:00"], count),
        headline=random.choice(["Profit rises", "RPT-Profit rises", f"Loss widens in Q{start}"], count),
        score=random.choice([np.nan, 0.5], count, p=[0.8, 0.2]),
    )


def changed(table, request, random):
    """Makes one change to the files, and gives the next request."""
    files = sorted(table.folder.iterdir())
    new_file = table.folder / f"{random.integers(100)}.csv"
    changes = ["add", "add", "add", "replace", "remove", "rename", "as_of", "first_year", "correct"]
    change = random.choice(changes) if files else "add"
    if change in ("add", "replace"):
        made_up_rows(table.name, random).to_csv(new_file if change == "add" else random.choice(files), index=False)
    if change == "remove":
        random.choice(files).unlink()
    if change == "rename":
        random.choice(files).replace(new_file)
    if change == "as_of":
        return replace(request, as_of=date.fromisoformat(random.choice([*DAYS[8:], *[str(TODAY)] * 8])))
    if change == "first_year":
        return replace(request, settings=settings_from(int(random.choice([2019, 2020]))))
    folder = table.folder.with_name("corrections")
    folder.mkdir(exist_ok=True)
    (folder / "mine.csv").unlink(missing_ok=True)
    if change == "correct":
        cell = f"{table.name},QA {random.choice(DAYS)},{CORRECTED_COLUMNS[table.name]},{random.choice(DAYS)}"
        (folder / "mine.csv").write_text(f"table,id,column,value\n{cell}\n")
    return replace(request, corrections=read_corrections(folder, request.settings))


def settings_from(first_year):
    return parse_settings({"first_year": first_year}, "test")


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", DAILY)
def test_a_refresh_gives_what_one_pass_from_nothing_gives(name, seed, tmp_path):
    random = np.random.default_rng([seed, DAILY.index(name)])
    table = Refreshed(tmp_path, name)
    request = Request(name, settings_from(2019), TODAY, TODAY)
    for _ in range(10):
        request = changed(table, request, random)
        stored = table.refresh(request)
        account, years = table.in_one_pass(request)
        expected = encode(account)
        assert stored[WHOLE].manifest.metadata == expected.metadata
        assert {suffix: stored[WHOLE].path(suffix).read_bytes() for suffix in expected.files} == {
            suffix: bytes(content) for suffix, content in expected.files.items()
        }
        assert stored.keys() == {WHOLE, *years}
        for year, rows in years.items():
            pd.testing.assert_frame_equal(stored[year].frame(), rows.reset_index(drop=True))


def test_a_new_day_redoes_only_its_year_and_a_renamed_file_changes_no_year(tmp_path, monkeypatch):
    table = Refreshed(tmp_path, "prices")
    request = Request("prices", settings_from(2019), TODAY, TODAY)
    (table.folder / "old.csv").write_text("ticker,traded_on,close_usd\nQA,2020-03-02,5\nQA,2021-03-02,6\n")
    table.refresh(request)
    merged = []
    merge_rows = yearly.merge_rows
    monkeypatch.setattr(yearly, "merge_rows", lambda rows, *more: merged.append(len(rows)) or merge_rows(rows, *more))
    (table.folder / "new.csv").write_text("ticker,traded_on,close_usd\nQA,2021-03-03,7\n")
    before = table.refresh(request)
    assert merged == [2]
    (table.folder / "old.csv").rename(table.folder / "renamed.csv")
    after = table.refresh(request)
    assert [after[year].version for year in (2020, 2021)] == [before[year].version for year in (2020, 2021)]


def test_a_new_file_s_story_makes_a_copy_of_one_in_the_next_year(tmp_path):
    table = Refreshed(tmp_path, "news")
    request = Request("news", settings_from(2019), TODAY, TODAY)
    (table.folder / "a.csv").write_text("ticker,published_at,headline\nQA,2020-01-02 09:00,RPT-Profit rises\n")
    assert table.refresh(request).keys() == {2020, WHOLE}
    (table.folder / "b.csv").write_text("ticker,published_at,headline\nQA,2019-12-31 09:00,Profit rises\n")
    assert table.refresh(request).keys() == {2019, WHOLE}


def test_headlines_that_are_scored_anew_reach_years_whose_files_are_unchanged(tmp_path, monkeypatch):
    table = Refreshed(tmp_path, "news")
    request = Request("news", settings_from(2019), TODAY, TODAY)
    (table.folder / "a.csv").write_text("ticker,published_at,headline\nQA,2020-03-02 09:00,Profit rises\n")
    assert table.refresh(request)[2020].frame().score[0] > 0
    table.store.stored("scores").path(".parquet").unlink()
    table.store = Store(tmp_path)
    monkeypatch.setattr(scorers, "sentiment_of", lambda headlines, scorer: np.full(len(headlines), -0.5))
    assert table.refresh(request)[2020].frame().score[0] == -0.5
