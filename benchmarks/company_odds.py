"""How well `company_odds` ranks companies from each quarter's end, against the last year-end's forecast.

python benchmarks/company_odds.py HOME [DAY ...]      the days' ROC AUC; by default, every quarter with known outcomes
python benchmarks/company_odds.py HOME --weights      what each kind of event was worth in 2018 and 2019

HOME must have been run.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from deal_pipeline import api
from deal_pipeline.features.companies import CompanyEvents
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.market import Market
from deal_pipeline.loading import market_of
from deal_pipeline.settings import load_settings
from deal_pipeline.studies import STUDIES
from deal_pipeline.training import company_odds as odds
from deal_pipeline.warehouse.store import Store

EARLY_YEARS = (2018, 2019)
DRAWS = 300
# The standard deviation of a weight before any data is seen, in log-odds.
PRIOR_SD = 0.5


def labelled(home: Path, market: Market) -> pd.DataFrame:
    """The view's rows between year-ends, each with its `outcome` and the year-end's `unchanged` forecast."""
    query = """SELECT o.*, f.probability AS unchanged FROM company_odds o
        LEFT JOIN forecasts f ON (f.study, f.year, f.id) = (o.study, o.model_year, o.id)
        WHERE dayofyear(o.as_of + 1) > 1"""
    parts = []
    for (day, year), rows in api.sql(home, query).groupby(["as_of", "model_year"]):
        companies = CrossSection(market, year, day).as_published.assign(as_of=day)
        events = CompanyEvents(companies, market)
        for study, of_study in rows.groupby("study"):
            outcome = events.within_a_year(STUDIES[study].requires[1]).set_axis(companies.ticker)
            parts.append(of_study.assign(outcome=of_study.id.map(outcome)))
    return pd.concat(parts, ignore_index=True).dropna(subset="outcome")


def comparison(rows: pd.DataFrame) -> dict:
    """Both forecasts' ROC AUC on the pooled rows, and the gain's 90% interval from draws of whole companies."""
    company, names = pd.factorize(rows.id)
    draws = np.random.default_rng(0).poisson(1, (DRAWS, len(names)))

    def auc(column: str, weight: np.ndarray | None = None) -> float:
        return roc_auc_score(rows.outcome, rows[column], sample_weight=weight)

    gains = [auc("probability", draw[company]) - auc("unchanged", draw[company]) for draw in draws]
    return {
        "rows": len(rows),
        "events": int(rows.outcome.sum()),
        "unchanged": f"{auc('unchanged'):.3f}",
        "company_odds": f"{auc('probability'):.3f}",
        "gain": "{:+.3f} to {:+.3f}".format(*np.quantile(gains, [0.05, 0.95])),
        "mean chance": f"{rows.probability.mean():.1%}",
        "realised": f"{rows.outcome.mean():.1%}",
    }


def accuracy(rows: pd.DataFrame) -> list[dict]:
    """On the companies that have both forecasts, and on those of them with no event of the study's own kind since."""
    table = []
    for study, of_study in rows.dropna(subset="unchanged").groupby("study"):
        has_had_one = of_study.events_since.str.get_dummies(", ")[odds.OWN_EVENT[study]] == 1
        table.append({"study": study, "companies": "all"} | comparison(of_study))
        table.append({"study": study, "companies": "with none since"} | comparison(of_study[~has_had_one]))
    return table


def weights(rows: pd.DataFrame) -> list[dict]:
    """A ridge logit on the events, with the rest of the forecast as its offset. A year's quarters count once."""
    table = []
    for study, of_study in rows.groupby("study"):
        used = pd.Series(odds.EVENT_WEIGHTS[study])
        flags = of_study.events_since.str.get_dummies(", ").reindex(columns=used.index, fill_value=0)
        offset = logit(of_study.probability) - flags @ used
        X = flags.assign(level=1).to_numpy(float)
        fitted = np.zeros(X.shape[1])
        for _ in range(20):
            chance = expit(offset + X @ fitted).to_numpy()
            slope = X.T @ (of_study.outcome - chance) / 3 - fitted / PRIOR_SD**2
            curvature = (X.T * chance * (1 - chance)) @ X / 3 + np.eye(len(fitted)) / PRIOR_SD**2
            fitted += np.linalg.solve(curvature, slope)
        errors = np.sqrt(np.diag(np.linalg.inv(curvature)))
        for place, kind in enumerate(used.index):
            found = f"{fitted[place]:+.2f} ± {errors[place]:.2f}"
            table.append(
                {"study": study, "event": kind, "rows": flags[kind].sum(), "fitted": found, "used": used[kind]}
            )
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("days", type=pd.Timestamp, nargs="*")
    parser.add_argument("--weights", action="store_true")
    options = parser.parse_args()
    tables = {asset: Store(options.home).years(asset) for asset in STUDIES["activism"].table_assets}
    rows = labelled(options.home, market_of(tables, load_settings(options.home), is_about_deals=False))
    if options.weights:
        print_table(weights(rows[rows.as_of.dt.year.isin(EARLY_YEARS)]))
    else:
        print_table(accuracy(rows[rows.as_of.isin(options.days)] if options.days else rows))


if __name__ == "__main__":
    main()
