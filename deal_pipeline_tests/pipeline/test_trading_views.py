"""The deal sheet, the trades and the accuracy on broken deals, from files to views and pages."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from deal_pipeline import api
from deal_pipeline.errors import PipelineError
from deal_pipeline.warehouse.files import listing
from deal_pipeline.what_if import what_if
from deal_pipeline_tests.homes import build, home_of, made_up_deals, report, settle, stored_forecasts

TERMS = {"status": "pending", "announced_on": pd.Timestamp("2022-06-01"), "offer_price_usd": 60, "currency": "USD"}
CASES = [
    {"deal_id": "CLUB", "target_name": "Club", "target_ticker": "C", "bidder_name": "Alpha Partners"},
    {"deal_id": "CLUB2", "target_name": "Club", "target_ticker": "C", "bidder_name": "Beta Partners"},
    {"deal_id": "SPLIT", "target_name": "Split", "target_ticker": "S"},
    # The ECB's last rate for the rouble is of 1 March 2022.
    {"deal_id": "ROUBLE", "target_name": "Rouble", "target_ticker": "R", "offer_price_usd": 6000, "currency": "RUB"},
]
CLOSES = {"C": [45, 58, 58], "S": [45, 58, 29], "R": [45, 58, 58]}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    history = made_up_deals()
    outbid = history[history.status == "failed"][::2]
    rivals = outbid.assign(deal_id=outbid.deal_id + "R", bidder_name="Rival", status="completed", currency="USD")
    rivals = rivals.assign(announced_on=rivals.resolved_on, resolved_on=rivals.resolved_on + pd.Timedelta(days=60))
    days = ["2022-05-31", "2022-06-02", "2022-06-29"]
    home = home_of(
        tmp_path_factory.mktemp("trading"),
        deals=pd.concat([history.assign(currency="USD"), rivals, pd.DataFrame([TERMS | each for each in CASES])]),
        prices=pd.concat(
            pd.DataFrame({"ticker": ticker, "date": days, "close_usd": closes}) for ticker, closes in CLOSES.items()
        ),
    )
    report(home)
    return home


def sheet_of(home):
    return api.sql(home, "FROM deal_sheet").set_index("deal_id")


def test_a_deal_listed_twice_is_one_line_and_one_trade(home):
    club = sheet_of(home).query("target_ticker == 'C'")
    assert club.bidder_name.tolist() == ["Alpha Partners; Beta Partners"]
    assert (club.spread_pct["CLUB"], club.priced_on["CLUB"]) == (pytest.approx(100 / 29), pd.Timestamp("2022-06-29"))
    trades = api.sql(home, "SELECT deal_id, return_pct FROM trades ORDER BY 1")
    assert trades.to_numpy().tolist() == [["CLUB", 0], ["ROUBLE", 0], ["SPLIT", -50]]


def test_today_s_odds_are_the_same_in_each_view_and_their_steps_add_up(home):
    sheet = sheet_of(home)
    today = api.sql(home, "FROM deal_odds WHERE is_today").set_index("deal_id").loc[sheet.index]
    steps = api.sql(home, "FROM deal_steps").groupby("deal_id")[["failure_change", "break_change"]].sum()
    for figures in (today[["failure_probability", "break_probability"]], steps.loc[sheet.index]):
        np.testing.assert_allclose(figures, sheet[["failure_probability", "break_probability"]])
    assert sheet.break_probability.between(0, sheet.failure_probability, inclusive="neither").all()


def test_a_deal_has_odds_from_its_first_forecast_for_as_long_as_it_was_open(home):
    rows = api.sql(home, "FROM deal_odds JOIN deals USING (deal_id) WHERE NOT is_today")
    assert not (rows.as_of >= rows.resolved_on).any() and ((rows.as_of - rows.announced_on).dt.days == rows.day).all()
    first = api.sql(home, "FROM forecasts LEFT JOIN (FROM deal_odds WHERE day = 0) ON id = deal_id")
    np.testing.assert_allclose(first.failure_probability, first.probability)


def test_a_possible_split_is_named_on_the_sheet_and_the_backtest_s_page(home):
    assert sheet_of(home).price_note["SPLIT"].startswith("possible split: the close moved -50% on 2022-06-29")
    assert "looks like a split" in (home / "reports/backtest.html").read_text(encoding="utf-8")


def test_accuracy_on_broken_deals_stands_beside_the_headline(home):
    rows = api.sql(home, "FROM forecasts JOIN deals ON id = deal_id WHERE outcome IS NOT NULL")
    assert {"completed", "outbid", "broke"} <= set(rows.ending)
    rows = rows[rows.ending != "outbid"]
    expected = roc_auc_score(rows.outcome, rows.probability)
    stored = api.sql(home, "SELECT broken_roc_auc FROM metrics WHERE year IS NULL AND recipe = 'forecast'")
    assert stored.broken_roc_auc[0] == pytest.approx(expected, abs=1e-5)
    assert f"outbid, it is {expected:.2f}" in (home / "reports/index.html").read_text(encoding="utf-8")
    assert "ROC AUC, broken deals" in (home / "reports/completion.html").read_text(encoding="utf-8")


def figures_in(answer, side):
    return [*answer.odds[side], *(getattr(figure, side) for figure in answer.figures)]


def figures_on(sheet):
    chances = [f"{name}_probability" for name in ("completion", "failure", "outbid", "break")]
    prices = ["offer_usd", "price_usd", "spread_pct", "expected_return_pct"]
    return [*map(pytest.approx, sheet.loc["CLUB", chances + prices]), sheet.expected_close_on["CLUB"]]


def test_today_s_odds_are_of_the_last_close_though_the_deals_end_earlier(home):
    club = sheet_of(home).loc["CLUB"]
    assert (club.as_of, club.days_pending) == (pd.Timestamp("2022-06-29"), 28)
    assert "prices" in set(api.sql(home, "FROM deal_steps WHERE deal_id = 'CLUB'").step)


def test_a_raised_offer_and_an_event_do_to_the_sheet_what_what_if_said_and_nothing_to_the_past(home, tmp_path):
    home = shutil.copytree(home, tmp_path / "home")
    files = listing(home)
    answer = what_if(home, "CLUB", ["offer_price_usd=64", "is_auction=yes"], ["clearance"])
    assert listing(home) == files and "no figure moves with is_auction" in answer.notes
    assert "Spread: 3.45% before, 10.34% after" in answer.lines()
    assert figures_in(answer, "before") == figures_on(sheet_of(home))
    assert (answer.odds.before - answer.odds.after).abs().min() > 1e-4
    with pytest.raises(PipelineError, match="no deal on the sheet has the id 'D1'"):
        what_if(home, "D1")

    def past():
        return stored_forecasts(home), api.sql(home, "FROM deal_odds WHERE NOT is_today")

    before = past()
    added = {
        "corrections": "table,id,column,value,known_on\ndeals,CLUB,offer_price_usd,64,2022-07-01\n",
        "events": "ticker,occurred_on,kind\nC,2022-06-29,clearance\n",
    }
    for folder, text in added.items():
        (home / "raw" / folder).mkdir(exist_ok=True)
        (home / "raw" / folder / "added.csv").write_text(text)
    build(settle(home), "completion/deal_sheet")
    assert figures_in(answer, "after") == figures_on(sheet_of(home))
    assert "revised on 2022-07-01, after the last close" in sheet_of(home).price_note["CLUB"]
    for then, now in zip(before, past(), strict=True):
        pd.testing.assert_frame_equal(then, now)


def test_supplying_rates_gives_the_spread_that_old_ones_withheld(home):
    before = sheet_of(home).loc["ROUBLE"]
    assert np.isnan(before.spread_pct) and "rates.csv" in before.price_note
    (home / "rates.csv").write_text("Date,USD,RUB\n2022-06-01,1.1,121\n2022-06-28,1.1,110\n")
    build(home, "completion/deal_sheet")
    assert sheet_of(home).spread_pct["ROUBLE"] == pytest.approx(100 / 29)
