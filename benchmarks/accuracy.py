"""Default forecasts beside the papers' recipes and AutoGluon, on the same folds, with paired intervals."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import after_run, automl, fresh_copy, print_table, stored

from deal_pipeline.evaluation.metrics import mean_of, measure, resamples, with_intervals
from deal_pipeline.studies import STUDIES
from deal_pipeline.training.folds import Fold
from deal_pipeline.training.scores import by_recipe

YEARS = {"activism": range(2019, 2022), "completion": range(2011, 2022), "takeover": range(2019, 2022)}
# The best baselines that came with these files.
BASELINES = {
    ("activism", "roc_auc"): 0.730,
    ("activism", "lift"): 3.9,
    ("completion", "roc_auc"): 0.694,
    ("completion", "brier"): 0.0979,
    ("takeover", "roc_auc"): 0.685,
}
DIGITS = {"roc_auc": 3, "lift": 1, "brier": 4}


def scored(home: Path, study: str, year: int, with_peer: bool) -> pd.DataFrame:
    forecasts = stored(home, f"{study}/forecasts")[year].frame()
    rows = by_recipe(stored(home, f"{study}/scores")[year].frame()).reset_index(drop=True).filter(["logit", "paper"])
    if with_peer:
        rows["AutoGluon"] = automl(stored(home, f"{study}/split")[year].read(Fold))["scores"]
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
    home = after_run(fresh_copy(options.home, "accuracy"), *YEARS)
    figures = []
    levels = []
    for study, years in YEARS.items():
        samples = [scored(home, study, year, not options.no_peer) for year in years]
        draws = draws_of([pd.concat(samples)] if STUDIES[study].kind.pools_years else samples)
        ours = draws.pop("ours")
        for (name, metric), baseline in BASELINES.items():
            if name == study:
                row = {"study": study, "metric": metric, "ours": shown(ours, metric)}
                row |= {model: f"{each[metric][0]:.{DIGITS[metric]}f}" for model, each in draws.items()}
                row |= {
                    f"ours less {model}": shown(ours - draws[model], metric, "+")
                    for model in ("paper", "AutoGluon")
                    if model in draws
                }
                figures.append(row | {"baseline": str(baseline)})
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
