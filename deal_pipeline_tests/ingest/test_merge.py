import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from deal_pipeline.ingest.merge import merge_rows
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.schema import DEALS
from deal_pipeline.settings import Settings
from deal_pipeline_tests.ingest.reading import read, saved

HEADER = "deal_id,target_name,status,announced_on,resolved_on,value_musd,currency\n"


def test_a_pending_deal_takes_the_resolved_status_whatever_the_order(tmp_path):
    old = saved(tmp_path, HEADER + "1,Alpha,pending,2020-01-31,,100,USD\n", "old.csv")
    new = saved(tmp_path, HEADER + "1,Alpha,failed,2020-01-31,2020-05-01,120,USD\n", "new.csv")
    for files in ((old, new), (new, old)):
        merged, _ = read(*files)
        assert merged.kept[["status", "value_musd"]].to_numpy().tolist() == [["failed", 100]]
        assert merged.conflicts[["file", "column", "value"]].to_numpy().tolist() == [["new.csv", "value_musd", "120.0"]]


def test_files_that_disagree_on_the_outcome_leave_it_unknown(tmp_path):
    files = [
        saved(tmp_path, f"{HEADER}1,Alpha,{status},2020-01-31,2020-05-01,,\n", f"{status}.csv")
        for status in ("failed", "completed")
    ]
    merged, _ = read(*files)
    assert merged.kept.status.tolist() == ["unknown"] and set(merged.conflicts.column) == {"status"}


def test_a_made_id_does_not_depend_on_the_other_rows(tmp_path):
    header, alpha = "target_name,bidder_name,status,announced_on\n", "Alpha,Beta,pending,2020-01-31\n"
    alone = read(saved(tmp_path, header + alpha))[0].kept
    among = read(saved(tmp_path, header + "Gamma,Beta,pending,2019-01-31\n" + alpha.replace("pending", "failed")))[
        0
    ].kept
    assert alone.deal_id[0] == among.set_index("target_name").deal_id["Alpha"]


def test_without_end_dates_for_one_outcome_all_are_known_a_fixed_time_later(tmp_path):
    path = saved(tmp_path, HEADER + "1,A,completed,2020-01-01,2020-02-01,,\n2,B,failed,2020-01-01,,,\n")
    merged, summary = read(path, outcome_known_after_days=366)
    assert (merged.kept.outcome_known_on == "2021-01-01").all() and "366 days" in summary.notes[0]


def test_mixed_currencies_are_converted_or_withheld(tmp_path):
    rows = [f"{code},A{code},pending,2015-12-18,,100,{code}\n" for code in ("EUR", "USD", "XYZ")]
    merged, summary = read(saved(tmp_path, HEADER + "".join(rows)))
    assert merged.kept.value_musd.fillna(-1).tolist() == pytest.approx([108.36, 100, -1])
    assert "1 amounts are withheld" in summary.notes[0]


def test_rows_outside_the_years_are_reported(tmp_path):
    merged, _ = read(
        saved(tmp_path, HEADER + "1,A,pending,1985-01-31,,,\n2,B,pending,2190-01-31,,,\n3,C,pending,2020-01-31,,,\n")
    )
    assert merged.rejected.reason.tolist() == ["dated before first_year, 1990", "dated after the as-of date"]


ROW = st.tuples(
    st.sampled_from(["1", "2", "3", ""]),
    st.sampled_from(["Alpha", "Beta", ""]),
    st.sampled_from(["pending", "failed", "completed", "rumoured", "what"]),
    st.sampled_from(["2020-01-31", "2021-02-15", "1970-01-01", "", "never"]),
    st.sampled_from(["2021-06-30", "2019-01-01", ""]),
    st.sampled_from(["5", "x", ""]),
    st.just("USD"),
)


