"""Files as WRDS, Compustat, CRSP, Yahoo and Stooq save them, with made-up rows."""

import gzip
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

from deal_pipeline.features.split_events import with_split_events
from deal_pipeline.ingest import limits
from deal_pipeline.ingest.dates import DateCells
from deal_pipeline.ingest.layout_docs import layouts_page
from deal_pipeline.schema import COMPANIES
from deal_pipeline.schema.dating import as_it_stood
from deal_pipeline_tests.homes import typed
from deal_pipeline_tests.ingest.reading import read, saved

SDC_CODES = "dateann,master_deal_no,tmanames,master_cusip,attitude,form,pct_cash,pct_stk,status,rankval,pr1day"
SDC_LABELS = (
    "Date Announced (dateann),Unique DEAL ID (master_deal_no),Target Name (tmanames),Target CUSIP (master_cusip),"
    "Deal Attitude (attitude),Form of transaction (form),Paid in cash (pct_cash),Paid in stock (pct_stk),"
    "Deal Status (status),Ranking Value (USD Mil) (rankval),Target Closing Stock Price 1 day Prior to Deal Announcement Day"
)
SDC_ROWS = """
14MAR2019,1,Alder Works,1234,Friendly,Merger,100,,Completed,410.5,16.2
22APR2019,2,Cedar Labs,00000A,Unsolic.,Acq. Part. Int.,60,40,Withdrawn,1250,35.1
27AUG2019,3,Gorse Devices,,Not Appl.,Acq. Cert. Asts.,,,Intended,80,
"""


@pytest.mark.parametrize("header", [SDC_CODES, SDC_LABELS])
def test_sdc_from_wrds(header, tmp_path):
    merged, summary = read(saved(tmp_path, header + SDC_ROWS))
    deals = merged.kept.fillna({"is_hostile": -1, "has_stock": -1})
    assert deals[["status", "kind", "is_hostile", "has_stock", "value_musd"]].to_numpy().tolist() == [
        ["completed", "takeover", 0, 0, 410.5],
        ["failed", "stake", 1, 1, 1250],
        ["pending", "assets", -1, -1, 80],
    ]
    assert (deals.target_id[0], deals.announced_on[0]) == ("CUSIP 001234", pd.Timestamp("2019-03-14"))
    assert [use for _, use, _ in summary.columns] == ["used"] * 10 + ["withheld"]
    assert any("final attitude" in note for note in summary.notes)


COMPUSTAT = """gvkey,datadate,fyear,indfmt,tic,conm,curcd,at,ceq,sale,ni,csho,prcc_f,emp,sich
9000,20200630,2020,FS,QXA,FIRM A,USD,1,1,1,1,1,1,1,3571
9000,20200630,2020,INDL,QXA,FIRM A,USD,900,400,500,40,50,20,2,3571
9000,20211130,2021,INDL,QXA,FIRM A,USD,900,-10,800,40,50,20,4,3571
9000,20210630,2021,INDL,QXA,FIRM A,USD,900,400,600,40,50,20,3,3571
9001,20201231,2020,INDL,,FIRM B,CAD,1000,400,0,40,50,20,2,100
"""


@pytest.fixture
def compustat(tmp_path):
    return read(saved(tmp_path, COMPUSTAT), table="companies")[0].kept.set_index(["ticker", "period_ended_on"])


def test_compustat_s_ratios_come_from_its_industrial_rows(compustat):
    firm = compustat.loc["QXA", "2020-06-30"]
    assert firm[["market_cap_musd", "roe_pct", "price_to_book", "tobins_q"]].tolist() == [1000, 10, 2.5, 1500 / 900]
    assert firm[["company_id", "sector", "industry"]].tolist() == ["GVKEY 009000", "Manufacturing", "SIC 35"]
    assert pd.isna(compustat.roe_pct["QXA", "2021-11-30"])


