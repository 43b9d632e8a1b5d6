"""Files that are easily misread give the right value, or stop with the cause."""

import pandas as pd
import pytest
import xlsxwriter

from deal_pipeline.ingest.inspection import inspect_file
from deal_pipeline_tests.ingest.reading import read, saved

HEADER = "target_name,status,announced_on"
# The European Central Bank's rates on 2 January 2020, for 100 of each.
EUR, GBP, JPY = 111.93, 131.95, 0.9193


def deals(header, *cells):
    rows = (f"T{number},completed,2020-01-02,{cell}\n" for number, cell in enumerate(cells))
    return f"{HEADER},{header}\n" + "".join(rows)


def dated(*days):
    return HEADER + "".join(f"\nT{number},pending,{day}" for number, day in enumerate(days))


def workbook(folder, column, cells, other_sheet=False):
    """Each cell is a value and its number format."""
    with xlsxwriter.Workbook(folder / "deals.xlsx") as book:
        if other_sheet:
            book.add_worksheet("2021").write_row(0, 0, ["firm", "stage"])
        sheet = book.add_worksheet("Deals")
        sheet.write_row(0, 0, [*HEADER.split(","), column])
        for row, (value, style) in enumerate(cells, 1):
            sheet.write_row(row, 0, [f"T{row}", "completed", "2020-01-02"])
            sheet.write(row, 3, value, book.add_format({"num_format": style}))
    return folder / "deals.xlsx"


def values(path, column, **section):
    merged, summary = read(path, **section)
    assert summary.fault is None
    return merged.kept.sort_values("target_name")[column].tolist()


@pytest.mark.parametrize(("yes", "no", "written"), [("1", "-1", "1.0"), ("✓", "✗", "✓"), ("+", "-", "+")])
def test_signs_tell_status_words_apart(yes, no, written, tmp_path):
    path = saved(tmp_path, f"{HEADER},#\nA,{written},2020-01-02,7\nB,{no},2020-01-02,8\nC,,2020-01-02,9\n")
    kept = read(path, statuses={yes: "completed", no: "failed"}, columns={"deal_id": "#"})[0].kept
    assert kept[["deal_id", "status"]].to_numpy().tolist() == [["7", "completed"], ["8", "failed"]]


SDC = "Target Name,Status,Date Announced,Value of Transaction ($mil)\nA,Completed,2020-01-02,100\n"
FACTSET = "Target,Transaction Status,Announcement Date,Transaction Value (MM),Currency\nA,Complete,2020-01-02,100,JPY\n"
IN_POUND_BILLIONS = {"currency": "GBP", "units": {"value_musd": 1000}}


@pytest.mark.parametrize(
    ("text", "section", "expected"),
    [
        (SDC, IN_POUND_BILLIONS, [100]),
        (SDC, {"files": {"deals.csv": IN_POUND_BILLIONS}}, [1000 * GBP]),
        (SDC.replace("$", "£"), {}, [None]),
        (SDC.replace("$", "£"), {"columns": {"value_musd": "Value of Transaction (£mil)"}}, [GBP]),
        (FACTSET, IN_POUND_BILLIONS, [JPY]),
        (deals("Value (€m),Value ($m)", "90,100"), {"columns": {"value_musd": "Value ($m)"}}, [100]),
        (deals("Size (EURm)", 100), {"columns": {"value_musd": "Size (EURm)"}, "currency": "GBP"}, [EUR]),
        (deals("value_musd", 100, "US$100", "$100", "EUR 100"), {"currency": "GBP"}, [GBP, 100, 100, EUR]),
        (deals("value_musd", "$100", "US$100"), {"currency": "CAD"}, [76.93, 100]),
        (deals("value_musd,currency", "100,€", "100,£", "100,GBp"), {}, [EUR, GBP, None]),
        (deals("value_musd", 1, 2, 3, 4e9), {}, [1, 2, 3, None]),
        *(
            (deals("value_musd", 2), {"files": {each: {"units": {"value_musd": 1000}}}}, [2000])
            for each in ("*.CSV", "raw/deals/deals.csv")
        ),
    ],
)
def test_amounts(text, section, expected, tmp_path):
    expected = pd.Series(expected, dtype=float).tolist()
    assert values(saved(tmp_path, text), "value_musd", **section) == pytest.approx(expected, rel=1e-3, nan_ok=True)


def test_pence_are_converted_and_an_unknown_code_is_named(tmp_path):
    path = saved(tmp_path, "ticker,date,close,currency\nA,2020-01-02,10000,GBp\nB,2020-01-02,1,GPB\n")
    merged, summary = read(path, table="prices")
    assert merged.kept.close_usd[0] == pytest.approx(GBP, rel=1e-3) and "GPB" in summary.notes[0]


def test_a_number_format_holds_for_its_own_cell(tmp_path):
    path = workbook(tmp_path, "premium_pct", [(25, "0"), (0.41, "0%"), (18, "General")])
    assert values(path, "premium_pct") == values(path, "premium_pct", decimal=",") == [25, 41, 18]
    assert "fractions" in read(workbook(tmp_path, "premium_pct", [(0.41, "0%"), (0.3, "General")]))[1].fault
    assert values(workbook(tmp_path, "target_ticker", [(973, "000000")]), "target_ticker") == ["000973"]


