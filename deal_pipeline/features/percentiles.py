"""Where a company stands among its industry peers, and among all companies, in its year."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from deal_pipeline.features.catalogue import Catalogue, Feature
from deal_pipeline.features.ratios import PAPER_VARIABLES, RATIOS

MIN_PEERS = 10
PAPER_BY_PEERS = [name for name, each in PAPER_VARIABLES.items() if each.theme in ("Valuation", "Operations")]
BY_PEERS = [*PAPER_BY_PEERS, "market_cap_musd", "return_1y_pct", "return_3y_pct", "operating_margin_pct"]
BY_YEAR = [name for name in RATIOS if not name.startswith("has_")]


def _ranked(names: list[str], suffix: str, among: str) -> Catalogue:
    return {
        f"{name}_{suffix}": Feature(
            f"{RATIOS[name].label.split(',')[0]}, percentile in {among}", RATIOS[name].theme, name
        )
        for name in names
    }


PERCENTILES = _ranked(BY_PEERS, "in_industry", "industry") | _ranked(BY_YEAR, "in_year", "market")
PAPER_FEATURES = [f"{name}_in_industry" if name in PAPER_BY_PEERS else name for name in PAPER_VARIABLES]


def _mid_ranks(values: NDArray[np.float64], peers: NDArray[np.float64]) -> NDArray[np.float64]:
    """The share of peers below each value, with ties counted half, column by column."""
    ranks = np.full(values.shape, np.nan)
    for column, ordered in enumerate(np.sort(peers.T)):
        if count := np.count_nonzero(~np.isnan(ordered)):
            own = values[:, column]
            ranks[:, column] = 50 * (ordered.searchsorted(own) + ordered.searchsorted(own, "right")) / count
    return np.where(np.isnan(values), np.nan, ranks)


def peer_years(rows: pd.DataFrame, peers: pd.DataFrame) -> pd.Series:
    """Each row's own year or, for a new row, the latest earlier year that has peers."""
    years = np.unique(peers.year.to_numpy(int))
    return pd.Series(np.append(years, 0)[years.searchsorted(rows.year.to_numpy(int), "right") - 1], rows.index)


def peer_levels(rows: pd.DataFrame, peers: pd.DataFrame) -> pd.Series:
    """Level 3 (`industry`), or the whole of level 2 (`sector`) where level 3 has fewer than ten companies."""
    keys = pd.MultiIndex.from_arrays([peer_years(rows, peers), rows.industry])
    sizes = peers.groupby(["year", "industry"]).size().reindex(keys, fill_value=0).to_numpy()
    return pd.Series(np.where((sizes >= MIN_PEERS) | rows.sector.isna(), "industry", "sector"), rows.index)


def ranked_among(rows: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    """Rows of ratios, with their percentiles among the peers beside them."""
    return rows.join(peer_percentiles(rows, peers)[list(PERCENTILES)].set_axis(rows.index))


def peer_percentiles(rows: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    rows = rows.reset_index(drop=True)
    years = peer_years(rows, peers)
    levels = peer_levels(rows, peers)
    result = [rows[["year", "ticker"]]]
    for names, suffix, groupings in ((BY_PEERS, "in_industry", ("industry", "sector")), (BY_YEAR, "in_year", ("",))):
        values = rows[names].to_numpy(float)
        peer_values = peers[names].to_numpy(float)
        ranks = np.full(values.shape, np.nan)
        for level in groupings:
            own = rows[level].where(levels == level) if level else years
            members = peers.groupby([peers.year, peers[level or "year"]]).indices
            for group, places in rows.groupby([years, own]).indices.items():
                if group in members:
                    ranks[places] = _mid_ranks(values[places], peer_values[members[group]])
        result.append(pd.DataFrame(ranks, columns=names).add_suffix(f"_{suffix}"))
    return pd.concat(result, axis=1)
