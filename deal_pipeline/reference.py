"""The list of features and of the views' columns, as Markdown. A view's columns are read from a built home."""

import sys
from pathlib import Path

from deal_pipeline import api
from deal_pipeline.plugins import OWN_STUDIES
from deal_pipeline.studies import STUDIES
from deal_pipeline.studies.study import Study
from deal_pipeline.warehouse.views import VIEWS

INTRODUCTION = """# Features and views

`make reference` writes this page from the code, and from a simulated home.
"""
FEATURES = """## Features

A [recipe](notebook.md#choosing-features) names features, themes or one feature set. "Sets" are those that hold the
feature; one that is in no set is used only by a recipe that names it. Your own columns have the theme `Your columns`.
"""
ABOUT_VIEWS = """## Views

[Reports](reports.md#sql) says what each view holds. `experiment_results` and `trials` gain further columns when an
experiment or a trial has run.
"""
# Its columns are the features, which are listed already.
FEATURES_VIEW = "`study`, `year`, `id`, each [feature](#features) above, and a column for each day's sentiment"


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _feature_table(study: Study) -> str:
    lines = ["| feature | theme | meaning | sets |", "|---|---|---|---|"]
    for name, feature in study.catalogue.items():
        sets = [each for each, members in study.feature_sets.items() if name in members]
        lines.append(f"| `{name}` | {feature.theme} | {feature.label} | {', '.join(sets)} |")
    return "\n".join(lines)


def _feature_sections() -> list[str]:
    """A section for each study. Studies with the same features share one."""
    studies_by_table: dict[str, list[str]] = {}
    for name in OWN_STUDIES:
        studies_by_table.setdefault(_feature_table(STUDIES[name]), []).append(name)
    return [f"### {' and '.join(names)}\n\n{table}\n" for table, names in studies_by_table.items()]


def _view_table(home: Path) -> str:
    lines = ["| view | columns |", "|---|---|"]
    for name in VIEWS:
        columns = FEATURES_VIEW if name == "features" else _listed(list(api.sql(home, f"FROM {name} LIMIT 0")))
        lines.append(f"| `{name}` | {columns} |")
    return "\n".join(lines) + "\n"


def reference(home: Path) -> str:
    """The page, given a home on which every study has run."""
    return "\n".join([INTRODUCTION, FEATURES, *_feature_sections(), ABOUT_VIEWS, _view_table(home)])


if __name__ == "__main__":
    print(reference(Path(sys.argv[1])), end="")