@given(st.lists(st.lists(ROW, min_size=1, max_size=5), min_size=1, max_size=2))
def test_every_row_is_kept_rejected_or_merged(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("files")
    paths = [
        saved(folder, HEADER + "\n".join(map(",".join, rows)), f"{number}.csv") for number, rows in enumerate(files)
    ]
    merged, _ = read(*paths)
    assert len(merged.kept) + len(merged.rejected) + len(merged.merged) == sum(map(len, files))
    assert merged.kept.deal_id.is_unique
    assert not pd.concat([merged.rejected, merged.merged]).duplicated(["file", "row_number"]).any()


def test_overlapping_records_fill_each_other_s_gaps(tmp_path):
    bare = saved(tmp_path, HEADER + "1,Alpha,completed,2020-01-31,,,USD\n", "a.csv")
    full = saved(tmp_path, HEADER + "1,Alpha,completed,2020-01-31,2020-05-01,120,USD\n", "b.csv")
    deal = read(bare, full)[0].kept.iloc[0]
    assert (deal.value_musd, deal.outcome_known_on) == (120, pd.Timestamp("2020-05-01"))
    halves = [saved(tmp_path, f"year,ticker,{name}\n2020,A,5\n", f"{name}.csv") for name in ("roe_pct", "eps")]
    assert read(*halves, table="companies")[0].kept[["roe_pct", "eps"]].to_numpy().tolist() == [[5, 5]]


def test_one_deal_stays_one_from_rumour_to_end(tmp_path):
    header = "target_name,bidder_name,status,rumoured_on,announced_on\n"
    records = [
        "Acme,,rumoured,2020-01-31,",
        "Acme,B,pending,2020-01-31,2020-03-31",
        "ACME (OLD),B,completed,,2020-03-31",
    ]
    kept = read(*(saved(tmp_path, header + row, f"{number}.csv") for number, row in enumerate(records)))[0].kept
    assert kept[["status", "rumoured_on"]].to_numpy().tolist() == [["completed", pd.Timestamp("2020-01-31")]]


def test_two_files_that_number_from_one_keep_both_deals(tmp_path):
    files = [
        saved(tmp_path, f"{HEADER}1,{name},pending,2020-01-31,,,\n".replace("01-31", day), f"{name}.csv")
        for name, day in (("A", "01-31"), ("B", "02-15"))
    ]
    assert read(*files)[0].kept.deal_id.tolist() == ["1", "1 (B.csv)"]


def test_a_recent_deal_with_no_end_date_is_not_pending_again(tmp_path):
    recent = (pd.Timestamp.today() - pd.Timedelta(days=100)).date()
    assert read(saved(tmp_path, f"{HEADER}1,A,failed,{recent},,,\n"))[0].kept.status.tolist() == ["failed"]


def test_a_campaign_is_one_however_it_is_spelt_and_without_end_dates_lasts_a_year(tmp_path):
    merged, summary = read(
        saved(tmp_path, "ticker,name,started_on\nA,Acme Inc,2019-01-31\nA,ACME INC.,2019-01-31\n"), table="campaigns"
    )
    assert merged.kept.ended_on.tolist() == [pd.Timestamp("2020-01-31")] and "365 days" in summary.notes[0]


@pytest.mark.parametrize(
    ("files", "deals"),
    [
        (["1,Acme,,2020-01-02", "1,Beta,,2020-01-02"], 2),
        (["1,Acme,Big,2015-01-02", "1,Acme,Huge,2020-01-02"], 2),
        (["1,Acme,,2015-01-02", "1,Acme,,2020-01-02"], 2),
        (["TBD,Acme,,2020-01-02\nTBD,Beta,,2020-01-02\nNULL,Gamma,,2020-01-02\nNULL,Delta,,2020-01-02"], 4),
        (["1,Undisclosed,Big,2020-01-02", "2,Undisclosed,Big,2020-01-02"], 2),
        ([",Acme,Big,2020-01-02\n,Acme,Huge,2020-01-02", ",Acme,,2020-01-02"], 3),
        (["1,Acme,Big,2020-01-02", "1,Renamed,Big,2020-01-02"], 1),
        (["100,Acme,,2020-01-02", "100.0,Acme,Big,2020-01-03"], 1),
        ([",Acme Inc,Big Corp,2020-01-02", ",Acme,Big Corporation,2020-01-02"], 1),
        ([",Acme,,2020-01-02", ",Acme,Big,2020-01-02"], 1),
    ],
)
def test_which_rows_are_one_deal(files, deals, tmp_path):
    texts = ("".join(f"pending,{row}\n" for row in rows.split("\n")) for rows in files)
    header = "status,deal_id,target_name,bidder_name,announced_on\n"
    merged, _ = read(*(saved(tmp_path, header + text, f"{number}.csv") for number, text in enumerate(texts)))
    assert len(merged.kept) == merged.kept.deal_id.nunique() == deals and merged.rejected.empty


def test_a_day_has_one_close_and_the_mean_sentiment(tmp_path):
    bare = saved(tmp_path, "ticker,date,close\nA,2020-01-02,10\n", "a.csv")
    named = saved(tmp_path, "ticker,name,company_id,date,close\nA,Acme,X1,2020-01-02,11\n", "b.csv")
    merged, _ = read(bare, named, table="prices")
    assert (merged.kept.close_usd.tolist(), merged.conflicts.value.tolist()) == ([10], ["11.0"])
    stories = saved(tmp_path, "ticker,date,score\nA,2020-01-02 09:00,0.75\nA,2020-01-02 12:00,-0.25\n")
    merged, _ = read(stories, table="sentiment")
    assert (merged.kept.score.tolist(), len(merged.merged), len(merged.conflicts)) == ([0.25], 1, 0)


def test_a_gap_is_no_ticker(tmp_path):
    rows = "".join(
        f"{ticker},Firm {number},2020-01-02\n" for number, ticker in enumerate(["NULL", "NULL", "nan", "NAN"])
    )
    kept = read(saved(tmp_path, "ticker,name,started_on\n" + rows), table="campaigns")[0].kept
    assert (len(kept), kept.ticker.dropna().tolist()) == (4, ["NAN"])


def test_a_category_keeps_its_earliest_spelling_also_in_a_file_to_score(tmp_path):
    header = "target_name,status,announced_on,target_country\n"
    text = header + "A,pending,2021-01-02,gb\nB,pending,2020-01-02,GB\nC,pending,2021-01-02,\uff27\uff22.\n"
    home = read(saved(tmp_path, text))[0].kept
    rows, _ = read_file(saved(tmp_path, header + "D,pending,2019-01-02,Gb\n"), "new.csv", "deals", Settings())
    assert {*home.target_country, *merge_rows(rows, DEALS, home).kept.target_country} == {"GB"}
