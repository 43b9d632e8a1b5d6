"""How well `company_odds` ranks companies from each quarter's end, against the last year-end's forecast.

python benchmarks/company_odds.py HOME [DAY ...]      the days' ROC AUC; by default, every quarter with known outcomes
python benchmarks/company_odds.py HOME --events       what each kind of event was worth in 2018 and 2019

HOME must have been run.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table
from scipy.optimize import minimize
from sklearn.metrics import log_loss, roc_auc_score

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
        has_had_one = of_study.events_since.str.get_dummies(", ")[STUDIES[study].own_event] == 1
        table.append({"study": study, "companies": "all"} | comparison(of_study))
        table.append({"study": study, "companies": "with none since"} | comparison(of_study[~has_had_one]))
    return table


def event_chances(rows: pd.DataFrame) -> list[dict]:
    """The likeliest chance for each kind of event, given the rest of the forecast."""
    table = []
    for study, of_study in rows.groupby("study"):
        used = pd.Series(odds.EVENT_CHANCES[study])
        flags = of_study.events_since.str.get_dummies(", ")[used.index]
        escapes = (1 - of_study.probability) / (1 - flags * used).prod(axis=1)
        fit = minimize(loss, used, (flags, escapes, of_study.outcome), bounds=[(0, 0.5)] * len(used), tol=1e-12)
        for kind, fitted in zip(used.index, fit.x, strict=True):
            found = {"rows": flags[kind].sum(), "fitted": f"{fitted:.1%}", "used": f"{used[kind]:.0%}"}
            table.append({"study": study, "event": kind} | found)
    return table


def loss(chances: np.ndarray, flags: pd.DataFrame, escapes: pd.Series, outcome: pd.Series) -> float:
    return log_loss(outcome, 1 - escapes * (1 - flags * chances).prod(axis=1))


def calibration(rows: pd.DataFrame) -> list[dict]:
    bands = rows.groupby(["study", pd.cut(rows.probability, [0, 0.05, 0.1, 0.2, 1])])
    return [
        {"study": study, "chance": f"{band.left:.0%} to {band.right:.0%}", "rows": len(each)}
        | {"mean chance": f"{each.probability.mean():.1%}", "realised": f"{each.outcome.mean():.1%}"}
        for (study, band), each in bands
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("home", type=Path)
    parser.add_argument("days", type=pd.Timestamp, nargs="*")
    parser.add_argument("--events", action="store_true")
    options = parser.parse_args()
    tables = {asset: Store(options.home).years(asset) for asset in STUDIES["activism"].table_assets}
    rows = labelled(options.home, market_of(tables, load_settings(options.home)))
    if options.events:
        print_table(event_chances(rows[rows.as_of.dt.year.isin(EARLY_YEARS)]))
    else:
        rows = rows[rows.as_of.isin(options.days)] if options.days else rows
        print_table(accuracy(rows))
        print_table(calibration(rows))


if __name__ == "__main__":
    main()