def test_growth_is_over_the_period_of_a_year_before_and_never_a_later_one(compustat):
    growth = compustat.loc["QXA", ["sales_growth_pct", "employee_growth_pct"]].fillna(0).round()
    assert growth.to_numpy().tolist() == [[0, 0], [20, 50], [0, 0]]


def test_accounts_are_converted_at_their_period_s_end_and_filed_under_their_publication(compustat):
    firm = compustat.loc["GVKEY009001", "2020-12-31"]
    # The European Central Bank's rates that day were 1.2271 US and 1.5633 Canadian dollars.
    assert firm.total_assets_musd == pytest.approx(1000 * 1.2271 / 1.5633)
    assert (firm.year, firm.published_on) == (2021, pd.Timestamp("2021-04-30"))


def test_a_snapshot_shows_from_its_publication(tmp_path):
    text = "ticker,year,period_ended_on,published_on,eps\nA,,2020-03-31,2020-05-10,1\nA,,2020-06-30,,2\nA,2020,,,3\nA,,2020-06-30,2020-06-01,4\n"
    merged, _ = read(saved(tmp_path, text), table="companies")
    shown = {
        day: sorted(as_it_stood(merged.kept, COMPANIES, pd.Timestamp(day)).eps)
        for day in ("2020-05-09", "2020-05-10", "2020-10-28", "2020-12-31")
    }
    assert list(shown.values()) == [[], [1], [1, 2], [1, 2, 3]]
    assert merged.rejected.reason.tolist() == ["published_on is before period_ended_on"]
    lagged = read(saved(tmp_path, "ticker,year\nA,2020\n"), table="companies", publication_lag_days=60)[0].kept
    assert (lagged.year[0], lagged.published_on[0]) == (2021, pd.Timestamp("2021-03-01"))


def closes(tmp_path, text, name="prices.csv", **section):
    merged, summary = read(saved(tmp_path, text, name), table="prices", **section)
    assert not summary.fault
    return merged.kept


@pytest.mark.parametrize(
    "text",
    [
        "PERMNO,date,TICKER,PRC,VOL,CFACPR\n90001,20210301,QXA,-20,-99,2\n90001,20210302,QXA,21,5,2\n90001,20210303,QXA,0,0,1\n90001,20210304,QXA,11,5,1\n",
        "PERMNO,DlyCalDt,Ticker,DlyPrc,DlyVol,DlyFacPrc\n90001,2021-03-01,QXA,20,,1\n90001,2021-03-02,QXA,21,5,1\n90001,2021-03-03,QXA,,0,1\n90001,2021-03-04,QXA,11,5,2\n",
    ],
)
def test_crsp_s_midpoints_gaps_and_splits(text, tmp_path):
    kept = closes(tmp_path, text).fillna({"split_factor": 1, "volume_shares": 0})
    assert kept[["close_usd", "split_factor", "volume_shares"]].to_numpy().tolist() == [
        [20, 1, 0],
        [21, 1, 5],
        [11, 2, 5],
    ]
    assert set(kept.company_id) == {"PERMNO 90001"}


def test_two_classes_under_one_ticker_stay_two_securities(tmp_path):
    text = "PERMNO,date,TICKER,PRC,CFACPR\n1,20210301,QX,300,1\n2,20210301,QX,10,50\n1,20210302,QX,301,1\n2,20210302,QX,11,50\n"
    kept = closes(tmp_path, text)
    assert len(kept) == 4 and kept.split_factor.isna().all()


