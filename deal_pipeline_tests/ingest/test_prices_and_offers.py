"""Currencies, exchange rates, splits, forms and bidders, as files give them."""

import pandas as pd
import pytest

from deal_pipeline.errors import PipelineError
from deal_pipeline.ingest.rates import ExchangeRates
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.settings import load_settings
from deal_pipeline_tests.ingest.reading import read, saved

# Dollars a unit on 2024-03-04.
EUR = 1.0846
GBP = 1.0846 / 0.85583


def kept(folder, text, table="deals", **section):
    merged, summary = read(saved(folder, text), table=table, **section)
    assert not summary.fault
    return merged.kept


def test_a_london_ticker_keeps_its_full_stop(tmp_path):
    text = "year,ticker,name,roe_pct\n2023,QZ.,Quazar Aero plc,\n2023,QZ,Quill Zinc Inc,-35\n"
    assert kept(tmp_path, text, "companies").set_index("ticker").roe_pct.fillna(0).to_dict() == {"QZ": -35, "QZ.": 0}


def test_a_vendor_s_ticker_keeps_a_foreign_exchange(tmp_path):
    text = "Target Name,Deal Status,Announce Date,Target Ticker\nA,Completed,2020-01-02,QZ US\nB,Completed,2020-01-02,QZ/ LN\n"
    assert sorted(kept(tmp_path, text).target_ticker) == ["QZ", "QZ/ LN"]


@pytest.mark.parametrize("header", ["CCY", "Currency Code", "CRNCY", "curcdd"])
def test_a_currency_column_goes_by_many_names(header, tmp_path):
    rows = kept(tmp_path, f"Symbol,Date,Close,{header}\nP,2024-03-04,580,GBp\nV,2024-03-04,58,EUR\n", "prices")
    assert rows.close_usd.tolist() == pytest.approx([5.8 * GBP, 58 * EUR], rel=1e-4)


def test_one_symbol_in_two_currencies_is_two_securities(tmp_path):
    text = "ticker,date,close,currency\nQZ,2024-03-04,29,USD\nQZ,2024-03-04,1500,GBp\n"
    assert sorted(kept(tmp_path, text, "prices").currency) == ["GBX", "USD"]


@pytest.mark.parametrize(
    ("header", "ticker", "section", "close", "currency"),
    [
        ("close", "A", {}, 58, ""),
        ("close_usd", "A", {}, 58, "USD"),
        ("close", "A", {"currency": "EUR"}, 58 * EUR, "EUR"),
        ("close", "A.L", {}, 0, ""),
    ],
)
def test_a_close_has_a_currency_only_if_it_was_stated(header, ticker, section, close, currency, tmp_path):
    row = kept(tmp_path, f"ticker,date,{header}\n{ticker},2024-03-04,58\n", "prices", **section)
    assert (row.close_usd.fillna(0)[0], row.currency.fillna("")[0]) == (pytest.approx(close), currency)


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("split_factor", ["", "", 2, ""]),
        ("splitFactor", [1, 1, 2, 1]),
        ("CFACPR", [2, 2, 1, 1]),
        ("split_factor", [1, 1, 2, 2]),
        # The first step is a dividend.
        ("Adj Close", [28.7, 29, 29, 30]),
    ],
)
def test_a_split_comes_from_a_factor_or_an_adjusted_close(header, cells, tmp_path):
    lines = [f"A,2024-03-0{4 + day},{close},{cells[day]}\n" for day, close in enumerate([58, 58, 29, 30])]
    rows = kept(tmp_path, f"ticker,date,close,{header}\n" + "".join(reversed(lines)), "prices")
    assert rows.split_factor.fillna(1).tolist() == pytest.approx([1, 1, 2, 1])


def test_two_downloads_with_their_own_adjustments_make_no_split(tmp_path):
    old = saved(tmp_path, "ticker,date,close,adj_close\nA,2024-03-04,58,58\n", "a.csv")
    new = saved(tmp_path, "ticker,date,close,adj_close\nA,2024-03-05,58,29\n", "b.csv")
    assert read(old, new, table="prices")[0].kept.split_factor.isna().all()


def rate(code, day, supplied=None):
    return ExchangeRates(supplied).dollars_per_unit(pd.Series([code]), pd.Series([pd.Timestamp(day)]))[0]


@pytest.mark.parametrize("ended_on", ["2016-06-01", "2016-10-14"])
def test_an_offer_takes_the_rate_of_its_announcement_whenever_it_ended(ended_on, tmp_path):
    euros = 10 * rate("GBP", ended_on) / rate("EUR", ended_on)
    text = (
        "Deal Number,Target name,Target country code,Deal status,Announced date,Completed date,Offer price EUR\n"
        f"1,Alder plc,GB,Completed,2016-05-03,{ended_on},{euros}\n"
    )
    deal = kept(tmp_path, text).iloc[0]
    assert (deal.offer_price_usd, deal.offer_currency) == (pytest.approx(10 * rate("GBP", "2016-05-03")), "GBP")


