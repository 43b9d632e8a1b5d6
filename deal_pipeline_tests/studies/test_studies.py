"""Who each study asks about, with what label, and from which facts."""

import pandas as pd
import pytest

from deal_pipeline.settings import parse_settings
from deal_pipeline.studies import STUDIES
from deal_pipeline_tests.features.markets import closes, company, deal, market_of


def asked(name, market, **options):
    study = STUDIES[name]
    settings = parse_settings({"studies": {name: options}}, "test").of_study(name)
    found = study.candidates(study.kind.rows(market), market, settings)
    return found.rows.assign(left_out=found.reasons.fillna(""), outcome=found.rows.outcome.fillna(-1)).set_index("id")


def test_activism():
    campaigns = [
        {"ticker": "HIT", "started_on": "2021-12-31"},
        {"ticker": "LATE", "started_on": "2022-01-01"},
        {"ticker": "BUSY", "started_on": "2020-06-01", "ended_on": "2021-02-01"},
        {"ticker": "PAST", "started_on": "2020-01-05", "ended_on": "2020-06-01", "stake_ended_on": "2021-06-01"},
    ]
    companies = [*(company(ticker, 2020) for ticker in ("HIT", "LATE", "BUSY", "PAST")), company("NEW", 2022)]
    rows = asked("activism", market_of(companies=companies, campaigns=campaigns))
    assert rows.outcome[["HIT", "LATE", "PAST", "NEW"]].tolist() == [1, 0, 0, -1]
    assert list(rows.index[rows.left_out != ""]) == ["BUSY"]
    assert rows.loc[["HIT", "PAST"], ["campaigns_2y", "activists_holding"]].to_numpy().tolist() == [[0, 0], [1, 1]]


def test_a_year_that_the_campaigns_do_not_cover_has_no_label():
    market = market_of(
        "2021-11-30", companies=[company("A", 2020)], campaigns=[{"ticker": "A", "started_on": "2021-03-01"}]
    )
    assert asked("activism", market).outcome["A"] == -1


def test_takeover():
    deals = [
        deal(1, "HIT Inc", "2021-03-01", "failed", "2021-04-01"),
        deal(2, "BUSY Inc", "2020-11-01", "completed", "2021-02-01"),
        deal(3, "STAKE Inc", "2021-03-01", form="stake"),
    ]
    rows = asked(
        "takeover", market_of(companies=[company(ticker, 2020) for ticker in ("HIT", "BUSY", "STAKE")], deals=deals)
    )
    assert rows.outcome[["HIT", "STAKE"]].tolist() == [1, 0] and rows.left_out["BUSY"] == "a bid is already pending"


DEALS = [
    deal(1, "Alpha", "2020-01-10", "failed", "2020-03-01", bidder_name="Buyer", value_musd=900),
    deal(2, "Alpha (OLD)", "2020-02-01", "completed", "2020-02-20", bidder_name="Rival", value_musd=1000),
    deal(3, "Beta", "2020-05-05", "completed", "2020-05-05"),
    deal(4, "Gamma", "2020-06-01", bidder_name="Buyer", stake_after_pct=30),
    deal(5, "Delta", "2020-06-01", "unknown", bidder_name="Rival", form="assets"),
]


def test_completion_labels_and_leaves_out():
    rows = asked("completion", market_of(deals=DEALS))
    assert rows.outcome[["1", "2", "4", "5"]].tolist() == [1, 0, -1, -1]
    assert list(rows.index[rows.left_out != ""]) == ["3"]


def test_a_deal_sees_earlier_bids_as_they_stood_and_no_later_one():
    rows = asked("completion", market_of(deals=DEALS))
    assert rows.loc[["1", "2"], ["open_bids", "failed_bids_5y"]].to_numpy().tolist() == [[0, 0], [1, 0]]
    assert rows.bids_made_failed[["1", "4"]].tolist() == [0, 1]
    assert rows.log_largest_deal[["4", "5"]].tolist() == [0, 3]