@pytest.mark.parametrize(
    "text",
    [
        "Price,Close,Close,Volume,Volume\nTicker,QXA,QXB,QXA,QXB\nDate,,,,\n2021-03-01,20,,1,\n2021-03-02,21,31,1,2\n",
        "Ticker,QXA,QXA,QXB,QXB\nPrice,Open,Close,Open,Close\nDate,,,,\n2021-03-01,1,20,,\n2021-03-02,1,21,1,31\n",
        "Closes\nDate,QXA,QXB\n2021-03-01,20,#N/A N/A\n2021-03-02,21,31\n",
        "QXA,Date,Remark,QXB\n20,2021-03-01,a,\n21,2021-03-02,b,31\n",
        ",QXA,,QXB,\nDates,PX_LAST,Volume,PX_LAST,Volume\n2021-03-01,20,1,,\n2021-03-02,21,1,31,1\n",
        ",QXA,QXB\n2021-03-01,20,\n2021-03-02,21,31\n",
    ],
)
def test_a_column_a_ticker(text, tmp_path):
    assert closes(tmp_path, text)[["ticker", "close_usd"]].to_numpy().tolist() == [
        ["QXA", 20],
        ["QXA", 21],
        ["QXB", 31],
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Date,QXA,QXB\n2021-03-01,1,020,30\n", "more cells than the header"),
        ("Date,QXA,QXB\n2021-03-01,20,30\n2021-03-02,2", "cut short"),
        ("DATE,OPEN,PRICE\n2021-03-01,20,30\n", "no column gives"),
        ("Date,Close\n2021-03-01,20\n", "no column gives ticker"),
    ],
)
def test_prices_that_cannot_be_told_apart_are_refused(text, cause, tmp_path):
    assert cause in read(saved(tmp_path, text, "prices.csv"), table="prices")[1].fault


@pytest.mark.parametrize(("name", "ticker"), [("QXA.csv", "QXA"), ("QX-B (1).csv", "QX-B"), ("qxa_us_d.csv", "QXA.US")])
def test_a_file_s_name_gives_its_ticker(name, ticker, tmp_path):
    assert closes(tmp_path, "Date,Open,Close,Volume\n2021-03-01,1,20,5\n", name).ticker.tolist() == [ticker]


def test_yahoo_s_closes_are_put_back_as_traded(tmp_path):
    text = "Date,Close,Volume,Stock Splits\n2021-03-01 00:00:00-05:00,10,200,0\n2021-03-02 00:00:00-05:00,11,200,2\n"
    kept = closes(tmp_path, text, "QXA.csv").fillna({"split_factor": 1})
    assert kept[["close_usd", "volume_shares", "split_factor"]].to_numpy().tolist() == [[20, 100, 1], [11, 200, 2]]


def test_stooq_says_that_its_closes_are_adjusted(tmp_path):
    text = "<TICKER>,<PER>,<DATE>,<CLOSE>,<VOL>\nQXA.US,D,20210301,20,5\n"
    merged, summary = read(saved(tmp_path, text, "qxa.us.txt"), table="prices")
    assert (summary.layout, merged.kept.volume_shares[0]) == ("stooq", 5) and "not as traded" in summary.notes[0]
    assert "dividends" in summary.notes[1]
    split = typed("events", [{"ticker": "QXA", "occurred_on": "2021-03-01", "kind": "split", "value": 2}])
    assert with_split_events(merged.kept, split).split_factor.tolist() == [1]
    assert read(saved(tmp_path, "ticker,date,close,vol\nQXA,20210301,20,5\n"), table="prices")[1].notes == []


@pytest.mark.parametrize(
    "cell",
    ["20200615.0", "20,200,615", "15JUN2020", "15jun2020:09:30:00", "1592193600", "1592193600000", 1592193600 * 10**9],
)
def test_dates_of_sas_and_of_programs(cell):
    assert DateCells(pd.Series([cell])).values("day-first")[0] == pd.Timestamp("2020-06-15")


def test_an_epoch_time_s_day_is_in_the_file_s_time_zone(tmp_path):
    text = "ticker,date,close\nQXA,1614524400,20\n"
    assert closes(tmp_path, text, time_zone="Asia/Tokyo").traded_on[0] == pd.Timestamp("2021-03-01")
    assert DateCells(pd.Series(["202103010930"])).values("day-first").isna().all()


