"""Each deal's most similar past deals, among those whose ending was known on its day."""

import numpy as np
import pandas as pd

from deal_pipeline.features.terms import deal_terms, line_of_business
from deal_pipeline.ingest.arrays import Array

PRECEDENTS = 5
# What a difference in each term adds to the squared distance between two deals. A tenfold value adds 1.
MISMATCHES = {
    "kind": 8,
    "is_hostile": 2,
    "industry": 1.5,
    "payment": 1,
    "bidder_kind": 1,
    "has_offer_price": 1,
    "is_tender_offer": 0.5,
    "is_cross_border": 0.5,
}
# So does a gap of this long between their announcements.
ERA = pd.Timedelta(days=3650)
# The deals that are compared at once, which bounds the memory.
BATCH = 500


def _coordinates(deals: pd.DataFrame) -> Array:
    terms = deal_terms(deals).assign(industry=line_of_business(deals)).fillna({"is_hostile": 0, "is_tender_offer": 0})
    # Two rows of dummies that differ do so in two places.
    dummies = [pd.get_dummies(terms[name], dummy_na=True) * np.sqrt(cost / 2) for name, cost in MISMATCHES.items()]
    era = (deals.announced_on - pd.Timestamp(2000, 1, 1)) / ERA
    # A deal of no stated value is taken to be a small one.
    return np.column_stack([*dummies, terms.log_value.fillna(1), era])


def precedents(deals: pd.DataFrame, on: pd.Series) -> pd.DataFrame:
    """For each `deal`, which is a label of `deals`, the labels of the `other` ones that are nearest, nearest first."""
    points = _coordinates(deals)
    known_on = deals.ending_known_on.where(deals.ending.notna()).to_numpy()
    found = [pd.DataFrame({"deal": [], "other": [], "distance": []}).astype({"deal": int, "other": int})]
    order = np.argsort(on.to_numpy(), kind="stable")
    for start in range(0, len(deals), BATCH):
        asked = order[start : start + BATCH]
        days = on.to_numpy()[asked, None]
        pool = np.flatnonzero(known_on <= days.max())
        if not len(pool):
            continue
        # The squared distance, less a part that is the same for all of a deal's row.
        distance = (points[pool] ** 2).sum(axis=1) - 2 * points[asked] @ points[pool].T
        distance[(known_on[pool] > days) | (pool == asked[:, None])] = np.inf
        nearest = distance.argpartition(min(PRECEDENTS, len(pool)) - 1, axis=1)[:, :PRECEDENTS]
        columns = {
            "deal": deals.index[asked.repeat(nearest.shape[1])],
            "other": deals.index[pool[nearest].ravel()],
            "distance": np.take_along_axis(distance, nearest, axis=1).ravel(),
        }
        found.append(pd.DataFrame(columns))
    pairs = pd.concat(found).sort_values(["deal", "distance", "other"], ignore_index=True)
    return pairs.loc[pairs.distance < np.inf, ["deal", "other"]]
