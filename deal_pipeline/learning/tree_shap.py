"""LightGBM's own SHAP values, several times faster.

What a leaf adds for a row depends only on which of the features on its path the row fails, so that is
worked out once for each such pattern and then looked up.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from deal_pipeline.learning.frames import Array

# A leaf has two to the power of its depth patterns.
MAX_DEPTH = 12
TREES_AT_ONCE = 8


class Leaf(NamedTuple):
    value: float
    # For each feature on the path, in order, the share of training rows that follow the path there.
    shares: dict[int, float]
    # For each row, a bit a feature: set where the row leaves the path.
    patterns: Array


def _goes_left(node: dict[str, Any], values: Array) -> Array:
    if node["decision_type"] == "==":
        return np.isin(values, [int(code) for code in str(node["threshold"]).split("||")])
    missing_goes_left = node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0
    return np.asarray(~(values > node["threshold"]) if missing_goes_left else values <= node["threshold"])


def _leaves(node: dict[str, Any], columns: Array, shares: dict[int, float], patterns: Array) -> Iterator[Leaf]:
    """Each leaf under a node, given the `shares` and `patterns` of the path to that node."""
    if "leaf_value" in node:
        yield Leaf(node["leaf_value"], shares, patterns)
        return
    feature = node["split_feature"]
    bit = np.uint16(1 << [*shares, feature].index(feature))
    fails_right = _goes_left(node, columns[feature]) * bit
    for child, fails in ((node["left_child"], fails_right ^ bit), (node["right_child"], fails_right)):
        share = shares.get(feature, 1) * (child.get("internal_count") or child["leaf_count"]) / node["internal_count"]
        yield from _leaves(child, columns, shares | {feature: share}, patterns | fails)


@cache
def _quadrature(depth: int) -> tuple[Array, Array]:
    points, weights = np.polynomial.legendre.leggauss((depth + 1) // 2)
    return (points + 1) / 2, weights / 2


def _tables(shares: Array) -> Array:
    """By leaf, feature and pattern: the Shapley value of the chance of reaching the leaf.

    Its sum over coalitions is the integral of a polynomial, which Gauss's quadrature gives exactly.
    """
    depth = shares.shape[1]
    follows = 1 - (np.arange(2**depth) >> np.arange(depth)[:, None] & 1)
    total = np.zeros((*shares.shape, 2**depth))
    for point, weight in zip(*_quadrature(depth), strict=True):
        factors = shares[:, :, None] * (1 - point) + follows * point
        total += weight * factors.prod(axis=1, keepdims=True) / factors
    return np.asarray(total * (follows - shares[:, :, None]))


def tree_shap(booster: Any, inputs: Array) -> Array:
    """SHAP values, with a column a feature and without the base value."""
    columns = np.ascontiguousarray(inputs.T, float)
    trees = booster.dump_model()["tree_info"]
    result = np.zeros(columns.shape)
    for first in range(0, len(trees), TREES_AT_ONCE):
        by_depth = defaultdict(list)
        for tree in trees[first : first + TREES_AT_ONCE]:
            for leaf in _leaves(tree["tree_structure"], columns, {}, np.zeros(len(inputs), np.uint16)):
                by_depth[len(leaf.shares)].append(leaf)
        by_depth.pop(0, None)
        for depth, leaves in by_depth.items():
            tables = _tables(np.array([list(leaf.shares.values()) for leaf in leaves]))
            looked_up = np.empty((len(leaves), depth, len(inputs)))
            for leaf, table, out in zip(leaves, tables, looked_up, strict=True):
                table.take(leaf.patterns, axis=1, out=out, mode="clip")
            features = [feature for leaf in leaves for feature in leaf.shares]
            values = np.repeat([leaf.value for leaf in leaves], depth)
            owners = sparse.csc_array((values, features, np.arange(len(features) + 1)), (len(columns), len(features)))
            result += owners @ looked_up.reshape(len(features), -1)
    return result.T
