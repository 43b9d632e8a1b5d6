"""What a company's or deal's own page shows. A year's rows are one script, which loads when one is opened."""

import json

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.reasons import drivers, plain_label, plain_value, strongest
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.learning.classifier import BASE
from deal_pipeline.reports.tables import plain_list

SHOWN_DRIVERS = 12
MIN_PEERS = 5


def _peer_values(values: pd.Series, industry: pd.Series) -> pd.Series:
    """The industry's median that year, or everyone's where it has few rows."""
    peers = values.groupby(industry)
    return peers.transform("median").where(peers.transform("count") >= MIN_PEERS, values.median())


def year_script(
    screen: pd.DataFrame, contributions: pd.DataFrame, features: pd.DataFrame, catalogue: Catalogue
) -> bytes:
    """The three frames hold the same rows in the same order."""
    pushes = drivers(contributions)
    top = strongest(pushes.to_numpy(), SHOWN_DRIVERS)
    cells = {part: np.full(top.shape, None, object) for part in ("value", "peers", "percentile")}
    labels = []
    for place, name in enumerate(pushes):
        feature, (rows, slots) = catalogue[name], np.nonzero(top == place)
        source = feature.ratio or name
        labels.append(
            plain_label(catalogue[source].label) + (f" (rank in {feature.label.split()[-1]})" if feature.ratio else "")
        )
        shown = {"value": features[source]}
        if len(rows) and features[source].dtype.kind == "f":
            shown["peers"] = _peer_values(features[source], features.industry)
        for part, column in shown.items():
            cells[part][rows, slots] = [
                plain_value(source, catalogue[source], value) for value in column.iloc[rows].tolist()
            ]
        if feature.ratio:
            cells["percentile"][rows, slots] = plain_list(features[name].iloc[rows].round())
    themes = pushes.T.groupby([catalogue[name].theme for name in pushes]).sum().T
    about = screen.filter(
        ["id", "name", "as_of", "probability", "band", "rank", "industry", "outcome", "ending", "bidder_name"]
    )
    data = {
        "about": {name: plain_list(column) for name, column in about.items()},
        "base": plain_list(contributions[BASE]),
        "labels": labels,
        "top": top.tolist(),
        "push": np.take_along_axis(pushes.to_numpy(), top, axis=1).round(4).tolist(),
        **{part: values.tolist() for part, values in cells.items()},
        "themes": {theme: column.round(3).tolist() for theme, column in themes.items()},
    }
    return f"receiveYear({screen.year.iloc[0]},{json.dumps(data, separators=(',', ':'))});".encode()