def test_a_decision_lag_leaves_out_deals_that_had_ended():
    rows = asked("completion", market_of(deals=DEALS), decision_lag_days=31)
    assert rows.left_out["2"] == "ended within the decision lag" and rows.as_of["1"] == pd.Timestamp("2020-02-10")


@pytest.mark.parametrize(("option", "gone"), [("control_only", "45"), ("equity_only", "5"), ("resolved_only", "45")])
def test_the_partial_sigmoid_paper_s_filters(option, gone):
    rows = asked("completion", market_of(deals=DEALS), **{option: True})
    assert set(rows.index[rows.left_out != ""]) == {"3", *gone}


def test_a_deal_takes_snapshots_and_prices_from_before_its_announcement():
    market = market_of(
        deals=[deal(1, "T Inc", "2020-12-31", target_ticker="T", bidder_name="B Inc", offer_price_usd=13)],
        companies=[
            company(ticker, year, insider_pct=year - 2000, total_assets_musd=year)
            for ticker in "TB"
            for year in (2018, 2019, 2020)
        ],
        prices=closes("T", {"2020-12-30": 10, "2020-12-31": 12.9}),
    )
    row = asked("completion", market).loc["1"]
    assert row[
        ["target_insider_pct", "bidder_assets_musd", "bidder_last_year_assets_musd", "premium_pct"]
    ].tolist() == pytest.approx([19, 2019, 2018, 30])


PRICES = closes("T", {"2020-11-30": 8, "2020-12-30": 10})
BOUGHT_BEFORE = deal(0, "T Inc", "2005-01-01", "completed", "2005-03-01")


@pytest.mark.parametrize(
    ("earlier", "offer", "later_prices", "has_prices"),
    [
        ([], None, [], True),
        ([BOUGHT_BEFORE], None, [], False),
        ([BOUGHT_BEFORE], 13, [], True),
        ([], 1, [], False),
        ([], 13, [closes("T", {"2022-01-03": 5})[0] | {"name": "Zeta Mining"}], True),
        ([], 13, [closes("T", {"2020-12-29": 5})[0] | {"name": "Zeta Mining"}], False),
    ],
    ids=["listed", "long gone", "listed again", "an absurd offer", "another firm's later", "another firm's by then"],
)
def test_a_target_takes_its_ticker_s_prices_unless_they_were_another_firm_s(earlier, offer, later_prices, has_prices):
    deals = [*earlier, deal(1, "T Inc", "2020-12-31", target_ticker="T", offer_price_usd=offer)]
    run_up = asked("completion", market_of(deals=deals, prices=PRICES + later_prices)).run_up_pct.fillna(0)["1"]
    assert run_up == (25 if has_prices else 0)


def test_a_year_that_lacks_its_dead_rumours_has_no_labels():
    survivors = [
        deal(f"{year}-{n}", f"T{n}", f"{year}-06-01", rumoured_on=f"{year}-03-01")
        for year in (2018, 2019)
        for n in range(10)
    ]
    same_day = [deal(f"s{n}", f"S{n}", "2019-06-01", rumoured_on="2019-06-01") for n in range(30)]
    dead = deal("dead", "D", None, "rumoured", rumoured_on="2019-03-01")
    rows = asked("rumour", market_of(deals=[*survivors, *same_day, dead]))
    assert rows.outcome[["2018-0", "2019-0", "dead"]].tolist() == [-1, 1, 0] and rows.left_out["dead"] == ""


def test_a_rumour_uses_nothing_from_its_announcement():
    rumour = {"deal_id": "1", "target_name": "Alpha", "status": "rumoured", "rumoured_on": "2020-03-01"}
    announced = rumour | deal(1, "Alpha", "2020-09-01", "completed", "2020-12-01", bidder_name="Buyer", value_musd=5)
    before, after = (asked("rumour", market_of(deals=[each])).loc["1"] for each in (rumour, announced))
    assert (before.outcome, after.outcome) == (0, 1)
    pd.testing.assert_series_equal(before.drop(["outcome", "happened_on"]), after.drop(["outcome", "happened_on"]))
    assert asked("rumour", market_of("2021-01-31", deals=[announced])).outcome["1"] == -1
