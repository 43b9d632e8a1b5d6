"""Years whose inputs or outcomes differ from those of the years around them. It informs, and feeds no model."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

COLUMNS = ["year", "feature", "kind", "size", "detail"]
MIN_ROWS = 100
# The usual line for a major shift in the population stability index.
MAJOR_PSI = 0.25
# These call for a look. Sound data gives the others too: markets move, and one table starts later than another.
FAULTS = ["swapped columns", "forecast against realised", "missingness", "new categories"]
HARMLESS = ["coverage", "distribution"]
MISSING_SHIFT = 0.2
NEW_LEVELS_SHARE = 0.05
Finding = tuple[int, str, str, float, str]


def _nearest(years: list[int], year: int, count: int) -> list[int]:
    return sorted((other for other in years if other != year), key=lambda other: abs(other - year))[:count]


def _psi(values: np.ndarray, usual: np.ndarray) -> float:
    edges = np.unique(np.quantile(usual, np.linspace(0.1, 0.9, 9)))
    counts = [np.bincount(edges.searchsorted(each), minlength=len(edges) + 1) + 1 for each in (values, usual)]
    own, other = (each / each.sum() for each in counts)
    return float((own - other) @ np.log(own / other))


def _column_findings(
    year: int, name: str, own: pd.Series, nearby: list[pd.Series], is_first: bool
) -> Iterator[Finding]:
    missing = own.isna().mean()
    usually_missing = np.median([each.isna().mean() for each in nearby])
    # What rests on the year before is bound to be missing in the first.
    if abs(missing - usually_missing) >= MISSING_SHIFT and not (is_first and missing == 1):
        detail = f"{missing:.0%} missing, against {usually_missing:.0%} in nearby years"
        kind = "coverage" if is_first or missing < usually_missing else "missingness"
        yield year, name, kind, abs(missing - usually_missing), detail
    own = own.dropna()
    usual = pd.concat(nearby).dropna()
    if min(len(own), len(usual)) < MIN_ROWS:
        return
    if own.dtype.kind in "fiub":
        if (psi := _psi(own.to_numpy(float), usual.to_numpy(float))) >= MAJOR_PSI:
            detail = f"median {own.median():.3g}, against {usual.median():.3g} in nearby years (PSI {psi:.2f})"
            yield year, name, "distribution", psi, detail
    elif not is_first and len(new := own[~own.isin(usual.unique())]) >= NEW_LEVELS_SHARE * len(own):
        detail = f"{len(new) / len(own):.0%} of rows, such as {', '.join(new.value_counts().index[:3])}"
        yield year, name, "new categories", len(new) / len(own), detail


def shifts(features: pd.DataFrame, year: pd.Series) -> Iterator[Finding]:
    by_year = {int(each): rows for each, rows in features.groupby(year) if len(rows) >= MIN_ROWS}
    for each, rows in by_year.items() if len(by_year) > 1 else ():
        nearby = [by_year[other] for other in _nearest(list(by_year), each, 3)]
        for name in features:
            yield from _column_findings(each, name, rows[name], [other[name] for other in nearby], each == min(by_year))


def _crossed(own: pd.DataFrame, other: pd.DataFrame) -> np.ndarray:
    """For each pair of columns: whether companies' values lie far nearer the other column of another year."""
    shared = own.index.intersection(other.index)[:200]
    a, b = (np.arcsinh(rows.loc[shared].to_numpy(np.float32)) for rows in (own, other))
    gaps = pd.DataFrame(np.abs(a[:, :, None] - b[:, None, :]).reshape(len(shared), a.shape[1] ** 2))
    distance = gaps.median().where(gaps.count() >= 20).to_numpy().reshape(a.shape[1], -1)
    nearer = distance < 0.6 * np.diag(distance)[:, None]
    return np.asarray(nearer & nearer.T)


def swapped_columns(companies: pd.DataFrame) -> Iterator[Finding]:
    """Columns that trade places against both of the nearest years."""
    numbers = companies.set_index("ticker").select_dtypes(float)
    by_year = {int(year): rows for year, rows in numbers.groupby(companies.year.to_numpy())}
    for year, rows in by_year.items() if len(by_year) > 1 else ():
        crossed = np.all([_crossed(rows, by_year[other]) for other in _nearest(list(by_year), year, 2)], axis=0)
        for first, second in numbers.columns.to_numpy()[np.argwhere(np.triu(crossed))]:
            yield (
                year,
                f"{first}, {second}",
                "swapped columns",
                1,
                "each company's values match the other column in nearby years",
            )


def miscalibrated(forecasts: pd.DataFrame) -> Iterator[Finding]:
    for year, rows in forecasts.groupby("year"):
        known = rows[rows.outcome.notna()]
        error = np.sqrt((known.probability * (1 - known.probability)).sum())
        # While many rows are open, those that have ended are no fair sample.
        if len(known) >= 0.8 * len(rows) and abs((known.outcome - known.probability).sum()) > 3 * error:
            forecast = known.probability.mean()
            realised = known.outcome.mean()
            yield (
                year,
                "(forecast)",
                "forecast against realised",
                abs(forecast - realised),
                f"forecast {forecast:.1%}, realised {realised:.1%}",
            )


def drift_table(findings: list[Finding]) -> pd.DataFrame:
    """The kinds that most need a look come first."""
    order = FAULTS + HARMLESS
    ordered = sorted(findings, key=lambda each: (order.index(each[2]), -each[3]))
    return pd.DataFrame(ordered, columns=COLUMNS).astype(
        dict(zip(COLUMNS, (int, "str", "str", float, "str"), strict=True))
    )
