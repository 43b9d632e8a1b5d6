"""SHAP values as reasons: by theme and by input, in points of probability."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import expit

from deal_pipeline.evaluation.wording import plain_label, plain_percentiles, plain_values
from deal_pipeline.features.catalogue import ERA, Catalogue
from deal_pipeline.features.history import LOOK_BACK_YEARS
from deal_pipeline.learning.classifier import BASE

REASONS = 3
RAISES = "▲"
LOWERS = "▼"
# A smaller effect would be shown as 0.0 points.
NEGLIGIBLE = 0.0005
# Categories that stand for a missing value.
NOT_STATED = r"not stated|no value|no price per share|^unnamed$"


def drivers(contributions: pd.DataFrame) -> pd.DataFrame:
    """The features' SHAP values alone, in log-odds."""
    return contributions.drop(columns=[BASE, "study", "year", "id"], errors="ignore").fillna(0)


def _is_missing(features: pd.DataFrame) -> pd.DataFrame:
    """Whether each cell is empty, or only says that something was not stated."""
    unstated = {name: text.str.contains(NOT_STATED, na=True) for name, text in features.select_dtypes("str").items()}
    if "has_offer_price" in features:
        unstated["has_offer_price"] = features.has_offer_price != 1
    return features.isna().assign(**unstated)


@dataclass(frozen=True)
class Attribution:
    """Forecasts, each split into a starting chance and the effects of its known inputs. All are shares of 1.

    An input is a feature together with its percentiles. The start and the effects add up to the forecast.
    """

    start: pd.Series
    # The part of the start that comes from the year and from missing inputs, neither of which is a reason.
    unexplained: pd.Series
    # One column an input.
    effects: pd.DataFrame
    # The inputs' values, and the percentiles that the models used.
    values: pd.DataFrame
    catalogue: Catalogue

    @classmethod
    def of(cls, contributions: pd.DataFrame, features: pd.DataFrame, catalogue: Catalogue) -> Attribution:
        """`contributions` and `features` hold the same rows in the same order."""
        shap_values = drivers(contributions).astype(float).set_axis(features.index)
        log_odds = shap_values.T.groupby(lambda name: catalogue[name].ratio or name).sum().T
        base = contributions[BASE].to_numpy(float)
        total = log_odds.sum(axis=1)
        # One rate turns all of a row's log-odds into probability, so the order of its inputs does not matter.
        rate = ((expit(base + total) - expit(base)) / total).where(total.abs() > 1e-6, expit(base) * expit(-base))
        effects = log_odds.mul(rate, axis=0)
        eras = {name: True for name in effects if catalogue[name].theme == ERA}
        known = effects.where(~_is_missing(features[effects.columns]).assign(**eras).to_numpy(bool), 0)
        unexplained = (effects - known).sum(axis=1)
        values = features[effects.columns.union(shap_values.columns)]
        return cls(expit(base) + unexplained, unexplained, known, values, catalogue)

    @cached_property
    def themes(self) -> pd.DataFrame:
        """The sum of each theme's effects, one column a theme."""
        sums = self.effects.T.groupby(lambda name: self.catalogue[name].theme).sum().T
        return sums.drop(columns=ERA, errors="ignore")

    @cached_property
    def citable(self) -> pd.DataFrame:
        """The effects that can be given as reasons: `row`, `input`, `theme` and `effect`, largest first."""
        effects = self.effects.copy()
        for name in effects.filter(regex="^years_since_"):
            # The cap means "never, or long ago", which the counts of events say better.
            effects.loc[self.values[name] >= LOOK_BACK_YEARS, name] = 0
        rows, places = np.nonzero(effects.abs().to_numpy() >= NEGLIGIBLE)
        themes = pd.Index([self.catalogue[name].theme for name in effects], dtype="str")
        cells = {"row": rows, "input": effects.columns[places], "theme": themes[places]}
        long = pd.DataFrame(cells | {"effect": effects.to_numpy()[rows, places]})
        return long.sort_values("effect", key=abs, ascending=False, kind="stable")

    def leaders(self, count: int) -> pd.DataFrame:
        """For each row's strongest themes, the row of `citable` that does most to give the theme its `total`."""
        inputs = self.citable
        inputs = inputs.assign(total=self.themes.to_numpy()[inputs.row, self.themes.columns.get_indexer(inputs.theme)])
        agreeing = inputs[(inputs.effect * inputs.total > 0) & (inputs.total.abs() >= NEGLIGIBLE)]
        leaders = agreeing.drop_duplicates(["row", "theme"])
        return leaders.sort_values("total", key=abs, ascending=False, kind="stable").groupby("row").head(count)

    def in_words(self, chosen: pd.DataFrame) -> pd.DataFrame:
        """Some rows of `citable`, each with its input's `label`, `value` and `percentile`."""
        labels, values, percentiles = np.full((3, len(chosen)), None, object)
        for name, places in chosen.groupby("input").indices.items():
            rows = chosen.row.to_numpy()[places]
            feature = self.catalogue[name]
            labels[places] = plain_label(feature)
            values[places] = plain_values(name, feature, self.values[name].to_numpy()[rows].tolist())
            ranks = [rank for rank in self.values.columns.tolist() if self.catalogue[rank].ratio == name]
            if ranks:
                by_label = self.values[ranks].iloc[rows].rename(columns=lambda rank: self.catalogue[rank].label)
                percentiles[places] = list(map(plain_percentiles, by_label.to_dict("records")))
        words = pd.DataFrame({"label": labels, "value": values, "percentile": percentiles}, chosen.index, dtype="str")
        return chosen.join(words)


def top_reasons(contributions: pd.DataFrame, features: pd.DataFrame, catalogue: Catalogue) -> pd.Series:
    """Each row's strongest themes, each with the input that does most to move it that way."""
    attribution = Attribution.of(contributions, features, catalogue)
    reasons: list[list[str]] = [[] for _ in features.index]
    for each in attribution.in_words(attribution.leaders(REASONS)).fillna({"percentile": ""}).itertuples():
        arrow = RAISES if each.total > 0 else LOWERS
        percentile = each.percentile and f", percentile {each.percentile.partition(',')[0]}"
        reasons[each.row].append(
            f"{arrow} {each.theme} {100 * each.total:+.1f} pt ({each.label}: {each.value}{percentile})"
        )
    return pd.Series(map("; ".join, reasons), features.index, dtype="str")


def missing_pct(contributions: pd.DataFrame, features: pd.DataFrame) -> pd.Series:
    """The share of each row's model inputs that were missing."""
    used = contributions[list(drivers(contributions))].notna().set_axis(features.index)
    return 100 * (features[used.columns].isna() & used).sum(axis=1) / used.sum(axis=1)
