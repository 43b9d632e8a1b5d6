"""The report in a real browser, opened from disk."""

from datetime import UTC, date, datetime

import openpyxl
import pandas as pd
import pytest
import time_machine
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.reports.pages import TITLES
from deal_pipeline.warehouse.store import WHOLE
from deal_pipeline_tests.browser import visit
from deal_pipeline_tests.homes import build, home_of, made_up_deals, report, stored_years


def test_every_page_opens_and_says_that_it_is_simulated(page, built_home):
    visit(page, built_home, "index")
    for title in TITLES.values():
        page.locator("nav").get_by_text(title).click()
        expect(page.get_by_text("Every name and figure here is simulated")).to_be_visible()
        expect(page.locator("tbody tr, .card li").first).to_be_visible()
        assert page.evaluate("Promise.all([...document.images].map(image => image.decode())).then(() => true)")


def test_a_pending_deals_page_gives_todays_odds_with_the_accuracy_at_its_age(page, built_home):
    deal = sql(built_home, "FROM deal_sheet WHERE first_probability > 0 ORDER BY days_pending DESC").iloc[0]
    check = stored_years(built_home, "completion/odds")[WHOLE].frame("check").set_index("day").roc_auc.dropna()
    assert deal.days_pending > check.index.max()
    visit(page, built_home, "index")
    page.get_by_label("Search").fill(deal.target_ticker)
    page.locator("#search tr", has_text=deal.deal_id).get_by_role("link").click()
    expect(page.locator("#today .headline")).to_have_text(f"{deal.failure_probability:.1%}")
    expect(page.locator("#today")).to_contain_text(
        f"day {check.index[-1]}, the last that is checked: ROC AUC {check.iloc[-1]:.2f}"
    )
    expect(page.locator("#first .headline")).to_have_text(f"{deal.first_probability:.1%}")
    expect(page.locator("#reasons .total").last).to_contain_text(f"{deal.first_probability:.1%}")


def test_a_studys_page_weighs_its_lead_over_the_logit_and_explains_its_recipes(page, built_home):
    metrics = sql(built_home, "FROM metrics WHERE study = 'activism' AND year IS NULL").set_index("recipe")
    forecast = metrics.loc["forecast"]
    visit(page, built_home, "activism")
    expect(page.locator("#verdict")).to_contain_text(f"by {abs(forecast.roc_auc - metrics.roc_auc.logit):.3f}")
    expect(page.locator("#verdict")).to_contain_text(f"{forecast.lead_over_logit_low:+.3f} to")
    expect(page.locator("#metrics tr", has_text="random-splits").last).to_contain_text("splits drawn at random")


@pytest.mark.parametrize("name", ["<script>alert(1)</script>", "=SUM(A1)"])
def test_a_name_stays_text_in_pages(name, page, built_home):
    visit(page, built_home, "index")
    page.get_by_label("Search").fill(name)
    page.locator("#search").get_by_role("link", name=name).click()
    expect(page.locator("#detail h1")).to_have_text(name)


def test_the_workbook_has_real_cells_and_no_formula(built_home):
    book = openpyxl.load_workbook(built_home / "reports/forecasts.xlsx")
    header, *rows = book["Simulated deal sheet"].values
    deal = next(dict(zip(header, row, strict=True)) for row in rows if row[0] == "=SUM(A1)")
    assert (deal["Announced"], deal["Days open"]) == (datetime(2024, 6, 2), 28) and 0 < deal["Fails"] < 1
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert "\n'=SUM(A1)," in (built_home / "reports/deal_sheet.csv").read_text(encoding="utf-8")


def test_the_workbook_dates_every_sheet_and_holds_per_cents_as_fractions(built_home):
    book = openpyxl.load_workbook(built_home / "reports/forecasts.xlsx")
    sheets = {sheet.title: pd.DataFrame(list(sheet.values)[1:], columns=next(sheet.values)) for sheet in book}
    assert set(sheets["Simulated activism"]["As of"]) == {datetime(2023, 12, 31)}
    assert all(rows["As of"].notna().all() for rows in sheets.values())
    assert all(rows["Inputs missing"].max() <= 1 for name, rows in sheets.items() if name != "Simulated book")
    priced = sheets["Simulated deal sheet"].dropna(subset="Spread")
    assert len(priced) > 5
    assert (priced["Price, $"] * (1 + priced["Spread"])).tolist() == pytest.approx(priced["Offer, $"].tolist())
    assert set(priced["As of"]) == set(sql(built_home, "FROM deal_sheet").as_of)
    assert (
        book["Simulated deal sheet"].cell(priced.index[0] + 2, list(priced).index("Spread") + 1).number_format == "0.0%"
    )


@pytest.mark.slow
def test_published_forecasts_are_set_beside_what_then_happened(page, tmp_path):
    home = home_of(tmp_path, deals=made_up_deals())
    report(home, as_of=date(2020, 6, 30))
    first = sql(home, "FROM deal_sheet").set_index("deal_id").failure_probability
    report(home, as_of=date(2020, 7, 31))
    sheet = sql(home, "FROM deal_sheet").set_index("deal_id")
    assert sheet.change.dropna().to_dict() == pytest.approx((sheet.failure_probability - first).dropna().to_dict())
    ended = len(set(first.index) - set(sheet.index))
    visit(page, home, "record")
    expect(page.locator("#summary tr", has_text="deal_sheet (backdated)").locator("td").nth(2)).to_have_text(str(ended))
    assert ended > 5


@pytest.mark.slow
def test_a_forecast_is_live_only_if_it_was_published_before_its_outcome_happened(page, tmp_path):
    deals = made_up_deals(years=range(2018, 2021))
    ends = {"D447": "2021-03-01", "D448": "2021-04-01", "D449": "2021-04-02"}
    is_open = deals.deal_id.isin(list(ends))
    still_open = deals.assign(status=deals.status.mask(is_open, "pending"), resolved_on=deals.resolved_on.mask(is_open))
    ended = deals.assign(resolved_on=deals.resolved_on.mask(is_open, pd.to_datetime(deals.deal_id.map(ends))))
    # The files of 1 April lag: they show all three deals as open, though two have ended.
    with time_machine.travel(datetime(2021, 4, 1, 12, tzinfo=UTC)):
        build(
            home_of(tmp_path, deals=still_open[~(still_open.resolved_on > "2021-02-01")]),
            "completion/published",
            as_of=date(2021, 4, 1),
        )
    report(home_of(tmp_path, deals=ended))
    visit(page, tmp_path, "record")
    expect(page.locator("#ended tbody tr")).to_have_count(2)
    expect(page.locator("#ended tbody tr", has_text="D449")).to_have_count(2)
