"""SHAP contributions in plain words."""

from typing import Any

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import ERA, Catalogue, Feature
from deal_pipeline.features.history import LOOK_BACK_YEARS
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.learning.frames import Array

REASONS = 3
RAISES, LOWERS = "▲", "▼"
NEGLIGIBLE = 0.005


def drivers(contributions: pd.DataFrame) -> pd.DataFrame:
    return contributions.drop(columns=[BASE, "study", "year", "id"], errors="ignore").fillna(0)


def strongest(values: Array, count: int) -> Array:
    places: Array = np.argsort(-np.abs(values), axis=1, kind="stable")[:, :count]
    return places


def plain_label(label: str) -> str:
    return label.replace("log10 of ", "").replace(", log10", "")


def plain_value(name: str, feature: Feature, value: Any) -> str | None:
    """As a reader would put it: an amount for its logarithm, and words for a flag."""
    if value != value or isinstance(value, str):
        return value if value == value else None
    if value in (0, 1) and {"is", "has", "assumes"}.intersection(name.split("_")):
        return "yes" if value else "no"
    if name.startswith("years_since_") and value == LOOK_BACK_YEARS:
        return f"none in {LOOK_BACK_YEARS} years"
    if name == "log_largest_deal" and value == 0:
        return "none"
    if feature.theme == ERA:
        return f"{value:.0f}"
    value = 10.0**value if "log10" in feature.label and name.startswith("log_") else value
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def in_words(name: str, feature: Feature, value: Any) -> str:
    if feature.ratio and value == value:
        measure, among = feature.label.split(", percentile in ")
        level = "low" if value < 100 / 3 else "high" if value > 200 / 3 else "middling"
        return f"{measure} is {level} for the {among} (percentile {value:.0f})"
    return f"{plain_label(feature.label)}: {plain_value(name, feature, value) or 'not known'}"


def top_reasons(contributions: pd.DataFrame, features: pd.DataFrame, catalogue: Catalogue) -> pd.Series:
    """For each row's strongest themes, the input that pushes hardest the way the theme does."""
    values = drivers(contributions)
    values = values[[name for name in values if catalogue[name].theme != ERA]]
    names, pushes = list(values), values.to_numpy()
    themes = list(pd.RangeIndex(len(names)).groupby(np.array([catalogue[name].theme for name in names])).values())
    totals, leaders = np.zeros((2, len(pushes), len(themes)))
    for theme, places in enumerate(themes):
        totals[:, theme] = pushes[:, places].sum(axis=1)
        leaders[:, theme] = places[(pushes[:, places] * np.sign(totals[:, [theme]])).argmax(axis=1)]
    chosen = np.take_along_axis(leaders, strongest(totals, REASONS), axis=1).astype(int)
    cells = [features[name].to_numpy() for name in names]

    def reason(row: int, place: int) -> str:
        words = in_words(names[place], catalogue[names[place]], cells[place][row])
        return f"{RAISES if pushes[row, place] > 0 else LOWERS} {words}"

    texts = [
        "; ".join(reason(row, place) for place in places if abs(pushes[row, place]) > NEGLIGIBLE)
        for row, places in enumerate(chosen.tolist())
    ]
    return pd.Series(texts, features.index, dtype="str")


def missing_pct(contributions: pd.DataFrame, features: pd.DataFrame) -> pd.Series:
    """The share of each row's model inputs that were missing."""
    used = contributions[list(drivers(contributions))].notna().set_axis(features.index)
    return 100 * (features[used.columns].isna() & used).sum(axis=1) / used.sum(axis=1)
