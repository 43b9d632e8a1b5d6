"""A comparison of the user's recipes as a page, as CSV and LaTeX tables, and as SVG figures."""

import base64
from typing import Any

import pandas as pd

from deal_pipeline.evaluation.metrics import DRAWS, LABELS
from deal_pipeline.experiments.own_recipes import METRICS, RecipeComparison
from deal_pipeline.reports import plots
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.tables import DisplayColumn, Listing

LATEX_ESCAPES = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}
)
# Each metric, and then its difference from the baseline's.
FIGURES = {
    name: label
    for metric in METRICS
    for name, label in ((metric, LABELS[metric]), (f"{metric}_difference", "Difference"))
}


def _method(comparison: RecipeComparison, is_simulated: bool) -> str:
    """What the figures are, in a few sentences."""
    baseline = comparison.overall.iloc[0]
    years = comparison.tested_years
    span = f"{len(years)} years from {years[0]} to {years[-1]}" if len(years) > 1 else str(years[0])
    over_years = "pooled over the years" if comparison.is_pooled else "the mean of the years"
    return (
        f"{'Simulated data. ' if is_simulated else ''}"
        f"The study {comparison.study}, walk-forward in {span}: "
        f"{baseline.rows:,} rows with {baseline.events:,} events. "
        f"Figures are {over_years}, and differences are from {baseline.recipe}. "
        f"Intervals are 95%, from {DRAWS} bootstrap draws of the test rows, and paired for differences."
    )


def _csv(rows: pd.DataFrame, is_simulated: bool) -> bytes:
    rows = rows.assign(is_simulated=is_simulated)
    return Listing(rows, [DisplayColumn(name, name) for name in rows]).as_csv()


def _latex(comparison: RecipeComparison, name: str, is_simulated: bool) -> bytes:
    """A booktabs table with two lines a recipe: its figures, and their intervals."""

    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    body = []
    for place, row in enumerate(comparison.overall.to_dict("records")):
        figures = [row["recipe"].translate(LATEX_ESCAPES)]
        intervals = [""]
        for figure in FIGURES:
            # The baseline has no difference from itself.
            is_shown = place > 0 or figure in METRICS
            digits = 4 if figure.startswith("brier") else 3
            value, low, high = (f"{row[figure + end]:.{digits}f}" for end in ("", "_low", "_high"))
            figures.append(f"${value}$" if is_shown else "")
            intervals.append(rf"{{\tiny $[{low}, {high}]$}}" if is_shown else "")
        body += [line(figures), line(intervals)]
    caption = " ".join([_method(comparison, is_simulated), *comparison.notes])
    lines = [
        r"% Needs \usepackage{booktabs}",
        r"\begin{table}",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{caption.translate(LATEX_ESCAPES)}}}",
        rf"\label{{tab:{name}}}",
        rf"\begin{{tabular}}{{l{'c' * len(FIGURES)}}}",
        r"\toprule",
        line(["Recipe", *FIGURES.values()]),
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "".join(f"{each}\n" for each in lines).encode()


@plots.plot
def _differences(axes: Any, overall: pd.DataFrame, title: str) -> None:
    others = overall[1:]
    axes.axvline(0, color=plots.MUTED, linestyle="--")
    axes.hlines(others.index, others.roc_auc_difference_low, others.roc_auc_difference_high, color=plots.ACCENT)
    axes.plot(others.roc_auc_difference, others.index, "o", color=plots.ACCENT)
    axes.set_yticks(others.index, others.recipe)
    axes.set(xlabel=f"ROC AUC less that of {overall.recipe[0]},\nwith its paired 95% interval", title=title)
    axes.set_ylim(len(overall) - 0.5, 0.5)


@plots.plot
def _by_year(axes: Any, yearly: pd.DataFrame, title: str) -> None:
    recipes = yearly.groupby("recipe", sort=False)
    curves = [axes.plot(rows.year.astype(int), rows.roc_auc, "o-", linewidth=1.4)[0] for _, rows in recipes]
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.set(xlabel="Test year", ylabel="ROC AUC", title=title)
    axes.legend(curves, yearly.recipe.unique())


def _svg(address: str) -> bytes:
    """The image that a plot's `data:` address holds."""
    return base64.b64decode(address.partition(",")[2])


def comparison_files(name: str, comparison: RecipeComparison, is_simulated: bool) -> dict[str, bytes]:
    """Every file of a comparison, by its name under reports/."""
    title = "Simulated data" if is_simulated else ""
    differences = _differences(comparison.overall, title)
    by_year = _by_year(comparison.yearly, title)
    files = {
        f"{name}.csv": _csv(comparison.overall.drop(columns=["year", "note"]), is_simulated),
        f"{name}.tex": _latex(comparison, name, is_simulated),
        f"{name}.svg": _svg(differences),
        f"{name}.years.csv": _csv(comparison.yearly, is_simulated),
        f"{name}.years.svg": _svg(by_year),
    }
    columns = [
        DisplayColumn("recipe", "Recipe"),
        *(DisplayColumn(figure, label, "metric") for figure, label in FIGURES.items()),
    ]
    yearly_columns = [DisplayColumn("year", "Year", "year"), *columns, DisplayColumn("note", "Note", "words")]
    page = render(
        "comparison",
        name,
        is_simulated,
        method=_method(comparison, is_simulated),
        notes=comparison.notes,
        downloads=list(files),
        overall=Listing(comparison.overall, columns),
        yearly=Listing(comparison.yearly, yearly_columns),
        images={"Differences from the baseline": differences, "Year by year": by_year},
    )
    return files | {f"{name}.html": page}


def comparison_lines(comparison: RecipeComparison, is_simulated: bool) -> list[str]:
    """What the command says: each recipe's ROC AUC, and its difference from the baseline's."""
    width = comparison.overall.recipe.str.len().max()
    lines = []
    for row in comparison.overall.itertuples():
        interval = f"({row.roc_auc_difference_low:+.3f} to {row.roc_auc_difference_high:+.3f})"
        difference = f"{row.roc_auc_difference:+.3f} {interval}" if row.Index else "baseline"
        lines.append(f"  {row.recipe:{width}}  ROC AUC {row.roc_auc:.3f}  {difference}")
    return [_method(comparison, is_simulated), *lines, *comparison.notes]
