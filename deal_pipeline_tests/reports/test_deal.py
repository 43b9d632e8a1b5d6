"""A deal's page, against the views."""

import pandas as pd
from playwright.sync_api import expect

from deal_pipeline.api import sql
from deal_pipeline_tests.browser import visit


def open_deal(page, home, deal):
    visit(page, home, "deal", f"?study=completion&year={deal.year}&id={deal.deal_id}")


def tooltips(page, selector):
    return page.locator(f"#history {selector} title").all_text_contents()


def test_a_pending_deal_s_page_has_the_sheet_s_figures_its_history_and_its_steps(page, built_home):
    query = "FROM deal_sheet WHERE expected_return_pct NOT NULL AND days_pending > 60 ORDER BY deal_id"
    deal = sql(built_home, query).iloc[0]
    open_deal(page, built_home, deal)
    chances = [deal.completion_probability, deal.outbid_probability, deal.break_probability]
    close = f"{deal.expected_close_on:%d %b %Y}".lstrip("0").replace("Sep", "Sept")
    expect(page.locator("#today .tiles b")).to_have_text(
        [*(f"{each:.1%}" for each in chances), f"{deal.spread_pct:.1f}%", close, f"{deal.expected_return_pct:.1f}%"]
    )

    odds = sql(built_home, f"FROM deal_odds WHERE deal_id = '{deal.deal_id}' ORDER BY day")
    lines = [odds.failure_probability, odds.break_probability, 1 - odds.implied_completion.dropna()]
    for place, line in enumerate(lines):
        assert [text.split()[-1] for text in tooltips(page, f"g.series-{place}")] == [f"{each:.1%}" for each in line]
    assert tooltips(page, "g.series-3")[-1].endswith(f"{deal.price_usd:.2f}")

    steps = sql(built_home, f"FROM deal_steps WHERE deal_id = '{deal.deal_id}' ORDER BY place")
    moves = [f"{100 * each:+.1f} pt".replace("+0.0", "0.0").replace("-0.0", "0.0") for each in steps.break_change[1:]]
    expect(page.locator("#steps td:nth-child(3)")).to_have_text(
        [f"{steps.break_change[0]:.1%}", *moves, f"{deal.break_probability:.1%}"]
    )

    news = sql(built_home, f"FROM news WHERE ticker = '{deal.target_ticker}' AND counts_on >= '{deal.announced_on}'")
    expect(page.locator("#events")).to_contain_text(news.headline[news.score.abs().idxmax()])
    assert len(tooltips(page, ".mark")) == page.locator("#events tbody tr").count()
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_outbid_deal_s_page_has_its_ending_its_rival_and_only_precedents_that_had_ended(page, built_home):
    query = (
        "FROM forecasts JOIN deals ON id = deal_id WHERE study = 'completion' AND ending = 'outbid' ORDER BY as_of DESC"
    )
    deal = sql(built_home, query).iloc[0]
    deals = sql(built_home, "FROM deals").set_index("deal_id")
    open_deal(page, built_home, deal)
    expect(page.locator("#ending")).to_contain_text(f"after {(deal.resolved_on - deal.announced_on).days} days")
    expect(page.locator("#today")).to_have_count(0)
    later = deals[(deals.target_name == deal.target_name) & (deals.announced_on > deal.announced_on)]
    expect(page.locator("#rivals")).to_contain_text(later.sort_values("announced_on").bidder_name.iloc[0])

    rows = [row.split("\t") for row in page.locator("#precedents tbody tr").all_inner_texts()]
    assert len(rows) == 5
    for name, announced, ending, *_ in rows:
        (past,) = deals[(deals.target_name == name) & (deals.announced_on == pd.Timestamp(announced))].itertuples()
        assert past.ending == ending and past.ending_known_on <= deal.as_of
