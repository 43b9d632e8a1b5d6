"""A file as people save it gives the clean file's rows, or a message that names the cause."""

import io
import zipfile

import pandas as pd
import pytest

from deal_pipeline.ingest import limits
from deal_pipeline.warehouse.files import data_files
from deal_pipeline_tests.ingest.reading import read, saved

HEADER = "deal_id,target_name,target_ticker,status,announced_on,resolved_on,value_musd,premium_pct\n"
BODY = (
    "007,Société Générale,000973,completed,2020-01-31,2020-03-02,1234.5,25\n"
    "008,Müller Crème,NA,failed,2020-02-01,2020-12-25,0.75,-3.5\n"
    "009,Gamma,TRUE,pending,2021-05-04,,,\n"
)
CLEAN = HEADER + BODY
FORMS = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "case and spaces": HEADER.upper().replace("_", " ") + BODY.replace("failed", " FAILED "),
    "title rows": "Deals, as exported\n\n" + CLEAN,
    "a label row": HEADER + "编号,标的,代码,状态,公告日,完成日,金额,溢价\n" + BODY,
    "blank rows and a footer": HEADER + ",,,,,,,\n" + BODY + "\nSource: a vendor\n",
    "dressed numbers": CLEAN.replace("1234.5,25", '"1,234.50",25%').replace("-3.5", "(3.5%)"),
    "full-width digits": CLEAN.replace("1234.5", "\uff11\uff12\uff13\uff14.\uff15").replace(
        "2021", "\uff12\uff10\uff12\uff11"
    ),
    "a real minus sign and a small ticker": CLEAN.replace("-3.5", "\u22123.5").replace("TRUE", "true"),
    "day first": CLEAN.replace("2020-01-31", "31/01/2020").replace("2020-03-02", "02/03/2020"),
    "month first": CLEAN.replace("2020-01-31", "01/31/2020").replace("2020-03-02", "03/02/2020"),
    "names and serials": CLEAN.replace("2020-01-31", "31-Jan-2020").replace("2020-03-02", "43892"),
    "gap tokens": CLEAN.replace(",,,\n", ",n.a.,#N/A N/A,-\n"),
}


@pytest.fixture
def clean(tmp_path):
    return read(saved(tmp_path, CLEAN, "clean.csv"))[0].kept


def test_identifiers_stay_text(clean):
    assert clean.deal_id.tolist() == ["007", "008", "009"]
    assert clean.target_ticker.tolist() == ["000973", "NA", "TRUE"]
    assert clean.value_musd[0] == 1234.5


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_variations(form, clean, tmp_path):
    merged, summary = read(saved(tmp_path, FORMS[form]))
    assert summary.fault is None
    pd.testing.assert_frame_equal(merged.kept, clean)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding, clean, tmp_path):
    pd.testing.assert_frame_equal(read(saved(tmp_path, CLEAN, encoding=encoding))[0].kept, clean)


@pytest.mark.parametrize("name", ["Duë Féné-Façnödö", "\u2212", "É"])
def test_utf_8_is_never_taken_for_another_encoding(name, tmp_path):
    assert (
        read(saved(tmp_path, f"target_name,status,announced_on\nA{name},pending,2020-01-31\n"))[0].kept.target_name[0]
        == f"A{name}"
    )


def test_csmar_in_a_chinese_encoding(tmp_path):
    text = (
        "EventID,Symbol,FirstDeclareDate,FinishDeclareDate,IsSucceed,Buyer,Underlying,ExpenseValue\n"
        "事件ID,证券代码,首次公告日期,完成公告日期,交易是否成功,买方,标的方,买方支出价值\n"
        "1,973,2015-06-01,2015-09-01,1,佛山塑料集团,东方新材料有限公司,62000000\n"
    )
    deal = read(saved(tmp_path, text, encoding="gbk"))[0].kept.iloc[0]
    assert (deal.bidder_ticker, deal.target_name, deal.status) == ("000973", "东方新材料有限公司", "completed")
    assert deal.value_musd == pytest.approx(10, rel=0.01)


def test_a_later_sheet_and_parquet(clean, tmp_path):
    rows = pd.read_csv(
        io.StringIO(CLEAN),
        dtype={"deal_id": str, "target_ticker": str},
        keep_default_na=False,
        na_values=[""],
        parse_dates=["announced_on", "resolved_on"],
    )
    with pd.ExcelWriter(tmp_path / "deals.xlsx") as book:
        pd.DataFrame({"Search": ["all deals"]}).to_excel(book, sheet_name="Summary")
        rows.to_excel(book, sheet_name="Results", startrow=2, index=False)
    rows.to_parquet(tmp_path / "deals.parquet")
    for name in ("deals.xlsx", "deals.parquet"):
        pd.testing.assert_frame_equal(read(tmp_path / name)[0].kept, clean)


