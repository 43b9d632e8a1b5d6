"""Thin data gives a forecast, or a plain reason why not."""

import numpy as np
import pandas as pd
import pytest

from deal_pipeline.api import sql
from deal_pipeline_tests.homes import home_of, made_up_deals, report

pytestmark = pytest.mark.slow

DEALS = made_up_deals()


def said(home, **tables):
    return report(home_of(home, "", **tables), "completion", "activism")


@pytest.mark.parametrize(
    "deals",
    [DEALS.assign(status="completed"), DEALS[:150], DEALS[:1], DEALS.assign(status="pending", resolved_on=pd.NaT)],
    ids=["one outcome", "one year", "one row", "all pending"],
)
def test_too_little_history_gives_the_reason(deals, tmp_path):
    words = said(tmp_path, deals=deals)
    assert "completion: no forecast" in words and "a forecast needs 100, with 10 of each kind" in words
    assert "activism: skipped, as there is no file in raw/companies/ or raw/campaigns/" in words
    assert sql(tmp_path, "FROM forecasts").empty
    assert sql(tmp_path, "FROM deal_sheet").failure_probability.isna().sum() == (deals.status == "pending").sum()


@pytest.mark.parametrize(
    "deals",
    [
        made_up_deals(60),
        DEALS[DEALS.announced_on.dt.year != 2018].assign(
            premium_pct=lambda rows: np.where(rows.announced_on > "2020", 30, np.nan)
        ),
        DEALS[["target_name", "status", "announced_on"]],
    ],
    ids=["300 rows", "an empty year and a column that is empty in training", "only the required columns"],
)
def test_little_data_gives_a_modest_forecast(deals, tmp_path):
    assert "forecasts for" in said(tmp_path, deals=deals)
    assert sql(tmp_path, "FROM forecasts").probability.between(0.02, 0.75).all()


def test_companies_with_nothing_but_a_ticker(tmp_path):
    companies = pd.DataFrame({"year": np.repeat([2018, 2019, 2020], 200), "ticker": [f"T{n}" for n in range(200)] * 3})
    campaigns = pd.DataFrame(
        {"ticker": companies.ticker[:45], "started_on": ["2019-12-01", "2020-12-01", "2021-12-01"] * 15}
    )
    assert "activism: " in said(tmp_path, companies=companies, campaigns=campaigns)
    assert sql(tmp_path, "FROM forecasts WHERE year = 2019").probability.tolist() == pytest.approx([15 / 200] * 185)
