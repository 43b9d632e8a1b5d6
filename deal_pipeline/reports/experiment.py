"""An experiment's page."""

from typing import Any

import pandas as pd

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.experiments.comparing import Comparison
from deal_pipeline.experiments.experiment import Design, Experiment
from deal_pipeline.reports import listings, plots
from deal_pipeline.reports.answers import answer
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.recipes import MEANING, meanings
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.studies import STUDIES


def _year_section(experiment: Experiment, design: Design, year: int, comparison: Comparison) -> dict[str, Any]:
    parts = comparison.exhibits
    labels = {name: feature.label for name, feature in STUDIES[experiment.study].catalogue.items()}
    board = comparison.board
    verdict = board.within_noise.map({True: "within noise", False: "worse"}).mask(board.index == 0, "best")
    metrics = sorted(listings.METRICS, key=lambda column: column.name != experiment.ranked_by)
    over_seeds = [
        DisplayColumn("worst_seed", "Worst seed", "metric"),
        DisplayColumn("best_seed", "Best seed", "metric"),
    ]
    columns = [
        DisplayColumn("recipe", "Recipe"),
        metrics[0],
        *(over_seeds if board.seeds[0] > 1 else []),
        DisplayColumn("gap", "Gap to the best", "metric"),
        DisplayColumn("verdict", "Verdict"),
        *metrics[1:],
        MEANING,
        DisplayColumn("note", "Note", "words"),
    ]
    images = {}
    if "shap" in parts:
        images[f"SHAP of the best: {board.recipe[0]}"] = plots.shap_bar(parts["shap"], parts["values"], labels)
        images["The same, row by row"] = plots.shap_beeswarm(parts["shap"], parts["values"], labels)
    if "coefficients" in parts:
        rows = parts["coefficients"]
        values = rows.coefficient.set_axis(rows.feature.replace(labels))
        images[f"Scaled coefficients: {rows.recipe[0]}"] = plots.bars(
            values[~values.index.duplicated(keep=False)], "Log-odds for one standard deviation"
        )
    if "shares" in parts:
        curves = parts["shares"].rename(columns={"pca": "PCA: explained variance", "mca": "MCA: inertia"})
        images["What the components keep"] = plots.lines(curves.set_axis(curves.index + 1), "Components", "Share kept")
    agreement = parts.get("agreement", pd.DataFrame())
    return {
        "year": year,
        "comparison": comparison,
        "answer": answer(experiment, design, board),
        "best": board.recipe[0],
        "split": board.split[0],
        "tied": int(board.within_noise.sum()) - 1,
        "board": Listing(
            board.assign(verdict=verdict, meaning=board.recipe.map(meanings(design.recipes))), columns, page_rows=35
        ),
        "dropped": Listing(
            comparison.dropped.assign(label=comparison.dropped.feature.map(labels)),
            [
                DisplayColumn("feature", "Column"),
                DisplayColumn("label", "Meaning", "words"),
                DisplayColumn("reason", "Why", "words"),
                DisplayColumn("recipes", "Recipes that lack it", "count"),
            ],
        ),
        "images": images,
        "agreement": Listing(
            agreement, [DisplayColumn(name, name, "text" if name == "recipe" else "number") for name in agreement]
        ),
    }


def experiment_page(experiment: Experiment, design: Design, years: dict[int, Comparison], is_simulated: bool) -> bytes:
    return render(
        "experiment",
        experiment.name,
        is_simulated,
        experiment=experiment,
        design=design,
        # A year's warning stands beside its figures.
        notes=[note for note in design.notes if all(note != each.warning for each in years.values())],
        ranked_by=LABELS[experiment.ranked_by],
        years=[_year_section(experiment, design, year, years[year]) for year in sorted(years, reverse=True)],
    )
