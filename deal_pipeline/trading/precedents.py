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
# The pairs of deals that are compared at once, which bounds the memory.
BATCH_PAIRS = 2_000_000


class _Search:
    """Deals as points, each asked about on a day. It names a deal by its place."""

    def __init__(self, deals: pd.DataFrame, on: pd.Series) -> None:
        terms = deal_terms(deals).assign(industry=line_of_business(deals))
        terms = terms.fillna({"is_hostile": 0, "is_tender_offer": 0})
        # Two rows of dummies that differ do so in two places.
        dummies = [pd.get_dummies(terms[name], dummy_na=True) * np.sqrt(cost / 2) for name, cost in MISMATCHES.items()]
        era = (deals.announced_on - pd.Timestamp(2000, 1, 1)) / ERA
        # A deal of no stated value is taken to be a small one.
        self._points = np.column_stack([*dummies, terms.log_value.fillna(1), era])
        self._lengths = (self._points**2).sum(axis=1)
        self._on = on.to_numpy()
        self._known_on = deals.ending_known_on.where(deals.ending.notna()).to_numpy()
        # The deals of each group have no mismatch with each other.
        group_numbers = terms.groupby(list(MISMATCHES), dropna=False).ngroup()
        self.groups: list[Array] = list(terms.groupby(group_numbers).indices.values())
        # For each deal, the nearest of the last look, and their squared distances. An infinite one stands for none.
        self.others = np.zeros((len(deals), PRECEDENTS), int)
        self.distances = np.full((len(deals), PRECEDENTS), np.inf)

    def look(self, asked: Array, among: Array) -> None:
        """Finds the nearest for each of the asked deals, among those of some others that had ended by its day."""
        asked = asked[np.argsort(self._on[asked], kind="stable")]
        size = BATCH_PAIRS // (len(among) + 1) + 1
        for start in range(0, len(asked), size):
            batch = asked[start : start + size]
            pool = among[self._known_on[among] <= self._on[batch].max()]
            if count := min(PRECEDENTS, len(pool)):
                distances = self._squared_distances(batch, pool)
                nearest = distances.argpartition(count - 1, axis=1)[:, :count]
                self.others[batch, :count] = pool[nearest]
                self.distances[batch, :count] = np.take_along_axis(distances, nearest, axis=1)

    def _squared_distances(self, asked: Array, pool: Array) -> Array:
        """A row for each asked deal. It is infinite for the deal itself, and for one that had not ended."""
        distances: Array = -2 * self._points[asked] @ self._points[pool].T
        distances += self._lengths[pool]
        distances += self._lengths[asked, None]
        distances[(self._known_on[pool] > self._on[asked, None]) | (pool == asked[:, None])] = np.inf
        return distances


def precedents(deals: pd.DataFrame, on: pd.Series) -> pd.DataFrame:
    """For each `deal`, which is a label of `deals`, the labels of the `other` ones that are nearest, nearest first."""
    search = _Search(deals, on)
    for group in search.groups:
        search.look(group, among=group)
    # Only a deal whose own group holds too few near ones can have a nearer one outside it.
    unsettled = np.flatnonzero(search.distances.max(axis=1) >= min(MISMATCHES.values()))
    search.look(unsettled, among=np.arange(len(deals)))
    columns = {
        "deal": deals.index.repeat(PRECEDENTS),
        "other": deals.index[search.others.ravel()],
        "distance": search.distances.ravel(),
    }
    pairs = pd.DataFrame(columns).sort_values(["deal", "distance", "other"], ignore_index=True)
    return pairs.loc[pairs.distance < np.inf, ["deal", "other"]]
