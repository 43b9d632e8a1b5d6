"""What the pages conclude from figures."""

import pandas as pd
import pytest

from deal_pipeline.api import sql
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports.accuracy import against_the_logit, at_age
from deal_pipeline.reports.answers import answer
from deal_pipeline.reports.audit import audit_page
from deal_pipeline.warehouse.store import WHOLE, Store
from deal_pipeline.warehouse.views import of_frames


@pytest.mark.parametrize(
    ("lead", "words"),
    [(0.03, "leads the logit by 0.030 of ROC AUC, which is beyond noise"), (0.01, "within noise"), (-0.03, "trails")],
)
def test_a_lead_is_beyond_noise_only_if_its_interval_leaves_out_zero(lead, words):
    figures = {"lead_over_logit": lead, "lead_over_logit_low": lead - 0.02, "lead_over_logit_high": lead + 0.02}
    assert words in against_the_logit(pd.DataFrame([{"recipe": "forecast", **figures}]))


def test_a_deal_is_judged_by_deals_of_its_age():
    by_day = {0: 0.72, 30: 0.68, 180: 0.6}
    assert at_age(400, by_day) == "Past odds on day 180, the last that is checked: ROC AUC 0.60."
    assert at_age(25, by_day) == "Past odds on day 30: ROC AUC 0.68."
    assert "not been measured" in at_age(25, {})


@pytest.mark.parametrize(
    ("name", "recipes", "noise", "words"),
    [
        ("deal-networks", ["framework 1 / none / f1", "logit"], 0.01, "Does a network beat a logit? Yes"),
        (
            "deal-networks",
            ["framework 1 / none / f1", "logit"],
            0.2,
            "Does a network beat a logit? No clear difference",
        ),
        ("deal-networks", ["logit", "framework 1 / none / f1"], 0.01, "Does a network beat a logit? No, it is worse"),
        ("deal-networks", ["logit", "framework 1 / none / f1"], 0.01, "Does sentiment help a network? Not tested"),
        ("deal-networks", ["framework 3 / none / f1", "framework 1 / none / f1"], 0.01, "help a network? Yes"),
        ("partial-sigmoid", ["3 neurons / plain sigmoid, threshold 1/3", "3 neurons / n = 2"], 0.01, "No, it is worse"),
        ("activist-grid", ["knn / smote / logit", "mean / smote / logit"], 0.01, "on average: knn 0.700, mean 0.600"),
    ],
)
def test_an_experiment_answers_its_own_question(name, recipes, noise, words):
    experiment = EXPERIMENTS[name]
    gaps = {"gap_low": [0, -0.1 - noise], "gap_high": [0, -0.1 + noise], "within_noise": [True, noise > 0.1]}
    metric = experiment.ranked_by
    board = pd.DataFrame({"recipe": recipes, metric: [0.7, 0.6], f"{metric}_low": 0.5, f"{metric}_high": 0.8, **gaps})
    assert words in " ".join(answer(experiment, experiment.design(1, True), board))


def test_the_audit_gives_one_account_of_all_withheld_columns(_refreshed):
    deals = Store(_refreshed).years("valid_deals")[WHOLE].read(ValidTable)
    deals.files[0].columns += [("Final price", "withheld", "set later"), ("Colour", "unknown", "")]
    found = {
        name: [sql(_refreshed, f"FROM {name}")] for name in ("rejects", "conflicts", "left_out", "drift", "match_rates")
    }
    leaks = pd.DataFrame({"study": "completion", "year": [2019, 2020], "feature": "fee", "reason": "too good"})
    with of_frames(found | {"withheld": [leaks]}) as views:
        page = audit_page(views, {"deals": deals}, {"completion": ["is_hostile", "payment"]}, False).decode()
    assert "4 in all: 1 by the vendor&#39;s layout, 1 by the leak audit, 2 by your settings." in page
    assert '"values":["fee","is_hostile","payment","Final price"]' in page
    assert '"values":["Colour"]' in page