@pytest.mark.parametrize(
    ("text", "section", "cause"),
    [
        (deals("premium_pct", 0.25, 0.3, 0.41, 0.18, 0.35, 0.22, 1.2), {}, "units.premium_pct"),
        (deals("value_musd", '"$1,200,000,000"'), {}, "units.value_musd"),
        (deals("value_musd", "1.250", 980).replace(",", "\t"), {}, "`decimal`"),
        (deals("value_musd", "1,500", "2,750"), {}, "more cells than the header"),
        (dated("03/04/2020", "03/24/2020"), {"date_order": "day-first"}, "is not day-first, as '03/24/2020'"),
        (dated("20-03-15", "21-06-22", "19-11-04"), {}, "year-first"),
        (
            deals("value_musd,premium_pct", "500,20") + deals("premium_pct,value_musd", "30,900"),
            {},
            "rows 1 and 3 are both headers",
        ),
        (dated("2020-01-02") + "\n" + deals("value_musd", 5), {}, "rows 1 and 3 are both headers"),
        ("year,ticker,eps\n2020,A,1\n2020,A,4\n", {"table": "companies"}, "several rows for one year"),
        ("ticker,date,close\nA,2020-01-02 10:00,10\nA,2020-01-02 16:00,14\n", {"table": "prices"}, "several rows"),
        (dated("2020-01-02"), {"encoding": "ANSI-ish"}, "no `encoding` is named"),
    ],
)
def test_a_doubtful_file_stops_with_the_cause(text, section, cause, tmp_path):
    assert cause in read(saved(tmp_path, text), **section)[1].fault


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (deals("value_musd", "1,500", "2,750", 300), [300]),
        (deals("value_musd,premium_pct", "1,500,", "750,20"), [750]),
        (deals("value_musd", "5,", "6,"), [5, 6]),
        (deals("value_musd,", "5,a note", "6,a note"), [5, 6]),
        (deals("value_musd", 5) + deals("value_musd", 6).replace("T0", "T1"), [5, 6]),
    ],
)
def test_only_shifted_rows_are_rejected(text, kept, tmp_path):
    assert values(saved(tmp_path, text), "value_musd") == kept


@pytest.mark.parametrize(
    ("day", "order"), [("20-03-15", "year-first"), ("15-03-20", "day-first"), ("2020-Mar-15", None)]
)
def test_dates(day, order, tmp_path):
    assert values(saved(tmp_path, dated(day)), "announced_on", date_order=order) == [pd.Timestamp("2020-03-15")]


def test_companies_as_typed(tmp_path):
    text = "year,ticker,price_to_earnings,listed_on\nFY2020,ACM.,12.5x,15-Mar-57\n2021-12-31,\uff21\uff23\uff2d,12.5,1957-03-15\n"
    kept = read(saved(tmp_path, text), table="companies")[0].kept
    assert kept[["year", "ticker", "price_to_earnings", "listed_on"]].to_numpy().tolist() == [
        [year, "ACM", 12.5, pd.Timestamp("1957-03-15")] for year in (2020, 2021)
    ]


def test_an_end_in_the_future_is_a_bad_cell(tmp_path):
    merged, summary = read(saved(tmp_path, deals("resolved_on", "2102-03-01")))
    assert (merged.kept.status[0], summary.bad_examples) == ("completed", {"resolved_on": "row 2: '2102-03-01'"})


@pytest.mark.parametrize(
    ("written", "end", "bad_cells"),
    [("2019-06-01", "2019-06-01", {}), ("", "2020-01-31", {}), ("2018-06-01", "2020-01-31", {"ended_on": 1})],
)
def test_no_campaign_or_stake_lasts_for_ever_for_want_of_a_column(written, end, bad_cells, tmp_path):
    merged, summary = read(saved(tmp_path, f"ticker,started_on,ended_on\nA,2019-01-31,{written}\n"), table="campaigns")
    assert merged.kept.ended_on[0] == merged.kept.stake_ended_on[0] == pd.Timestamp(end)
    assert summary.bad_cells == bad_cells


def test_a_file_s_mapping_holds_for_the_user_s_own_column(tmp_path):
    features, files = {"fee": {"kind": "number", "known": "announcement"}}, {"*": {"columns": {"fee": "Break"}}}
    merged, summary = read(
        saved(tmp_path, deals("Break,resolved_on", "3.5,2020-02-02")), features=features, files=files
    )
    assert (merged.kept.fee[0], summary.notes) == (3.5, [])


def test_a_vendor_s_header_is_parsed_alike_when_it_is_mapped(tmp_path):
    text = "Target Name,Deal Status,Announce Date,Payment Type,Target Ticker\nA,Completed,2020-01-02,Cash,AAA US\n"
    kept = read(saved(tmp_path, text), columns={"target_ticker": "Target Ticker", "has_cash": "Payment Type"})[0].kept
    assert (kept.target_ticker[0], kept.has_cash[0]) == ("AAA", 1)


def test_a_stated_encoding_and_a_sheet_meant_for_another_file(tmp_path):
    path = saved(tmp_path, dated("2020-01-02"), encoding="utf-8-sig")
    assert values(path, "target_name", encoding="utf-8-sig", sheet="Deals") == ["T0"]


def test_inspect_finds_the_home_and_says_what_it_left_out(tmp_path):
    (folder := tmp_path / "raw" / "deals").mkdir(parents=True)
    saved(tmp_path, '[deals]\nunits = { value_musd = 1000 }\nfiles."old.csv".currency = "EUR"', "pipeline.toml")
    text, rows, _ = inspect_file(workbook(folder, "value_musd", [(2, "0"), ("lots", "0")], True), "deals", None)
    assert rows.value_musd.max() == 2000
    for words in ("Sheet: Deals", "and not '2021'", '"old.csv", which matches no file', "such as row 3: 'lots'"):
        assert words in text


def test_inspect_gives_no_counts_for_a_file_that_it_cannot_read(tmp_path):
    text, _, fault = inspect_file(saved(tmp_path, dated("01/02/2020")), "deals", None)
    assert fault and "Rows:" not in text
    assert "is text under that name" in inspect_file(saved(tmp_path, dated("2020-01-02"), "a.xls"), "deals", None)[2]