def test_ambiguous_dates_ask_for_the_setting(tmp_path):
    path = saved(tmp_path, "target_name,status,announced_on\nA,pending,01/02/2020\nB,pending,03/04/2020\n")
    assert "date_order" in read(path)[1].fault
    assert set(read(path, date_order="day-first")[0].kept.announced_on.dt.month) == {2, 4}


def test_an_unknown_status_is_reported_and_never_guessed(tmp_path):
    path = saved(tmp_path, CLEAN.replace("failed", "Lapsed"))
    assert read(path)[0].rejected.to_dict("records") == [
        {"file": "deals.csv", "row_number": 3, "reason": "unknown status word: 'Lapsed'"}
    ]
    assert read(path, statuses={"lapsed": "failed"})[0].kept.status[1] == "failed"


def test_an_industry_code_that_was_taken_for_a_number(tmp_path):
    rows = "".join(f'A{code},pending,2020-01-31,"{code}"\n' for code in ("6022", "6,022", "6022.0"))
    assert set(read(saved(tmp_path, "target_name,status,announced_on,target_sic\n" + rows))[0].kept.target_sic) == {
        "6022"
    }


def test_a_bad_optional_cell_is_missing_and_counted(tmp_path):
    merged, summary = read(saved(tmp_path, CLEAN.replace("1234.5", "lots")))
    assert (len(merged.kept), summary.bad_cells) == (3, {"value_musd": 1})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("status", "stage"), "no column gives status"),
        (HEADER + "1,A,,pending,soon,,,\n" * 20 + BODY, "20 of 23 rows are bad"),
        ("", "empty"),
        (CLEAN + "\0" * 8, "not fully copied"),
    ],
)
def test_an_unusable_file_names_the_cause(text, cause, tmp_path):
    fault = read(saved(tmp_path, text))[1].fault
    assert fault.startswith("deals.csv") and cause in fault


def test_lock_files_hidden_files_and_unfinished_downloads_are_ignored(tmp_path):
    for name in ("~$deals.xlsx", ".DS_Store", "deals.csv.crdownload", "deals.csv"):
        (tmp_path / name).touch()
    assert data_files(tmp_path) == [tmp_path / "deals.csv"]


def test_input_past_a_limit_is_refused(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate((limits.MAX_FILE_MB + 1) * 10**6)
    saved(tmp_path, ",".join(f"c{number}" for number in range(limits.MAX_COLUMNS + 1)), "wide.csv")
    saved(tmp_path, "a" + "\n" * (limits.MAX_ROWS + 1), "long.csv")
    with (
        zipfile.ZipFile(tmp_path / "packed.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
        book.open("sheet.xml", "w") as sheet,
    ):
        for _ in range(limits.MAX_UNPACKED_WORKBOOK_MB + 1):
            sheet.write(bytes(10**6))
    for name, unit in {
        "huge.csv": "MB",
        "wide.csv": "columns",
        "long.csv": "rows",
        "packed.xlsx": "MB when unpacked",
    }.items():
        assert f"{unit}, and the limit is" in read(tmp_path / name)[1].fault


def test_a_stray_cell_in_a_workbook_s_far_corner_is_refused(tmp_path):
    with pd.ExcelWriter(tmp_path / "deals.xlsx", engine="xlsxwriter") as book:
        pd.read_csv(io.StringIO(CLEAN)).to_excel(book, index=False)
        book.sheets["Sheet1"].write(1_000_000, 16_000, "oops")
    assert "the limit is" in read(tmp_path / "deals.xlsx")[1].fault


@pytest.mark.parametrize(("style", "stored"), [("0%", [0.25, 1.2]), ("0.0%", [0.25, 1.2]), ('0"%"', [25, 120])])
def test_a_workbook_s_per_cent_cells_are_read_as_shown(style, stored, tmp_path):
    rows = pd.DataFrame(
        {"target_name": ["A", "B"], "status": "pending", "announced_on": "2020-01-31", "premium_pct": stored}
    )
    with pd.ExcelWriter(tmp_path / "deals.xlsx", engine="xlsxwriter") as book:
        rows.to_excel(book, index=False, startcol=2, startrow=1)
        book.sheets["Sheet1"].set_column("F:F", None, book.book.add_format({"num_format": style}))
    assert sorted(read(tmp_path / "deals.xlsx")[0].kept.premium_pct) == [25, 120]
