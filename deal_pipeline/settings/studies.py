"""Recipes and study options: the [studies.NAME] and [experiments] sections."""

import re
from datetime import date
from typing import Any, Literal, Self

from pydantic import ConfigDict, Field, field_validator, model_validator

from deal_pipeline.plugins import STUDY_NAMES
from deal_pipeline.settings.section import Section

STEP_KINDS = ("imputer", "reducer", "selector", "sampler", "model")
# [experiments.compare.NAME] is the experiment compare-NAME, which can clash with no other asset, job or page.
COMPARISON_PREFIX = "compare-"


class Tuning(Section):
    metric: Literal["recall", "accuracy", "f1", "pr_auc"] = "pr_auc"
    trials: int = Field(default=20, gt=0)


class Recipe(Section):
    """Each step is a name, or a table of `name` and that step's parameters."""

    # The name of one of the study's feature sets, or a list of features and themes.
    features: str | list[str] = Field(default="all", min_length=1)
    # Features and themes to leave out.
    withhold: list[str] = []
    imputer: dict[str, Any] = {"name": "none"}
    reducer: dict[str, Any] = {"name": "none"}
    selector: dict[str, Any] = {"name": "none"}
    sampler: dict[str, Any] = {"name": "none"}
    model: dict[str, Any]
    tune: Tuning | None = None
    half_life_years: float | None = Field(default=None, gt=0)
    blend: bool = True

    @field_validator(*STEP_KINDS, mode="before")
    @classmethod
    def _named(cls, step: Any) -> Any:
        if isinstance(step, dict) and not isinstance(step.get("name"), str):
            raise ValueError("a step needs a name")
        return {"name": step} if isinstance(step, str) else step

    def __reduce__(self) -> tuple[Any, ...]:
        # Pydantic's own pickle holds a set, whose order, and so the stored bytes, would vary from process to process.
        return Recipe.model_validate, (self.model_dump(),)


def recipe(**fields: Any) -> Recipe:
    return Recipe.model_validate(fields)


class StudySettings(Section):
    recipes: dict[str, Recipe] = {}
    default_recipes: bool = True
    allow: list[str] = []
    withhold: list[str] = []


class CompletionSettings(StudySettings):
    decision_lag_days: int = Field(default=0, ge=0, le=365)
    control_only: bool = False
    equity_only: bool = False
    resolved_only: bool = False


def _known_study(name: str) -> str:
    if name not in STUDY_NAMES:
        raise ValueError(f"there is no study named {name!r}. Choose from: {', '.join(STUDY_NAMES)}")
    return name


class Studies(Section):
    """A section for each study. Only those with options of their own are declared here."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, StudySettings] = Field(init=False)

    completion: CompletionSettings = CompletionSettings()

    @model_validator(mode="before")
    @classmethod
    def _one_for_each_study(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: {} for name in STUDY_NAMES} | {_known_study(name): section for name, section in given.items()}


class ComparisonSettings(Section):
    """One comparison of the user's recipes. The first recipe is the baseline, which the others are set against."""

    study: str
    recipes: dict[str, Recipe] = Field(min_length=2)
    # The first and last year to test on. By default, every year that can be.
    years: tuple[int, int] | None = None

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        _known_study(self.study)
        if self.years and self.years[0] > self.years[1]:
            raise ValueError("give the first and last year, such as years = [2019, 2021]")
        return self


class ExperimentSettings(Section):
    split: Literal["walk-forward", "random"] | date = "walk-forward"
    trials: int = Field(default=8, gt=0)
    compare: dict[str, ComparisonSettings] = {}

    @field_validator("compare")
    @classmethod
    def _can_name_files(cls, comparisons: dict[str, ComparisonSettings]) -> dict[str, ComparisonSettings]:
        for name in comparisons:
            if not re.fullmatch(r"[a-z0-9-]+", name):
                raise ValueError(f"{name!r}: a comparison's name may hold only a to z, digits and hyphens")
        return comparisons

    @property
    def comparisons(self) -> dict[str, ComparisonSettings]:
        """The user's comparisons, by their names as experiments."""
        return {f"{COMPARISON_PREFIX}{name}": comparison for name, comparison in self.compare.items()}
