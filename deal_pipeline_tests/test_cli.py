"""The commands, as users type them."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from deal_pipeline import api, cli
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.files import listing
from deal_pipeline_tests.homes import TODAY, command, home_of, made_up_deals

CONTRACT = {
    "deals": "deal_id, target_name, announced_on, resolved_on, value_musd, status",
    "companies": "year, ticker, name",
    "campaigns": "ticker, started_on",
    "rejects": "table_name, file, row_number, reason",
    "scores": "study, recipe, year, id, score",
    "forecasts": "study, year, id, as_of, probability, outcome",
    "contributions": "study, year, id, feature, log_odds",
    "experiment_results": "experiment, year, recipe, roc_auc",
    "deal_sheet": "deal_id, days_pending, failure_probability, expected_close_on",
}


def csv_of(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"id": str})


def test_the_choices_on_offer_are_those_that_exist():
    assert (tuple(STUDIES), tuple(EXPERIMENTS)) == (cli.STUDIES, cli.EXPERIMENTS)


def test_the_views_have_their_columns_before_and_after_a_run(built_home, tmp_path):
    (tmp_path / "raw").mkdir()
    for view, columns in CONTRACT.items():
        for home in (tmp_path, built_home):
            assert ", ".join(api.sql(home, f"SELECT {columns} FROM {view}")) == columns
    assert (
        command("sql", built_home, "SELECT announced_on FROM deals WHERE deal_id = 'X1'", "--csv").stdout
        == "announced_on\n2024-06-01\n"
    )


def test_contributions_add_up_to_every_forecast(built_home):
    rows = api.sql(
        built_home,
        "SELECT study, probability, sum(log_odds) AS total FROM forecasts LEFT JOIN contributions USING (study, year, id) GROUP BY study, year, id, probability",
    )
    assert set(rows.study) == set(STUDIES)
    np.testing.assert_allclose(expit(rows.total), rows.probability, atol=1e-9)


def test_forecasts_come_near_the_simulator_s_true_chances(built_home):
    truth = pd.read_parquet(built_home / "simulated/truth.parquet").rename(columns={"probability": "truth"})
    rows = api.sql(built_home, "FROM forecasts WHERE outcome IS NOT NULL AND study = 'completion'").merge(truth)
    assert roc_auc_score(rows.outcome, rows.probability) > roc_auc_score(rows.outcome, rows.truth) - 0.15
    assert rows.probability.mean() == pytest.approx(rows.truth.mean(), rel=0.25)


def test_the_deal_sheet_holds_every_pending_deal(built_home):
    sheet = api.sql(built_home, "FROM deal_sheet").set_index("deal_id")
    assert set(sheet.index) == set(api.sql(built_home, "FROM deals WHERE status = 'pending'").deal_id)
    assert (sheet.as_of == "2024-06-30").all()
    assert sheet.days_pending["X1"] == 29 and sheet.failure_probability.between(0, 1).all()
    assert ((sheet.close_from <= sheet.expected_close_on) & (sheet.expected_close_on > sheet.as_of)).all()


def test_a_refresh_with_nothing_new_builds_nothing(built_home):
    before = listing(built_home)
    result = command("run", built_home, "--as-of", TODAY)
    assert "Nothing is new" in result.stderr and "(simulated)" in result.stdout and listing(built_home) == before


def test_inspect_prints_the_rows_of_the_view(built_home):
    printed = command("inspect", built_home / "raw/campaigns/simulated-campaigns.csv", "--table", "campaigns", "--csv")
    viewed = command("sql", built_home, "FROM campaigns", "--csv")
    assert sorted(printed.stdout.splitlines()) == sorted(viewed.stdout.splitlines())


def test_csv_is_exact_for_programs_and_safe_for_spreadsheets(built_home):
    query = "SELECT target_name, -1 FROM deals WHERE deal_id = 'X/2#'"
    assert [command("sql", built_home, query, option).stdout.split()[1] for option in ("--csv", "--spreadsheet")] == [
        "=SUM(A1),-1",
        "'=SUM(A1),-1",
    ]


def test_score_gives_a_row_of_the_home_its_stored_forecast_and_writes_nothing(built_home, tmp_path):
    before = listing(built_home)
    deals = api.sql(built_home, "FROM deals WHERE announced_on > '2022-06-01' ORDER BY hash(deal_id) LIMIT 30")
    deals.drop(columns=["status", "resolved_on", "outcome_known_on"]).to_csv(tmp_path / "deals.csv", index=False)
    companies = api.sql(built_home, "FROM companies WHERE year = 2023 LIMIT 5")
    scored = pd.concat(
        [csv_of(command("score", built_home, tmp_path / "deals.csv", "--csv")), api.score(built_home, companies)]
    )
    both = (
        scored.dropna(subset="probability")
        .assign(year=lambda rows: rows.model_year.astype(int))
        .merge(api.sql(built_home, "FROM forecasts"), on=["study", "year", "id"])
    )
    assert set(both.study) == set(STUDIES) and len(both) > 35 and both.reasons.notna().all()
    np.testing.assert_allclose(both.probability_x, both.probability_y, atol=1e-6)
    assert listing(built_home) == before


def test_score_names_the_columns_that_have_no_part_in_the_model(_refreshed):
    given = {"target_name": "New", "announced_on": "2021-01-15", "status": "Under review", "value_musd": 900}
    scored = api.score(_refreshed, pd.DataFrame([given | {"is_hostile": 0, "is_auction": 1, "has_cash": 0}]))
    assert scored.warning.tolist() == ["columns with no part in the completion model: status, is_auction, has_cash"]


def test_the_front_page_names_a_stale_table_and_stops_with_the_data(_refreshed):
    page = (_refreshed / "reports/index.html").read_text("utf-8")
    assert "The deals table is stale: it ends on 2020-12-31" in page
    last_day = api.sql(_refreshed, "SELECT max(resolved_on) FROM deals").iloc[0, 0]
    assert f"As of {last_day.day} {last_day:%B %Y}" in page


def test_score_takes_a_new_deal_and_says_why_it_cannot_take_others(built_home, tmp_path):
    text = "target_name,announced_on,is_hostile\nCalm,2024-06-20,0\nFierce,2024-06-20,1\nAncient,1999-01-31,0\nUndated,,0\n"
    (tmp_path / "new.csv").write_text(text)
    scored = api.score(built_home, tmp_path / "new.csv", "completion")
    assert scored.probability[1] > scored.probability[0] and "Hostile: yes" in scored.reasons[1]
    assert scored.note[2:].tolist() == ["it is older than the first model", "row 5: announced_on is empty"]
    assert "chance of failure" in command("score", built_home, tmp_path / "new.csv").stdout


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        (["run", "nowhere"], "", "no raw/ folder"),
        (["run", ".", "--years", "2021:2019"], "", "first and last year"),
        (["run", ".", "--as-of", "2999-01-01"], "", "in the future"),
        (["sql", ".", "FROM forcasts"], "", "The views are"),
        (["run", "."], "sed = 1", "sed: Extra inputs"),
        (["run", "."], "[deals", "not valid UTF-8 TOML"),
        (["run", "."], 'studies.completion.recipes.mine.model = "lightgmb"', "recipe 'mine' of completion"),
        (["score", ".", "raw/deals/deals.csv"], "", "has no model"),
        (["demo", "."], "", "not the demo's own file"),
    ],
)
def test_a_failure_names_its_cause(arguments, settings, cause, tmp_path):
    home = home_of(tmp_path, settings, deals=made_up_deals(5))
    assert cause in command(*arguments, succeeds=False, cwd=home).stderr


def test_an_unusable_table_blocks_what_is_downstream(tmp_path):
    home = home_of(tmp_path, deals=made_up_deals().drop(columns="status"))
    assert "raw/deals/deals.csv: no column gives status" in command("run", home, succeeds=False).stderr
    assert not (home / "warehouse/studies").exists()