DEAL = "target_name,status,announced_on\nAlder,pending,2020-01-01\n"
ODS = """<office:document-content xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0" xmlns:table="urn:oasis:names:tc:opendocument:xmlns:table:1.0" xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><office:body><office:spreadsheet><table:table table:name="Deals">{}</table:table></office:spreadsheet></office:body></office:document-content>"""


def write_zip(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def write_ods(path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, line.split(',')))}</table:table-row>" for line in DEAL.split()
    )
    write_zip(
        path,
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<a/>",
            "content.xml": ODS.format(rows),
        },
    )


def write_xlsx(path, serial, **options):
    with xlsxwriter.Workbook(path, options) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["target_name", "status", "announced_on"])
        sheet.write_row(1, 0, ["Alder", "pending", serial])


def write_stata(path, day):
    deal = pd.DataFrame({"target_name": ["Alder"], "status": pd.Categorical(["pending"]), "announced_on": [day]})
    deal.to_stata(path, write_index=False)


# No library that we install writes SAS files.
SAS_DEAL = Path(__file__).with_name("deal.sas7bdat.gz")
WRITERS = {
    "deals.csv.gz": lambda path: path.write_bytes(gzip.compress(DEAL.encode())),
    "deals.zip": lambda path: write_zip(path, {"../x/deals.csv": DEAL, "__MACOSX/._deals.csv": "x"}),
    "deals.ods": write_ods,
    "deals.sas7bdat": lambda path: path.write_bytes(gzip.decompress(SAS_DEAL.read_bytes())),
    "misnamed.xls": lambda path: write_xlsx(path, 43831),
    "mac.xlsx": lambda path: write_xlsx(path, 42369, date_1904=True),
    "deals.dta": lambda path: write_stata(path, pd.Timestamp("2020-01-01")),
    "unformatted.dta": lambda path: write_stata(path, 21915),
}


@pytest.mark.parametrize("name", WRITERS)
def test_kinds_of_file(name, tmp_path):
    WRITERS[name](tmp_path / name)
    deal = read(tmp_path / name)[0].kept.iloc[0]
    assert (deal.target_name, deal.status, deal.announced_on) == ("Alder", "pending", pd.Timestamp("2020-01-01"))


@pytest.mark.parametrize("name", ["deals.csv.gz", "deals.zip", "deals.ods", "deals.dta"])
def test_each_kind_is_under_the_limits_and_refused_when_cut(name, tmp_path, monkeypatch):
    path = tmp_path / name
    WRITERS[name](path)
    with monkeypatch.context() as patched:
        patched.setattr(limits, "MAX_COLUMNS", 2)
        assert "the limit is 2" in read(path)[1].fault
    path.write_bytes(path.read_bytes()[:-30])
    assert "cut short" in read(path)[1].fault


def test_an_archive_holds_one_file_of_a_bounded_size(tmp_path, monkeypatch):
    write_zip(tmp_path / "two.zip", {"a.csv": DEAL, "b.csv": DEAL})
    assert "Unzip it" in read(tmp_path / "two.zip")[1].fault
    monkeypatch.setattr(limits, "MAX_FILE_MB", 1)
    (tmp_path / "vast.csv.gz").write_bytes(gzip.compress(b"a" * 10**7))
    assert "2 MB or more unpacked" in read(tmp_path / "vast.csv.gz")[1].fault


@pytest.mark.parametrize(
    ("name", "encoding"), [("Северный завод", "cp1251"), ("みどり電機株式会社", "cp932"), ("Nestlé", "cp1252")]
)
def test_a_guessed_encoding_is_named(name, encoding, tmp_path):
    path = saved(tmp_path, DEAL.replace("Alder", name), encoding=encoding)
    merged, summary = read(path)
    assert merged.kept.target_name[0] == name and encoding in summary.notes[0]
    assert not read(path, encoding=encoding)[1].notes


def test_the_list_of_headers_is_current():
    assert (Path(__file__).parents[2] / "docs" / "layouts.md").read_text(encoding="utf-8") == layouts_page()
