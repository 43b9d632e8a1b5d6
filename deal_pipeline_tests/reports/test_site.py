"""The report in a real browser, opened from disk."""

from datetime import UTC, date, datetime

import openpyxl
import pandas as pd
import pytest
import time_machine
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.reports.pages import TITLES
from deal_pipeline_tests.browser import open_page
from deal_pipeline_tests.homes import build, home_of, made_up_deals, report


@pytest.fixture
def page():
    with open_page() as page:
        yield page
        assert (page.errors, page.outside) == ([], [])


def visit(page, home, name):
    page.goto((home / "reports" / f"{name}.html").as_uri())


def test_every_page_opens_and_says_that_it_is_simulated(page, built_home):
    visit(page, built_home, "index")
    for title in TITLES.values():
        page.locator("nav").get_by_text(title).click()
        expect(page.get_by_text("Every name and figure here is simulated")).to_be_visible()
        expect(page.locator("tbody tr").first).to_be_visible()
        assert page.evaluate("Promise.all([...document.images].map(image => image.decode())).then(() => true)")


def test_search_sort_and_open_a_company(page, built_home):
    last = sql(built_home, "FROM screens WHERE study = 'activism' AND year = 2023 ORDER BY probability").iloc[0]
    visit(page, built_home, "activism")
    rows = page.locator("#list tbody tr")
    for _ in range(2):
        page.locator("#list").get_by_role("button", name="Chance").click()
    expect(rows.first).to_contain_text(last["name"])
    page.locator("#list").get_by_label("Search").fill(f"{last.id.lower()} {last['name']}")
    expect(rows).to_have_count(1)
    rows.get_by_role("link").click()
    expect(page.locator("#detail h1")).to_have_text(last["name"])
    expect(page.locator("#detail tr", has_text="All other inputs")).to_contain_text(f"{last.probability:.1%}")
    expect(page.locator("#detail")).to_contain_text("Peer median")
    page.get_by_text("Back to the list").click()
    expect(rows).to_have_count(1)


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
    assert (deal["Announced"], deal["Days open"]) == (datetime(2024, 6, 2), 27) and 0 < deal["Fails"] < 1
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert "\n'=SUM(A1)," in (built_home / "reports/deal_sheet.csv").read_text(encoding="utf-8")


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
