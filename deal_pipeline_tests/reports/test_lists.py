"""Search, sort and paging, and the pages on a phone, in the dark, by keyboard and on paper."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.reports.kinds import display_of
from deal_pipeline.reports.pages import TITLES, render
from deal_pipeline.studies import STUDIES
from deal_pipeline_tests.browser import visit

FIRMS = {
    "AFF": "Affordable Forges Corp",
    "CO": "Coldwater Co",
    "QRK/B": "Quarrick Hathersage Inc",
    "LCY": "Lacy's Inc",
    "BGP": "Big Plots",
    "SOC": "Société Fictive SA",
    "F": "Zenith Forge Motor Co",
}


@pytest.fixture(scope="module")
def firms_page(tmp_path_factory):
    rows = pd.DataFrame({"id": list(FIRMS), "name": list(FIRMS.values())})
    listing = display_of(STUDIES["activism"]).listing(rows)
    path = tmp_path_factory.mktemp("firms") / "firms.html"
    path.write_bytes(render("record", "record", False, summary=listing, ended=listing, batches=listing))
    return path.as_uri()


def test_search_puts_a_ticker_first_and_ignores_punctuation_and_legal_forms(page, firms_page):
    page.goto(firms_page)
    asked = {
        "f": "F",
        "co": "CO",
        "QRK.B": "QRK/B",
        "qrk b": "QRK/B",
        "Lacys": "LCY",
        "Big Plots, Inc.": "BGP",
        "societe": "SOC",
    }
    for query, ticker in asked.items():
        page.locator("#summary").get_by_label("Search").fill(query)
        expect(page.locator("#summary td.ticker").first).to_have_text(ticker)
    page.locator("#summary").get_by_label("Search").fill("forge")
    expect(page.locator("#summary td.ticker")).to_have_text(["AFF", "F"])


def test_back_reload_and_the_link_all_return_to_the_list_as_it_stood(page, built_home):
    visit(page, built_home, "takeover")
    listing = page.locator("#list")
    listing.get_by_label("Search").fill("er")
    for _ in range(2):
        listing.get_by_role("button", name="Chance").click()
    listing.get_by_role("button", name="Next").click()
    tickers = listing.locator("td.ticker").all_inner_texts()
    chances = sql(built_home, "FROM screens WHERE study = 'takeover' AND year = 2023").set_index("id").probability
    assert chances[tickers].is_monotonic_increasing

    def by_way_of_a_peer():
        page.locator("#peers a").first.click()
        page.get_by_text("Back to the list").click()

    for way_back in (page.go_back, by_way_of_a_peer, lambda: (page.go_back(), page.reload())):
        listing.locator("tbody a").first.click()
        expect(page.locator("#takeover .headline")).to_have_text(f"{chances[tickers[0]]:.1%}")
        way_back()
        expect(listing.locator("td.ticker")).to_have_text(tickers)
        expect(listing.get_by_label("Search")).to_have_value("er")
        expect(listing.get_by_role("status")).to_contain_text("16 to 30")


def test_bands_sort_by_their_rank_and_a_bad_address_does_no_harm(page, built_home):
    visit(page, built_home, "activism", "?bands.sort=band&list.sort=nothing&list.page=999999")
    expect(page.locator("#bands td.band")).to_have_text(["low", "moderate", "high"])
    expect(page.locator("#list").get_by_role("button", name="Next")).to_be_disabled()
    visit(page, built_home, "company", "?id=nobody&from=javascript:alert(1)")
    expect(page.locator("#detail")).to_contain_text("not in the report")
    expect(page.get_by_text("Back to the list")).to_have_attribute("href", "activism.html")


def test_the_keyboard_alone_finds_and_opens_a_company(page, built_home):
    company = sql(built_home, "FROM screens WHERE study = 'activism' AND year = 2023 ORDER BY probability").iloc[0]
    visit(page, built_home, "activism")
    page.keyboard.press("/")
    page.keyboard.type(company.id.lower())
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(company["name"])


def test_no_page_is_wider_than_a_phone_and_the_dark_is_for_screens_alone(page, built_home):
    ticker = sql(built_home, "FROM screens WHERE study = 'activism' AND year = 2023").id[0]
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    for name in [*TITLES, "company"]:
        visit(page, built_home, name, f"?id={ticker}")
        expect(page.locator("h1")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name
    expect(page.locator("h1")).to_have_css("color", "rgb(226, 232, 239)")
    page.emulate_media(media="print")
    expect(page.locator("h1")).to_have_css("color", "rgb(28, 39, 51)")
    expect(page.locator("nav")).to_be_hidden()
