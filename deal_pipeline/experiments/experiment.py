"""What an experiment declares."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from deal_pipeline.settings.studies import Recipe

# A small network's figures move with its first weights by as much as recipes differ.
NETWORK_SEEDS = 5


@dataclass(frozen=True)
class Sample:
    """The rows that a paper keeps: those that have a value for `feature`."""

    feature: str
    # Completes "rows ...", as in "whose bidder has accounts".
    description: str


@dataclass(frozen=True)
class Design:
    recipes: dict[str, Recipe]
    # Replace the study's settings of the same name.
    settings: dict[str, Any] = field(default_factory=dict)
    # Recipes that flag a row from another score than a half.
    thresholds: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    # How often each recipe is fitted, each time with another seed.
    seeds: int = 1
    sample: Sample | None = None


@dataclass(frozen=True)
class Experiment:
    name: str
    question: str
    study: str
    ranked_by: str
    # Takes the tuning budget, and whether the home has sentiment.
    design: Callable[[int, bool], Design]
    # How many of the best recipes get SHAP values.
    explained: int = 0
