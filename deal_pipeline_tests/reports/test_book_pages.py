"""The book, the watched names and the changes, in a browser and at the webhook."""

import openpyxl
import pandas as pd
import pytest
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline.orchestration import launch
from deal_pipeline_tests.browser import visit
from deal_pipeline_tests.homes import ONE_LOGIT, home_of, made_up_deals
from deal_pipeline_tests.orchestration.test_automation import ticker, webhook

FIGURES = ["value_usd", "gain_if_completed_usd", "loss_if_broken_usd", "expected_gain_usd"]


def test_the_books_page_and_sheet_have_the_figures_of_the_views(page, built_home):
    book = sql(built_home, "FROM book WHERE shares IS NOT NULL")
    priced = book.dropna(subset=FIGURES)
    sheet = sql(built_home, "FROM deal_sheet").set_index("deal_id").loc[priced.deal_id].set_axis(priced.index)
    assert len(priced) > 1
    assert list(priced.gain_if_completed_usd) == pytest.approx(list(priced.value_usd * sheet.spread_pct / 100))
    assert list(priced.loss_if_broken_usd / priced.shares) == pytest.approx(
        list(sheet.price_usd - sheet.break_price_usd)
    )
    for name in ("index", "book"):
        visit(page, built_home, name)
        for figure in FIGURES:
            expect(page.locator(f"#{figure} b")).to_have_text(f"${book[figure].sum():,.0f}".replace("$-", "-$"))
            expect(page.locator(f"#{figure}")).to_contain_text(f"On {book[figure].count()} of {len(book)} positions")
    largest = priced.iloc[0]
    row = page.locator("#list tr", has_text=largest.deal_id)
    expect(row.locator("td.count").nth(3)).to_have_text(f"{largest.loss_if_broken_usd:,.0f}")
    row.get_by_role("link").click()
    expect(page.locator("h1")).to_have_text(largest["name"])
    header, *rows = openpyxl.load_workbook(built_home / "reports/forecasts.xlsx")["Simulated book"].values
    assert pd.DataFrame(rows, columns=header)["Loss if broken, $"].sum() == pytest.approx(book.loss_if_broken_usd.sum())


def test_every_list_can_be_cut_to_the_watched_names_and_the_address_keeps_that(page, built_home):
    book = sql(built_home, "FROM book")
    pending = sql(built_home, "FROM deal_sheet WHERE probably_over IS NULL").target_ticker
    companies = sql(built_home, "FROM screens WHERE study = 'activism' AND year = 2023").id
    for name, tickers in {"deal_sheet": pending, "activism": companies}.items():
        watched = sorted(tickers[tickers.isin(book.ticker)])
        visit(page, built_home, name)
        page.locator("#list").get_by_label("Held or watched").check()
        page.reload()
        assert sorted(page.locator("#list td.ticker").all_inner_texts()) == watched != []
    visit(page, built_home, "index", "?search.watched=1")
    assert set() < set(page.locator("#search td.ticker").all_inner_texts()) <= set(book.ticker)
    expect(page.locator("#news")).to_contain_text("backdated to 2024-06-30")


@pytest.mark.slow
def test_a_new_bid_in_a_watched_name_is_told_once_and_posted_until_it_is_delivered(page, refreshed):
    deals = made_up_deals(years=range(2018, 2021))
    new = deals[-1:].assign(deal_id="NEW", target_name="<b>Newco", status="pending", resolved_on=pd.NaT)
    comparison = (
        '[experiments.compare.mine]\nstudy = "completion"\nrecipes = { a.model = "logit", b.model = "logit" }\n'
    )
    with webhook(500) as (settings, accepted):
        tables = {"deals": pd.concat([deals, new]), "positions": pd.DataFrame({"deal_id": ["NEW"]})}
        home = home_of(refreshed, settings + ONE_LOGIT + comparison, **tables)
        summary = launch.run(home, ["completion"], None, pd.Timestamp.today().date())
        assert "  new deals: 1" in summary.news and "will be sent again" in summary.news[-1] and not accepted
        assert not summary.is_complete
        tick = ticker(home, "send_alerts")
        tick(), tick()
    assert [alert["text"].split(",")[0] for alert in accepted] == ["deal-pipeline: <b>Newco: new deal"]
    visit(page, home, "index")
    expect(page.locator("#changes tbody td:first-child")).to_have_text(list(sql(home, "FROM changes").name))
    expect(page.get_by_text("compare-mine: Which of your recipes")).to_be_visible()
