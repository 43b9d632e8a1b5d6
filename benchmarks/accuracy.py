"""Default forecasts beside the papers' recipes and AutoGluon, on the same folds, with paired intervals."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import automl, build_of, fresh_copy, print_table

from deal_pipeline.evaluation.metrics import mean_of, measure, resamples, with_intervals
from deal_pipeline.stages.fitting import stored_scores
from deal_pipeline.stages.folds import Fold, trainable
from deal_pipeline.stages.forecasting import FORECASTS
from deal_pipeline.stages.plan import plan_of

YEARS = {"activism": range(2019, 2022), "completion": range(2011, 2022), "takeover": range(2019, 2022)}
# The best published baseline on these files, the figure to reach, and the aim.
TARGETS = {
    ("activism", "roc_auc"): (0.730, 0.735, 0.76),
    ("activism", "lift"): (3.9, 4, 5.8),
    ("completion", "roc_auc"): (0.694, 0.72, 0.78),
    ("completion", "brier"): (0.0979, 0.094, 0.088),
    ("takeover", "roc_auc"): (0.685, 0.69, 0.74),
}
DIGITS = {"roc_auc": 3, "lift": 1, "brier": 4}


def scored(fold: Fold, with_peer: bool) -> pd.DataFrame:
    forecasts = fold.read("forecasts")
    rows = stored_scores(fold, "score").reset_index(drop=True).filter(["logit", "paper"])
    if with_peer:
        rows["AutoGluon"] = automl(fold)["scores"]
    return rows.assign(ours=forecasts.probability, outcome=forecasts.outcome).dropna(subset="outcome")


def draws_of(samples: list[pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {
        model: mean_of(
            measure(rows.outcome.to_numpy(), rows[model].to_numpy(), np.nan, resamples(len(rows), seed))
            for seed, rows in enumerate(samples)
        )
        for model in samples[0].columns.drop("outcome")
    }


def shown(draws: pd.DataFrame, metric: str, sign: str = "") -> str:
    value, low, high = (f"{each:{sign}.{DIGITS[metric]}f}" for each in with_intervals(draws[[metric]]).values())
    return f"{value} ({low} to {high})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path, help="the US market's home; it is copied, not changed")
    parser.add_argument("--no-peer", action="store_true", help="skip AutoGluon, which takes half an hour")
    options = parser.parse_args()
    build, figures, levels = build_of(fresh_copy(options.home, "accuracy")), [], []
    for study, years in YEARS.items():
        plan = plan_of(build, study)
        FORECASTS.ensure(plan, years)
        samples = [scored(fold, not options.no_peer) for fold in trainable(plan, years)]
        draws = draws_of(samples if plan.study.is_about_companies else [pd.concat(samples)])
        ours = draws.pop("ours")
        for (name, metric), targets in TARGETS.items():
            if name == study:
                row = {"study": study, "metric": metric, "ours": shown(ours, metric)}
                row |= {model: f"{each[metric][0]:.{DIGITS[metric]}f}" for model, each in draws.items()}
                row |= {
                    f"ours less {model}": shown(ours - draws[model], metric, "+")
                    for model in ("paper", "AutoGluon")
                    if model in draws
                }
                figures.append(row | dict(zip(("baseline", "reach", "aim"), map(str, targets), strict=True)))
        forecast, realised = ours.mean_forecast[0], ours.realised_rate[0]
        levels.append(
            {
                "study": study,
                "mean forecast": f"{forecast:.2%}",
                "realised": f"{realised:.2%}",
                "off by": f"{forecast / realised - 1:+.1%}",
            }
        )
    print_table(figures)
    print_table(levels)


if __name__ == "__main__":
    main()
