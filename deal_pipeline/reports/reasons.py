"""The reasons that a company's or a deal's own page shows."""

from dataclasses import dataclass

import pandas as pd

from deal_pipeline.evaluation.reasons import NEGLIGIBLE, Attribution
from deal_pipeline.evaluation.wording import is_flag, plain_value
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.reports.details import Frames

SHOWN_INPUTS = 8
LED_THEMES = 5
MIN_PEERS = 5


@dataclass(frozen=True)
class Reasons:
    """Each frame names its forecast by `year` and `id`."""

    # One row a forecast: its `start`, and the `unexplained` part of that.
    starts: pd.DataFrame
    # One row a forecast and `theme`, with its `effect`.
    themes: pd.DataFrame
    # One row for each of a forecast's strongest inputs.
    inputs: pd.DataFrame

    @classmethod
    def joined(cls, parts: list[Reasons]) -> Reasons:
        if not parts:
            return cls(pd.DataFrame(), pd.DataFrame(), pd.DataFrame())
        return cls(**{name: pd.concat(vars(part)[name] for part in parts) for name in vars(parts[0])})

    def frames(self, study: str, year: int) -> Frames:
        """A year's rows, by the names that `reasonsTable` in templates/details.js looks for."""
        return {f"{study}/{name}": rows[rows.year == year].drop(columns="year") for name, rows in vars(self).items()}


def industry_medians(features: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """For each industry, as `id`, and each `input` that is an amount: its `median` in words, if enough have it."""
    # The median of a flag, of a capped age or of the industry's own figure would say nothing.
    amounts = [
        name
        for name in features.select_dtypes("float").columns.intersection(list(catalogue))
        if not (is_flag(name) or name.startswith("years_since_") or catalogue[name].theme == "Industry")
    ]
    peers = features[amounts].groupby(features.industry.rename("id"))
    medians = peers.median().mask(peers.count().to_numpy() < MIN_PEERS).rename_axis(columns="input").stack().dropna()
    words = [plain_value(name, catalogue[name], median) for (_, name), median in medians.items()]
    return pd.Series(words, medians.index, dtype="str", name="median").reset_index()


def reasons_of(contributions: pd.DataFrame, features: pd.DataFrame, catalogue: Catalogue) -> Reasons:
    """The reasons of one year's forecasts. The two frames hold the same rows in the same order."""
    attribution = Attribution.of(contributions, features, catalogue)
    naming = contributions[["year", "id"]]
    themes = naming.join(attribution.themes).melt(["year", "id"], var_name="theme", value_name="effect")
    citable = attribution.citable
    # A strong theme may be the sum of many weak inputs, and should still name one.
    is_leader = citable.index.isin(attribution.leaders(LED_THEMES).index)
    chosen = pd.concat([citable[is_leader], citable[~is_leader]]).groupby("row").head(SHOWN_INPUTS)
    inputs = attribution.in_words(chosen).sort_values("row", kind="stable")
    return Reasons(
        starts=naming.assign(start=attribution.start, unexplained=attribution.unexplained),
        themes=themes[themes.effect.abs() >= NEGLIGIBLE],
        inputs=inputs.join(naming.reset_index(drop=True), on="row").drop(columns="row"),
    )
