"""A company's page and its brief, against the views."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.briefing import find_company, write_brief
from deal_pipeline.cli import commands
from deal_pipeline.errors import PipelineError
from deal_pipeline.reports.accuracy import record_of
from deal_pipeline.reports.company import dated_chances
from deal_pipeline.reports.profiles import PEERS, nearest_peers, profiles_of
from deal_pipeline_tests.browser import visit
from deal_pipeline_tests.features.markets import company, market_of


def figures(cells):
    return [float(re.sub(r"[^\d.+-]", "", text)) for text in cells.all_inner_texts()]


def test_a_companys_page_has_both_studies_its_history_its_peers_and_reasons_that_add_up(page, built_home):
    screens = sql(built_home, "FROM screens WHERE study IN ('activism', 'takeover') ORDER BY year")
    campaigns = sql(built_home, "FROM campaigns ORDER BY started_on DESC")
    odds = sql(built_home, "FROM company_odds")
    counts = pd.concat([screens.id, odds.id]).value_counts().sort_index()
    ticker = next(each for each in counts.index[counts == counts.max()] if each in set(campaigns.ticker))
    visit(page, built_home, "company", f"?id={ticker}")
    for study, rows in screens[screens.id == ticker].groupby("study"):
        latest = rows.iloc[-1]
        between = odds[(odds.study == study) & (odds.id == ticker) & ~odds.as_of.isin(rows.as_of)]
        between = between[between.as_of > odds.as_of.max() - pd.DateOffset(years=2)]
        points = pd.concat([rows, between]).sort_values("as_of")
        assert points.as_of.iloc[-1] == odds.as_of.max() > latest.as_of
        expect(page.locator(f"#{study} .headline")).to_have_text(f"{points.probability.iloc[-1]:.1%}")
        expect(page.locator(f"#{study}")).to_contain_text("Past forecasts between year-ends have a ROC AUC")
        expect(page.locator(f"#{study} circle")).to_have_count(len(points))
        history = [*(f"{each:.1%}" for each in points.probability[-8:]), "Rank", *map(str, points["rank"][-8:])]
        expect(page.locator(f"#{study} td")).to_have_text(["Chance", *history])
        reasons = page.locator(f"#{study}-reasons")
        start, forecast = figures(reasons.locator(".total td:nth-child(2)"))
        themes = figures(reasons.locator(".theme td:nth-child(2)"))
        assert start + sum(themes) == pytest.approx(forecast, abs=0.3)
        expect(reasons).to_contain_text(re.search(r"\((.*?)(, percentile|\))", latest.reasons)[1])
    expect(page.locator("#campaigns td.words")).to_have_text(list(campaigns.activist[campaigns.ticker == ticker]))
    ratios = sql(built_home, "FROM company_ratios WHERE year = 2023").set_index("ticker")
    shown = ratios.loc[page.locator("#peers td.ticker").all_inner_texts()]
    assert shown.index[0] == ticker and len(shown) > 3 and shown.industry.nunique() == 1
    sizes = [*shown.market_cap_musd, shown.market_cap_musd.iloc[1:].median()]
    assert figures(page.locator("#peers td.count")) == pytest.approx(sizes, abs=0.51)


@pytest.mark.parametrize(
    ("study", "party"),
    [
        ("activism", "SELECT activist FROM campaigns WHERE ticker = '{}' AND started_on < '2024-01-01' ORDER BY started_on DESC"),
        ("takeover", "SELECT bidder_name FROM deals WHERE target_ticker = '{}' AND announced_on < '2024-01-01' ORDER BY announced_on DESC"),
    ],
)  # fmt: skip
def test_a_firm_under_a_campaign_or_a_bid_is_found_and_its_page_says_so(study, party, page, built_home):
    freed = f"SELECT id FROM company_odds WHERE study = '{study}' AND model_year = 2023"
    query = f"FROM left_out WHERE study = '{study}' AND year = 2023 AND id NOT IN ({freed}) ORDER BY id"
    firm = sql(built_home, query).iloc[0]
    visit(page, built_home, study, f"?list.search={firm.id}")
    row = page.locator("#list tbody tr").first
    expect(row).to_contain_text(f"No forecast: {firm.reason}")
    row.get_by_role("link").click()
    expect(page.locator(f"#{study} .figure")).to_have_text(f"No forecast {firm.reason}")
    expect(page.locator(".notice")).to_contain_text(sql(built_home, party.format(firm.id)).iloc[0, 0])


def test_a_brief_is_one_printed_page_that_stands_alone_and_holds_only_the_named_firms(page, built_home, tmp_path):
    rows = sql(
        built_home,
        "FROM company_odds WHERE study = 'activism' AND events_since IS NULL ORDER BY as_of DESC, rank LIMIT 4",
    )
    result = CliRunner().invoke(
        commands, ["brief", str(built_home), rows.id[0].lower(), "--peers", f"{rows.id[2]}, {rows.id[1]}"]
    )
    (written,) = (built_home / "reports/briefs").iterdir()
    assert result.output == f"Brief: {written}\n"
    brief = written.rename(tmp_path / "brief.html")
    written.parent.rmdir()
    page.goto(brief.as_uri())
    expect(page.locator("#activism .headline")).to_have_text(f"{rows.probability[0]:.1%}")
    expect(page.locator("#peers td.ticker")).to_have_text(list(rows.id[[0, 2, 1]]))
    expect(page.locator("#peers tbody tr").nth(1)).to_contain_text(f"{rows.probability[2]:.1%}")
    expect(page.locator("#activism-reasons")).to_contain_text("industry median")
    expect(page.get_by_text("Every name and figure here is simulated")).to_be_visible()
    expect(page.get_by_role("link")).to_have_count(0)
    assert rows["name"][3] not in brief.read_text("utf-8")
    assert len(re.findall(rb"/Type /Page\b", page.pdf())) == 1


def test_a_company_that_has_gone_since_the_year_end_has_no_chance_today(page, built_home):
    query = """SELECT id FROM company_odds WHERE study = 'activism' AND model_year = 2023 GROUP BY id
        HAVING max(as_of) < (SELECT max(as_of) FROM company_odds) ORDER BY id"""
    visit(page, built_home, "company", f"?id={sql(built_home, query).id[0]}")
    expect(page.locator("#activism .figure")).to_contain_text("No forecast it has since been bought")


def test_a_chance_comes_true_by_an_event_in_the_12_months_after_its_day():
    chances = pd.DataFrame(
        {"id": list("ABCD"), "probability": [0.4, 0.3, 0.2, 0.1], "band": ["high"] * 2 + ["low"] * 2}
    )
    events = pd.DataFrame({"id": list("ABC"), "on": pd.to_datetime(["2020-06-30", "2021-06-30", "2021-07-01"])})
    record = record_of(chances.assign(as_of=pd.Timestamp("2020-06-30")), events)
    assert record == {"rocAuc": pytest.approx(2 / 3), "hitRates": {"high": 0.5, "low": 0}}


def test_a_brief_needs_forecasts_of_companies(_refreshed):
    with pytest.raises(PipelineError, match="no forecasts of companies"):
        write_brief(_refreshed, "ABC", [])


def test_share_classes_are_one_company_whichever_trades_most():
    rows = [
        company(ticker, year, name="Quarrick Inc", volume_30d_shares=volume, market_cap_musd=100)
        for ticker, year, volume in [("QRK/A", 2019, 9), ("QRK/B", 2019, 1), ("QRK/A", 2020, 1), ("QRK/B", 2020, 9)]
    ]
    profiles = profiles_of(market_of(companies=rows))
    assert profiles.tickers.set_index("ticker").id.to_dict() == {"QRK/A": "QRK/B", "QRK/B": "QRK/B"}
    assert {find_company(asked, profiles.companies) for asked in ("qrk.a", "QRK-B", "Quarrick")} == {"QRK/B"}
    with pytest.raises(PipelineError, match=r"'Quarick'. Did you mean QRK/B \(Quarrick Inc\)"):
        find_company("Quarick", profiles.companies)


def test_chances_on_any_dates_are_ranked_on_each_date():
    days = pd.to_datetime(["2021-03-31", "2021-03-31", "2020-12-31"])
    chances = pd.DataFrame({"id": ["A", "B", "A"], "as_of": days, "probability": [0.1, 0.2, 0.05]})
    left_out = pd.DataFrame({"id": "B", "year": [2020, 2021], "reason": ["busy", "the snapshot date has not come"]})
    points = dated_chances("activism", chances, left_out)
    assert points[["id", "rank", "ranked", "why"]].fillna({"rank": 0, "ranked": 0, "why": ""}).to_numpy().tolist() == [
        ["A", 1, 1, ""],
        ["B", 0, 0, "busy"],
        ["A", 2, 2, ""],
        ["B", 1, 2, ""],
    ]


@given(st.integers(1, 40), st.integers(0, 99))
def test_peers_are_the_nearest_in_size_within_the_industry(count, seed):
    random = np.random.default_rng(seed)
    firms = pd.DataFrame(
        {"id": [f"T{each}" for each in range(count)], "market_cap_musd": random.lognormal(6, 2, count)}
    )
    firms = firms.assign(industry=random.choice(["Mining", "Banks"], count), sector="All")
    first = firms.iloc[0]
    others = firms[1:].query("industry == @first.industry").set_index("id")
    expected = np.log(others.market_cap_musd / first.market_cap_musd).abs().nsmallest(PEERS).index
    assert nearest_peers(firms).query("id == 'T0'").peer.tolist() == expected.tolist()


def test_one_company_s_early_snapshot_leaves_the_others_listed():
    year_ends = [company(ticker, 2022, industry="Tools") for ticker in "ABC"]
    profiles = profiles_of(
        market_of("2023-06-30", companies=[*year_ends, company("A", 2023, published_on="2023-03-01")])
    )
    assert profiles.companies.is_listed.all() and profiles.companies.market_cap_musd.notna().all()
    assert profiles.companies.as_of.max() == pd.Timestamp("2023-03-01")
