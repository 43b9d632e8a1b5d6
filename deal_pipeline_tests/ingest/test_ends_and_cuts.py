"""Files that lack end dates, hold a total, or stop short."""

import zipfile

import pandas as pd
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest import sheets
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.settings import Settings
from deal_pipeline_tests.ingest.reading import read, saved

DEALS = "target_name,status,announced_on,offer_price_usd,value_musd\nAlder,pending,2020-12-01,10.5,2000\n"


def test_a_withdrawn_rumour_is_a_dead_rumour(tmp_path):
    text = "deal_id,target_name,status,rumoured_on,announced_on\n1,A,withdrawn,2020-01-05,\n2,B,withdrawn,,\n"
    merged, _ = read(saved(tmp_path, text))
    assert merged.kept.status.tolist() == ["rumoured"]
    assert merged.rejected.reason.tolist() == ["announced_on is empty"]


def test_some_undated_withdrawals_are_named(tmp_path):
    text = "target_name,status,announced_on,resolved_on\nA,failed,2020-01-05,\nB,failed,2020-01-05,2020-03-01\n"
    assert read(saved(tmp_path, text))[1].notes[0].startswith("50% of failed deals have no end date")


def test_an_old_campaign_with_no_end_lapses_and_a_recent_one_runs_on(tmp_path):
    text = "ticker,started_on,ended_on\nA,2012-06-20,\nB,2020-06-20,2020-09-01\nC,2020-01-20,\n"
    merged, summary = read(saved(tmp_path, text), table="campaigns")
    assert merged.kept.ended_on.tolist() == [pd.Timestamp("2015-06-20"), pd.Timestamp("2020-09-01"), pd.NaT]
    assert merged.kept.stake_ended_on[0] == pd.Timestamp("2017-06-20")
    assert "lapse after 1,095 days" in summary.notes[1]


@pytest.mark.parametrize("row", ["Total,", "Grand Total:,", "Average,Average", "Sum,", "Total (2),"])
def test_a_total_is_no_company(row, tmp_path):
    text = f"year,ticker,name,market_cap_musd\n2023,SUM,Sumac Inc,100\n2023,TTL,Total,200\n2023,{row},300\n"
    merged, _ = read(saved(tmp_path, text), table="companies")
    assert merged.kept.market_cap_musd.tolist() == [100, 200]
    assert merged.rejected.reason.tolist() == ["it is a total or an average, and no company"]


@pytest.mark.parametrize("end", ["Cedar,pending,2020-12-02,10", "Ced", 'Cedar,"pend'])
def test_a_file_that_stops_in_a_row_is_refused(end, tmp_path):
    assert "looks cut short" in read(saved(tmp_path, DEALS + end))[1].fault


@pytest.mark.parametrize(
    ("end", "kept"),
    [("Cedar,pending,2020-12-02,10,", 2), ("Cedar,pending,2020-12-02,10\n", 2), ("Source: Fir, Oak & Co", 1)],
)
def test_a_whole_file_needs_no_last_line_break(end, kept, tmp_path):
    merged, summary = read(saved(tmp_path, DEALS + end))
    assert summary.fault is None
    assert len(merged.kept) == kept


def test_too_many_cells_are_refused_before_the_text_is_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_CELLS", 20)
    assert len(sheets.read_sheets(saved(tmp_path, 'a,b\n"' + "x,\n" * 30 + '",1\n'))[0].cells) == 2
    monkeypatch.delattr(sheets, "_decoded")
    with pytest.raises(PipelineError, match="cells, and the limit is 20"):
        sheets.read_sheets(saved(tmp_path, "a,b,c\n" * 7))


def test_too_many_cells_are_refused_however_a_workbook_writes_them(tmp_path):
    with zipfile.ZipFile(tmp_path / "deals.xlsx", "w") as archive:
        archive.writestr("xl/worksheets/sheet1.xml", '<x:c t="n" r="ZZ900000"><x:v>1</x:v></x:c>')
    assert "cells, and the limit is" in read(tmp_path / "deals.xlsx")[1].fault


def test_rows_to_score_may_have_any_status(tmp_path):
    rows = "".join(f"T{number},Under review,2020-01-15\n" for number in range(12))
    path = saved(tmp_path, f"target_name,status,announced_on\n{rows}R,rumour,2020-01-15\n")
    rows, summary = read_file(path, path.name, "deals", Settings(), has_outcomes=False)
    assert summary.fault is None
    assert rows.status[rows.reason.isna()].tolist() == ["pending"] * 12 + ["rumoured"]


def test_a_two_digit_year_does_not_depend_on_the_day(tmp_path):
    path = saved(tmp_path, "target_name,status,announced_on\nA,pending,15-Mar-49\nB,pending,15-Mar-50\n")
    assert read_file(path, path.name, "deals", Settings())[0].announced_on.dt.year.tolist() == [2049, 1950]
