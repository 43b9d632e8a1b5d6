"""Homes whose files are each sound, and together would mislead."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from deal_pipeline import api
from deal_pipeline.errors import PipelineError
from deal_pipeline_tests.homes import ONE_LOGIT, build, examples_in, folds_in, forecast, home_of, made_up_deals, report

pytestmark = pytest.mark.slow

DEALS = made_up_deals()
COMPANIES = pd.DataFrame({"year": np.repeat(range(2016, 2020), 200), "ticker": [f"T{n}" for n in range(200)] * 4})


def campaigns_in(*years):
    return pd.DataFrame(
        [{"ticker": f"T{30 * (year % 4) + n}", "started_on": f"{year}-03-01"} for year in years for n in range(30)]
    )


def labelled_years(home, **options):
    return sorted(examples_in(home, "activism", **options).rows.dropna(subset="outcome").year.unique())


def test_a_vendor_s_file_of_one_outcome_is_refused_beside_another_s(tmp_path):
    headers = {
        "deal_id": "Deal Number",
        "target_name": "Target name",
        "status": "Deal status",
        "announced_on": "Announced date",
    }
    home_of(tmp_path, deals=DEALS)
    DEALS.query("status == 'completed'")[list(headers)].rename(columns=headers).to_csv(tmp_path / "raw/deals/won.csv")
    with pytest.raises(PipelineError, match=r"won\.csv: its deals all have one outcome"):
        forecast(home_of(tmp_path))


def test_a_year_with_no_events_gives_no_labels(tmp_path):
    assert labelled_years(home_of(tmp_path, companies=COMPANIES, campaigns=campaigns_in(2017, 2019, 2020, 2021))) == [
        2016,
        2018,
        2019,
    ]


def test_events_that_start_in_the_autumn_do_not_label_that_year(tmp_path):
    campaigns = pd.DataFrame({"ticker": "T1", "started_on": pd.date_range("2017-10-01", "2019-12-31", freq="4D")})
    assert labelled_years(home_of(tmp_path, companies=COMPANIES, campaigns=campaigns)) == [2017, 2018]
    assert labelled_years(home_of(tmp_path, "campaigns.complete_from = 2017-01-01")) == [2016, 2017, 2018]


def test_a_screen_shows_who_has_had_a_campaign_since_the_snapshot(tmp_path):
    campaigns = campaigns_in(2017, 2018, 2019, 2020).assign(ended_on=lambda rows: rows.started_on)
    report(home_of(tmp_path, companies=COMPANIES, campaigns=campaigns), "activism")
    since = pd.read_csv(tmp_path / "reports/activism.csv").set_index("id").campaign_on.dropna()
    assert since.to_dict() == {f"T{n}": "2020-03-01" for n in range(30)}


def test_a_replay_that_hides_only_outcomes_is_backdated_and_an_assumed_deal_is_not_open(tmp_path):
    deals = DEALS.assign(status=DEALS.status.mask(DEALS.index == 300, "unknown"))
    build(home_of(tmp_path, deals=deals), "completion/published", as_of=date(2021, 1, 2))
    published = api.sql(tmp_path, "FROM published WHERE study = 'completion'").set_index("id")
    assert published.is_backdated.all() and published.was_open.any() and not published.was_open["D300"]


def test_a_study_built_with_other_settings_is_called_outdated(tmp_path):
    report(home_of(tmp_path, deals=DEALS))
    assert "Built from earlier" not in (tmp_path / "reports/index.html").read_text()
    build(home_of(tmp_path, f"seed = 1\n{ONE_LOGIT}"), "site")
    assert "Built from earlier files, settings or code: completion" in (tmp_path / "reports/index.html").read_text()


def test_a_run_names_misplaced_files_and_columns_that_come_too_late(tmp_path):
    late = '[deals.features]\ngo_shop = { kind = "flag", known = "announcement", known_after_days = 5 }'
    said = report(home_of(tmp_path, ONE_LOGIT + late, deals=DEALS.assign(go_shop=1), activists=campaigns_in(2017)))
    assert "are: raw/activists/activists.csv" in said and "known after the forecast: go_shop" in said


def test_withholding_a_ratio_withholds_its_ranks(tmp_path):
    companies = COMPANIES.assign(
        market_cap_musd=COMPANIES.index % 11, board_size=COMPANIES.index % 7, sector="S", industry="I"
    )
    home_of(
        tmp_path,
        'studies.activism.withhold = ["market_cap_musd"]',
        companies=companies,
        campaigns=campaigns_in(2017, 2018),
    )
    columns = folds_in(tmp_path, "activism")[2017].columns
    assert "board_size_in_year" in columns and not [name for name in columns if name.startswith("market_cap")]


def test_an_as_of_date_does_not_shorten_what_the_events_cover(tmp_path):
    home = home_of(tmp_path, companies=COMPANIES, campaigns=campaigns_in(2017, 2018, 2019))
    assert labelled_years(home, as_of=date(2018, 12, 31)) == [2016, 2017]


def test_rumours_that_all_became_deals_are_not_forecast(tmp_path):
    home = home_of(tmp_path, deals=DEALS.assign(rumoured_on=DEALS.announced_on - pd.Timedelta(days=30)))
    assert "rumour: skipped, as the files keep only rumours that became deals" in report(home, "rumour")


def test_a_deals_file_with_no_announced_deal(tmp_path):
    report(home_of(tmp_path, deals=DEALS.assign(status="rumoured")))
    assert "has no row for this study" in (tmp_path / "reports/deal_sheet.html").read_text()


def test_the_sheet_keeps_near_the_deals_end_and_takes_a_newer_export_s_offer(tmp_path):
    deals = DEALS.assign(target_ticker=DEALS.deal_id, offer_price_usd=10)
    deals.loc[748:, ["status", "announced_on", "resolved_on"]] = "pending", pd.Timestamp("2020-12-01"), pd.NaT
    days = pd.bdate_range("2020-11-01", "2023-12-31")
    prices = pd.concat(
        pd.DataFrame({"ticker": ticker, "traded_on": days, "close_usd": np.where(days < "2020-12-01", 8, 9.5)})
        for ticker in ("D748", "D749")
    )
    home_of(tmp_path, deals=deals, prices=prices)
    deals[749:].assign(offer_price_usd=14).to_csv(tmp_path / "raw/deals/older.csv", index=False)
    prices.assign(company_id=prices.ticker + "X").to_csv(tmp_path / "raw/prices/again.csv", index=False)
    build(home_of(tmp_path), "completion/deal_sheet")
    sheet = api.sql(tmp_path, "FROM deal_sheet").set_index("deal_id")
    assert (sheet.as_of == deals.resolved_on.max() + pd.Timedelta(days=35)).all()
    assert sheet.implied_completion["D748"] == 0.75
    assert sheet.spread_pct["D749"] == pytest.approx(100 * (10 / 9.5 - 1)) and pd.notna(sheet.revised_on["D749"])


def test_score_says_what_it_could_not_read_and_refuses_models_of_other_settings(tmp_path):
    forecast(home_of(tmp_path, deals=DEALS))
    new = pd.DataFrame({"target_name": ["A"], "announced_on": "2024-01-31", "is_hostile": "very", "Size": 5})
    warning = api.score(tmp_path, new).warning[0]
    assert all(words in warning for words in ("history ends on 2021", "not used: Size", "1 unreadable in is_hostile"))
    home_of(tmp_path, ONE_LOGIT.replace("[studies.rumour]", "decision_lag_days = 31\n[studies.rumour]"))
    with pytest.raises(PipelineError, match="other settings"):
        api.score(tmp_path, new)


def test_score_reads_a_category_in_the_home_s_spelling(tmp_path):
    forecast(home_of(tmp_path, deals=DEALS.assign(target_country=np.where(DEALS.is_hostile, "GB", "US"))))
    chances = [
        api.score(
            tmp_path, pd.DataFrame({"target_name": ["A"], "announced_on": "2020-01-31", "target_country": country})
        ).probability[0]
        for country in ("GB", "gb", "US")
    ]
    assert chances[0] == chances[1] > chances[2]


def test_a_rumour_before_the_first_deal_and_a_forecast_after_the_last_have_their_years(tmp_path):
    deals = made_up_deals(years=range(2018, 2021))
    deals.loc[0, "rumoured_on"] = pd.Timestamp("2017-11-01")
    options = ONE_LOGIT.replace("[studies.rumour]", "decision_lag_days = 31\n[studies.rumour]")
    said = report(home_of(tmp_path, f"first_year = 2018\n{options}", deals=deals), "completion", "rumour")
    assert "to 2021, as of" in said and "rumour: no forecast. For 2017" in said