def test_a_home_s_own_rates_come_before_the_shipped_ones(tmp_path):
    prices = saved(tmp_path, "ticker,date,close,currency\nA,2024-03-04,8,GBP\n")
    saved(tmp_path, "Date,USD,JPY,GBP,\n2024-03-04,1.2,N/A,0.8,\n", "rates.csv")
    assert read_file(prices, "a.csv", "prices", load_settings(tmp_path))[0].close_usd[0] == pytest.approx(12)


def test_an_old_rate_is_named_with_the_way_to_newer_ones(tmp_path):
    # The ECB's last rate for the rouble is of 1 March 2022.
    summary = read(saved(tmp_path, "ticker,date,close,currency\nA,2022-03-09,8,RUB\n"), table="prices")[1]
    assert "over a week old" in summary.notes[0] and "rates.csv" in summary.notes[0]


@pytest.mark.parametrize(
    "text", ["", "Day,USD\n2024-03-04,1", "Date,GBP\n2024-03-04,1", "Date,USD\n04/03/2024,1", "Date,USD\n2024-03-04,0"]
)
def test_a_faulty_file_of_rates_is_refused(text):
    with pytest.raises(PipelineError, match=r"rates\.csv"):
        rate("GBP", "2024-03-04", text.encode())


SDC = "Deal Number,Target Name,Acquiror Name,Status,Date Announced,Form,Price Per Share"


@pytest.mark.parametrize(
    ("word", "form"),
    [
        ("Acq. Part. Int.", "stake"),
        ("Acquisition Of Partial Interest", "stake"),
        ("Acq. Cert. Asts.", "assets"),
        ("Acq. of Assets", "assets"),
        ("Acq. Rem. Int.", "remaining stake"),
        ("Acq. Maj. Int.", "acquisition"),
        ("Recapitalization", "recapitalisation"),
        ("Exchange Offer", "recapitalisation"),
    ],
)
def test_sdc_s_forms(word, form, tmp_path):
    assert kept(tmp_path, f"{SDC}\n1,A,B,Completed,2020-01-02,{word},10\n").form[0] == form


@pytest.mark.parametrize(
    ("header", "word", "form"),
    [
        ("Target Name,Deal Status,Announce Date,Deal Type", "JV", "joint venture"),
        ("Target Name,Deal Status,Announce Date,Deal Type", "SPIN", "spin-off"),
        ("Target,Transaction Status,Announcement Date,Deal Type", "Majority Stake", "acquisition"),
        ("Target name,Deal status,Announced date,Deal type", "Acquisition unknown minority stake %", "stake"),
    ],
)
def test_other_vendors_forms(header, word, form, tmp_path):
    assert kept(tmp_path, f"{header}\nA,Pending,2020-01-02,{word}\n").form[0] == form


def test_a_vendor_s_price_is_final_unless_its_file_has_the_first_or_the_user_says_so(tmp_path):
    row = "1,A,B,Completed,2020-01-02,Merger,12"
    assert kept(tmp_path, f"{SDC}\n{row}\n").has_final_terms[0] == 1
    assert kept(tmp_path, f"{SDC}\n{row}\n", terms="first").has_final_terms[0] == 0
    deal = kept(tmp_path, f"{SDC},Initial Offer Price\n{row},10\n").iloc[0]
    assert (deal.has_final_terms, deal.first_offer_price_usd) == (0, 10)


def test_a_placeholder_is_no_bidder(tmp_path):
    names = [
        "Potential Buyer",
        "Seeking Buyer",
        "Multiple acquirers",
        "Private Investor Group",
        "N/A",
        "Best Buyer Inc",
    ]
    lines = [f"{number},T{number},{name},pending,2020-02-03\n" for number, name in enumerate(names)]
    rows = kept(tmp_path, "deal_id,target_name,bidder_name,status,announced_on\n" + "".join(lines))
    assert rows.bidder_name.dropna().tolist() == ["Best Buyer Inc"]
    assert rows.form.dropna().to_dict() == {0: "sale process", 1: "sale process"}


@pytest.mark.parametrize("written", ["USD.", "\uff35\uff33\uff24"])
def test_a_currency_may_have_a_full_stop_or_wide_letters(written, tmp_path):
    path = saved(tmp_path, f"ticker,traded_on,close_usd,currency\nQXA,2021-03-01,10.25,{written}\n")
    assert read(path, table="prices")[0].kept.close_usd.tolist() == [10.25]
