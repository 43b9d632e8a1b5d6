"""Vendors' layouts and their traps, on made-up rows; and users' own mappings."""

import tomllib

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deal_pipeline.ingest.inspection import inspect_file
from deal_pipeline.ingest.layout import headers_read, layouts_of, required_groups
from deal_pipeline.ingest.locating import locate
from deal_pipeline.ingest.sheets import Sheet
from deal_pipeline.schema import DEALS
from deal_pipeline.settings.tables import FileSettings
from deal_pipeline_tests.ingest.reading import read, saved
from deal_pipeline_tests.real_data import REAL_DATA, needs_real_data

ZEPHYR = """Deal Number,Target name,Acquiror name,Announced date,Completed date,Withdrawn  date,Assumed completion date,Expected completion date,Deal type,Deal status,Offer price EUR,Deal value th EUR,Deal method of payment
1,ALPHA INC. (OLD),BETA CORP,2015-06-01,2015-12-18,,,,Acquisition 100% - bid 1,Completed,9.2285,"92,285.00*",Cash
,,,,,,,,,,,,Shares
2,GAMMA INC.,DELTA LLC,2015-06-02,,2015-08-01,,,Acquisition 100% - Withdrawn,Withdrawn,n.a.,n.a.,Cash
3,OMEGA INC.,DELTA LLC,,,2015-08-01,,,Acquisition 100%,Withdrawn,,,
4,SIGMA INC.,DELTA LLC,2015-06-03,,,2017-06-02,2015-10-01,Merger 100%,Completed Assumed,,,
"""


@pytest.fixture
def zephyr(tmp_path):
    return read(saved(tmp_path, ZEPHYR))


def test_a_row_with_no_number_continues_the_deal_above(zephyr):
    merged, summary = zephyr
    assert merged.kept.loc[0, ["has_cash", "has_stock"]].tolist() == [1, 1]
    assert (summary.rows_read, len(merged.kept), len(merged.rejected), summary.rows_continued) == (5, 3, 1, 1)


def test_what_was_added_after_the_outcome_is_not_read(zephyr):
    merged, summary = zephyr
    assert merged.kept.form.tolist() == ["acquisition", "acquisition", "merger"]
    assert {header: use for header, use, _ in summary.columns}["Expected completion date"] == "withheld"


def test_an_assumed_completion_is_unknown_and_an_undated_deal_is_rejected(zephyr):
    merged, _ = zephyr
    assert merged.kept.status.tolist() == ["completed", "failed", "unknown"]
    assert merged.rejected.reason.tolist() == ["announced_on is empty"]


def test_euros_come_back_at_the_rate_of_the_day_the_deal_ended(zephyr):
    # The European Central Bank's rate on 18 December 2015 was 1.0836.
    assert zephyr[0].kept.loc[0, ["offer_price_usd", "value_musd"]].tolist() == pytest.approx([10, 100], rel=1e-4)


COMPANIES = """ID,year,ticker,company_name,bic_level_2,market_cap,current_asset,current_liability,total_return_1y,poison_pill,classified_board_system
X1,2016,AAA,Alpha Inc,Tech,3.69E+10,1000000,2000000,0.25,1,1.00E+00
X1,2016,BBB,Beta Inc,Tech,5000000,1000000,4000000,-0.1,,0
X3,2016,,No Ticker Inc,Tech,5000000,1,1,0,0,0
"""


def test_bloomberg_snapshots(tmp_path):
    merged, _ = read(saved(tmp_path, COMPANIES), table="companies")
    assert merged.kept.loc[0, ["market_cap_musd", "return_1y_pct", "has_classified_board"]].tolist() == [36_900, 25, 1]
    assert merged.kept.company_id.is_unique and merged.kept.has_poison_pill.isna().all()
    assert merged.rejected.reason.tolist() == ["ticker is empty"]


def test_one_file_s_mapping_mends_swapped_columns(tmp_path):
    swap = {
        "*2016.csv": {
            "columns": {"current_assets_musd": "current_liability", "current_liabilities_musd": "current_asset"}
        }
    }
    for name, assets in (("firms-2016.csv", 2), ("firms-2017.csv", 1)):
        assert (
            read(saved(tmp_path, COMPANIES, name), table="companies", files=swap)[0].kept.current_assets_musd[0]
            == assets
        )


def test_bloomberg_campaigns(tmp_path):
    text = """Company,Current_Ticker,Start_Date,Start_Year,Start_Date_And_Time,Hostility_End_Date,Stake_End_Date,Hostility_End_Date
A,AAA US Equity,05/01/2015,2001,2015-01-05 09:30,03/04/2015 00:00,,03/04/2015 00:00
B,BBB US Equity,05/01/2015,2001,2015-01-05 09:30,03/04/2015,,03/04/2015
C,CCC US Equity,05/01/2015,2001,2015-01-05 09:30,,25/12/2016,
"""
    kept = read(saved(tmp_path, text), table="campaigns")[0].kept
    assert kept.ticker.tolist() == ["AAA", "BBB", "CCC"] and (kept.started_on == "2015-01-05").all()
    assert kept.ended_on.astype(str).tolist() == ["2015-04-03", "2015-03-04", "2016-12-25"]


@given(st.sampled_from([name for name in layouts_of(DEALS) if name != "own"]), st.randoms())
def test_a_layout_is_known_from_any_reasonable_subset_in_any_order(name, random):
    layout = layouts_of(DEALS)[name]
    needed = {next(each for each in group if each in layout.columns) for group in required_groups(DEALS)}
    chosen = needed | set(random.sample(sorted(layout.columns), len(layout.columns) * 2 // 3))
    headers = sorted({headers_read(layout.columns[column])[0] for column in chosen})
    random.shuffle(headers)
    assert locate([Sheet("", pd.DataFrame(), headers)], DEALS, FileSettings()).layout.name == name


def test_an_unknown_file_gets_a_mapping_that_works_when_pasted(tmp_path):
    path = saved(tmp_path, "Targt Name,Deal State,Date Anounced,Size,Fee\nAlpha,Done,2020-01-31,2.5,yes\n")
    text, _, fault = inspect_file(path, "deals", None)
    assert "not recognised" in text and "pipeline.toml" in fault
    section = tomllib.loads(text[text.index("# For pipeline.toml") :])["deals"]
    section["files"]["deals.csv"]["columns"]["value_musd"] = "Size"
    own = {"has_fee": {"kind": "flag", "known": "announcement", "header": "Fee"}}
    deal = read(path, **section, statuses={"Done": "completed"}, units={"value_musd": 1000}, features=own)[0].kept.iloc[
        0
    ]
    assert (deal.target_name, deal.status, deal.value_musd, deal.has_fee) == ("Alpha", "completed", 2500, 1)


@needs_real_data
@pytest.mark.parametrize(
    ("file", "layout", "statuses", "duplicates"),
    [
        ("factset.xls", "factset", {"completed": 143, "pending": 176, "failed": 7}, 0),
        ("lseg.xlsx", "lseg", {"completed": 8239}, 0),
        ("sdc-platinum.xlsx", "sdc-platinum", {"completed": 2487, "failed": 181, "pending": 624, "unknown": 1}, 0),
        ("bloomberg.xlsx", "bloomberg-deals", {"completed": 3679, "failed": 209, "pending": 162}, 5),
    ],
)
def test_real_vendor_files(file, layout, statuses, duplicates):
    merged, summary = read(REAL_DATA / "vendor-files" / file)
    assert (summary.layout, len(merged.merged), len(merged.rejected)) == (layout, duplicates, 0)
    assert merged.kept.status.value_counts().to_dict() == statuses
