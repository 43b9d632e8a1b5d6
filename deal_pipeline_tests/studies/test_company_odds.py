"""A company's odds on any day rest on what was public by that day, and on all of it."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from deal_pipeline import api, loading
from deal_pipeline.errors import PipelineError
from deal_pipeline.features.companies import latest_snapshot
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.departures import departures
from deal_pipeline.features.percentiles import ranked_among
from deal_pipeline.features.price_index import price_index
from deal_pipeline.features.ratios import company_ratios
from deal_pipeline.last_run import stored_forecaster
from deal_pipeline.schema import TABLES
from deal_pipeline.schema.dating import as_it_stood
from deal_pipeline.scoring import score_file
from deal_pipeline.settings import Settings, load_settings
from deal_pipeline.training import company_odds as odds
from deal_pipeline.training.plan import study_plan
from deal_pipeline.warehouse.files import listing
from deal_pipeline.warehouse.store import Store
from deal_pipeline.what_if import what_if
from deal_pipeline.what_if.answer import read_changes
from deal_pipeline_tests.features.markets import closes, company, deal, market_of
from deal_pipeline_tests.homes import command, typed

JUNE = pd.Timestamp("2021-06-30")
ACTIVISM = study_plan(Settings(), "activism")
TAKEOVER = study_plan(Settings(), "takeover")


def steady(ticker, first, last, start="2020-12-31", end=JUNE):
    """Closes that move from one price to another at an even pace."""
    days = pd.bdate_range(start, end)
    return closes(ticker, dict(zip(days, np.geomspace(first, last, len(days)), strict=True)))


def on_day(market, day=JUNE):
    section = CrossSection(market, 2020, day)
    return section.snapshots(section.companies).set_index("ticker")


def as_exported(market, prices, day):
    """The market that files of that day would have given."""
    tables = {name: as_it_stood(getattr(market, name), TABLES[name], day) for name in loading.MARKET_TABLES}
    tables["prices"] = price_index(as_it_stood(prices, TABLES["prices"], day), tables["events"])
    companies = market.companies
    tables["companies"] = companies[
        companies.published_on.fillna(pd.to_datetime(companies.year.astype(str) + "-12-31")) <= day
    ]
    ratios = company_ratios(tables["companies"], tables["companies"], [])
    coverage = {name: (first, min(last, day)) for name, (first, last) in market.coverage.items()}
    return replace(market, **tables, snapshots=ranked_among(ratios, ratios), coverage=coverage, as_of=day)


def test_a_year_s_ratios_come_from_its_last_snapshot_and_change_over_a_whole_year():
    dated = {"2019-11-05": 10, "2020-05-05": 20, "2020-11-03": 35, "2020-08-04": 30}
    rows = [company("A", int(day[:4]), published_on=day, insider_pct=held) for day, held in dated.items()]
    row = market_of(companies=rows).snapshots.set_index("year").loc[2020]
    assert (row.insider_pct, row.insider_change) == (35, 25)


def test_a_firm_that_was_bought_after_its_last_snapshot_is_not_asked_about_at_the_year_end():
    companies = [company(name, 2020, published_on=day) for name, day in {"A": "2020-03-01", "B": "2020-11-01"}.items()]
    deals = [deal(name, f"{name} Inc", "2020-04-01", "completed", "2020-08-01") for name in "AB"]
    market = market_of(companies=companies, deals=deals)
    reasons = ACTIVISM.study.candidates(market.snapshots, market, None).reasons
    assert reasons.fillna("").tolist() == ["bought since its last snapshot", ""]


def test_a_day_takes_the_last_snapshot_that_was_public():
    dated = {"2020-11-03": 1, "2021-05-04": 2, "2021-08-03": 3}
    rows = [company("A", int(day[:4]), published_on=day, insider_pct=held) for day, held in dated.items()]
    others = [company("UNDATED", 2020, insider_pct=4), company("UNDATED", 2021, insider_pct=5), company("LEFT", 2019)]
    assert on_day(market_of(companies=rows + others)).insider_pct.to_dict() == {"A": 2, "UNDATED": 4}


def test_a_deal_takes_the_last_snapshot_before_it_and_no_later_peers():
    dated = {"2020-11-03": 1, "2021-05-04": 2, "2021-08-03": 3}
    rows = [company("A", int(day[:4]), published_on=day, insider_pct=held) for day, held in dated.items()]
    rows += [company("B", 2020, insider_pct=0), company("B", 2021, insider_pct=50)]
    days = ["2020-11-03", "2021-05-04", "2021-05-05", "2021-09-01", "2022-01-10", "2023-03-01"]
    market = market_of(companies=rows, deals=[deal(number, "A Inc", day) for number, day in enumerate(days)])
    columns = ["insider_pct", "insider_pct_in_year"]
    found = latest_snapshot(market.deals, "target", market.deals.announced_on, market, columns)
    np.testing.assert_equal(found.insider_pct.to_numpy(), [np.nan, 1, 2, 3, 3, np.nan])
    assert found.insider_pct_in_year[1:5].tolist() == [75, 100, 100, 25]


def test_prices_bring_returns_volatility_and_value_up_to_date():
    figures = {"return_6m_pct": 50, "return_1y_pct": 10, "volatility_30d_pct": 80, "price_to_book": 2}
    row = on_day(market_of(companies=[company("A", 2020, **figures)], prices=steady("A", 10, 5))).loc["A"]
    assert (row.market_cap_musd, row.price_to_book) == pytest.approx((50, 1))
    assert (row.return_6m_pct, row.return_1y_pct) == pytest.approx((-50, -25), abs=0.3)
    assert row.volatility_30d_pct == pytest.approx(100 * np.log(2) / 129 * np.sqrt(252))


@pytest.mark.parametrize(("factor", "is_stated"), [(4, True), (1.25, True), (2, False), (1.5, False), (0.1, False)])
def test_a_split_is_no_return(factor, is_stated):
    after = steady("A", 10 / factor, 10 / factor, start="2021-04-01")
    after[0]["split_factor"] = factor if is_stated else None
    market = market_of(companies=[company("A", 2020)], prices=steady("A", 10, 10, end="2021-03-31") + after)
    assert CrossSection(market, 2020, JUNE).companies.return_since_pct[0] == pytest.approx(0)


def test_a_restated_snapshot_keeps_the_price_move_since_its_original():
    original = company("A", 2020)
    restated = company("A", 2021, published_on="2021-05-03", restated_from="2020-12-31")
    markets = [market_of(companies=rows, prices=steady("A", 10, 20)) for rows in ([original], [original, restated])]
    plain, corrected = (CrossSection(market, 2020, JUNE).companies.market_cap_musd.item() for market in markets)
    assert corrected == plain > 150


def test_having_no_price_says_nothing_about_a_company():
    companies = [company(name, 2020, return_1y_pct=value) for value, name in enumerate("ABC")]
    without = on_day(market_of(companies=companies))
    crashed = on_day(market_of(companies=companies, prices=steady("B", 10, 5) + steady("C", 10, 4)))
    pd.testing.assert_series_equal(crashed.loc["A"], without.loc["A"])
    assert crashed.return_1y_pct_in_year["C"] < without.return_1y_pct_in_year["C"]


def gone(market):
    section = CrossSection(market, 2020, JUNE)
    return departures(section.companies, section).set_axis(section.companies.ticker).dropna().to_dict()


def test_firms_that_have_gone_drop_out():
    names = ["BOUGHT", "LATER", "LISTED", "SILENT", "RENAMED", "UNPRICED", "X", "Y", "Z"]
    ends = {"BOUGHT": "2021-04-01", "LATER": "2021-07-01", "LISTED": "2021-04-01"}
    deals = [deal(name, f"{name} Inc", "2021-02-01", "completed", day) for name, day in ends.items()]
    prices = [row for name in ("LATER", "LISTED", "X", "Y", "Z") for row in steady(name, 10, 11)]
    prices += steady("SILENT", 10, 9, end="2021-05-01")
    prices += [
        row | {"name": "RENAMED Inc" if row["traded_on"].month in (12, 1) else "Other"}
        for row in steady("RENAMED", 9, 9)
    ]
    market = market_of(companies=[company(name, 2020) for name in names], deals=deals, prices=prices)
    assert gone(market) == {"BOUGHT": "it has been bought", "SILENT": "its shares have stopped trading"}


def test_a_filing_drops_a_firm_only_after_a_sale_and_the_user_s_word_always_does():
    filed = [
        ("SOLD", "definitive-proxy", "2020-11-02", "filings"),
        ("SOLD", "deregistration", "2021-03-01", "filings"),
        ("BOND", "delisting", "2021-03-01", "filings"),
        ("BOND", "deregistration", "2021-03-11", "filings"),
        ("LATER", "tender-offer", "2021-06-01", "filings"),
        ("LATER", "deregistration", "2021-07-01", "filings"),
        ("TOLD", "delisting", "2021-03-01", "user"),
    ]
    events = [{"ticker": name, "kind": kind, "occurred_on": day, "source": source} for name, kind, day, source in filed]
    market = market_of(companies=[company(name, 2020) for name in ("SOLD", "BOND", "LATER", "TOLD")], events=events)
    assert set(gone(market)) == {"SOLD", "TOLD"}


def test_silence_in_prices_that_cover_few_firms_drops_nobody():
    prices = steady("A", 10, 9, end="2021-03-01") + steady("B", 10, 9)
    assert gone(market_of(companies=[company(name, 2020) for name in "ABC"], prices=prices)) == {}


def test_a_campaign_since_the_year_end_counts_and_an_older_one_leaves_its_target_out():
    starts = {"OLD": "2020-12-31", "NEW": "2021-01-01", "NEXT": "2021-07-01"}
    campaigns = [{"ticker": name, "started_on": day} for name, day in starts.items()]
    section = CrossSection(
        market_of(companies=[company(name, 2020) for name in starts], campaigns=campaigns), 2020, JUNE
    )
    known = odds.standing(ACTIVISM, section, section.companies)
    assert known.features.id[known.events.campaign].tolist() == ["NEW"]
    assert odds.event_chance(ACTIVISM, known.events).gt(0).equals(known.events.campaign)
    assert known.features.id[known.notes.notna()].tolist() == ["OLD"]


def made_up_market(seed):
    """Quarterly snapshots with a lag, wild prices that stop, bids and campaigns."""
    random = np.random.default_rng(seed)
    tables = {"companies": [], "prices": [], "deals": [], "campaigns": [], "events": []}
    days = pd.bdate_range("2020-10-01", "2021-12-31")
    for name in "ABCDEFGH":
        for end in pd.date_range("2019-09-30", "2021-09-30", freq="QE"):
            day = end + pd.Timedelta(days=int(random.integers(20, 80)))
            figures = {
                column: random.uniform(1, 60) for column in ("return_1y_pct", "volatility_90d_pct", "insider_pct")
            }
            tables["companies"].append(company(name, day.year, published_on=day, industry="I", **figures))
        path = 20 * np.exp(random.normal(0, 0.03, len(days)).cumsum()) * random.choice([1, 9], len(days), p=[0.9, 0.1])
        tables["prices"] += closes(name, dict(zip(days[: random.integers(100, 600)], path, strict=False)))
        announced, resolved = np.sort(random.choice(days, 2))
        tables["deals"].append(deal(name, f"{name} Inc", announced, random.choice(["completed", "failed"]), resolved))
        for kind in ("proxy-contest", "tender-offer", "deregistration"):
            tables["events"].append({"ticker": name, "kind": kind, "occurred_on": random.choice(days)})
        started, ended = np.sort(random.choice(days, 2))
        tables["campaigns"].append({"ticker": name, "started_on": started, "ended_on": ended})
    return market_of(**tables), typed("prices", tables["prices"])


@settings(max_examples=4, phases=[Phase.generate])
@given(st.integers(0, 1000), st.dates(date(2021, 1, 1), date(2021, 12, 30)))
def test_later_rows_change_nothing_that_is_known_of_a_company_on_a_day(seed, day):
    whole, prices = made_up_market(seed)
    found = []
    for market in (whole, as_exported(whole, prices, pd.Timestamp(day))):
        section = CrossSection(market, 2020, pd.Timestamp(day))
        known = odds.standing(TAKEOVER, section, section.companies)
        found.append(pd.concat([known.features[list(TAKEOVER.catalogue)], known.events, known.notes], axis=1))
    assert len(found[0]) == 8
    pd.testing.assert_frame_equal(*found)


@pytest.fixture(scope="module")
def view(built_home):
    return api.sql(built_home, "FROM company_odds")


@pytest.fixture(scope="module")
def market(built_home):
    tables = {asset: Store(built_home).years(asset) for asset in odds.TABLE_ASSETS}
    return loading.market_of(tables, load_settings(built_home))


@pytest.mark.parametrize("study", ["activism", "takeover"])
def test_the_view_holds_what_the_files_of_an_earlier_day_would_have_given(study, built_home, view, market):
    day = pd.Timestamp("2023-09-30")
    plan = study_plan(load_settings(built_home), study)
    forecaster = stored_forecaster(Store(built_home), plan, 2022)
    prices = Store(built_home).years("valid_prices").frame()
    then = odds.odds_on(plan, forecaster, CrossSection(as_exported(market, prices, day), 2022, day))
    stored = view[(view.study == study) & (view.as_of == day)]
    assert stored.id.tolist() == then.id.tolist() and stored.events_since.notna().any()
    np.testing.assert_allclose(stored.probability, then.probability, atol=1e-9)


def test_the_view_starts_from_each_year_end_s_forecasts_and_drops_the_firms_that_were_bought(built_home, view):
    forecasts = api.sql(built_home, "FROM forecasts WHERE study IN ('activism', 'takeover')")
    both = forecasts.merge(view[view.as_of.dt.month == 12], how="outer", on=["study", "id", "as_of"])
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-9)
    days = view.as_of.drop_duplicates().astype(str).tolist()
    assert days[-4:-1] == ["2023-09-30", "2023-12-31", "2024-03-31"] and days[-1] > "2024-06-27"
    bought = api.sql(
        built_home,
        "SELECT target_ticker AS id, resolved_on FROM deals WHERE status = 'completed' AND kind = 'takeover'",
    )
    both = view.merge(bought)
    assert len(both) and (both.as_of < both.resolved_on).all()


def test_only_the_days_whose_files_changed_are_worked_out_again(built_home, market):
    plan = study_plan(load_settings(built_home), "activism")
    forecaster = stored_forecaster(Store(built_home), plan, 2023)
    market = replace(market, as_of=pd.Timestamp("2024-01-15"))
    first = odds.company_odds(plan, market, [2023], lambda year: forecaster, lambda day: "")
    marked = replace(first, rows=first.rows.assign(probability=-1.0))
    second = odds.company_odds(
        plan, market, [2023], lambda year: forecaster, lambda day: "new" * (day.year > 2023), marked
    )
    assert second.rows.groupby("as_of").probability.max().gt(0).tolist() == [False, True]


def test_score_gives_the_view_s_odds_on_a_day_and_says_why_it_cannot(built_home, view, tmp_path):
    stored = view[(view.as_of == "2023-09-30") & (view.study == "activism")]
    stored = pd.concat(
        [stored[stored.events_since == "campaign"][:2], stored[stored.return_since_pct.notna()][:2], stored[:2]]
    )
    companies = api.sql(built_home, "FROM companies WHERE year >= 2022")
    unpublished = companies[-1:].assign(ticker="NEW", name="New Inc", year=2023)
    pd.concat([companies[companies.ticker.isin(stored.id)], unpublished]).to_csv(tmp_path / "rows.csv", index=False)
    scored = score_file(built_home, tmp_path / "rows.csv", "activism", date(2023, 9, 30)).set_index("id")
    np.testing.assert_allclose(scored.probability[stored.id], stored.probability, atol=1e-6)
    assert "Since the year-end: campaign" in scored.reasons[stored.id.iloc[0]]
    assert "not public by then" in scored.note["NEW"]
    for day, cause in {"30/9/23": "not a date", "2200-01-01": "in the future"}.items():
        with pytest.raises(PipelineError, match=cause):
            score_file(built_home, tmp_path / "rows.csv", None, day)


def test_score_takes_a_raised_offer_as_the_home_s_deal_and_another_bidder_s_as_a_rival(built_home):
    query = "FROM deals WHERE status = 'pending' AND announced_on BETWEEN '2024-04-01' AND '2024-05-31' ORDER BY deal_id LIMIT 1"
    known = api.sql(built_home, query)[["deal_id", "target_name", "bidder_name"]].assign(announced_on="2024-06-20")
    rows = [known, known.assign(deal_id="raised"), known.assign(deal_id="rival", bidder_name="Another Buyer")]
    same, raised, rival = api.score(built_home, pd.concat(rows), "completion").itertuples()
    assert raised.id == "raised" and raised.probability == same.probability != rival.probability
    assert f"new terms for the home's deal {same.id}" in raised.warning


def test_what_if_starts_from_today_s_odds_moves_them_and_writes_nothing(built_home, view):
    before = listing(built_home)
    today = view[(view.as_of == view.as_of.max()) & view.events_since.isna()].pivot(
        index="id", columns="study", values="probability"
    )
    ticker = today.dropna().activism.idxmax()
    changed = what_if(built_home, ticker.lower(), ["insider_pct=55", "eps=3"])
    np.testing.assert_allclose(changed.odds.before, today.loc[ticker], atol=1e-6)
    assert changed.odds.after[0] < changed.odds.before[0]
    assert "the chance of a campaign does not move with eps" in changed.notes
    lever = changed.levers.iloc[0]
    pulled = what_if(built_home, ticker, [f"{lever.column}={lever.change.split(' to ')[1]}"])
    assert pulled.odds.after[0] == pytest.approx(lever.probability, rel=0.02)
    printed = command("what-if", built_home, ticker, "--event", "campaign").stdout
    assert "associations" in printed and "(simulated)" in printed and "after (+" in printed
    assert listing(built_home) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("insider_pct=140", "from 0 to 100"),
        ("board_size=many", "not a number"),
        ("bord_size=9", "Try: board_size"),
        ("board_size", "COLUMN=VALUE"),
    ],
)
def test_a_bad_change_is_refused_with_its_cause(change, cause):
    with pytest.raises(PipelineError, match=cause):
        read_changes([change], TABLES["companies"].columns)
