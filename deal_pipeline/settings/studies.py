"""Recipes and study options: the [studies.NAME] and [experiments] sections."""

from datetime import date
from typing import Any, Literal

from pydantic import Field, field_validator

from deal_pipeline.settings.section import Section

STEP_KINDS = ("imputer", "reducer", "selector", "sampler", "model")


class Tuning(Section):
    metric: Literal["recall", "accuracy", "f1", "pr_auc"] = "pr_auc"
    trials: int = Field(default=20, gt=0)


class Recipe(Section):
    """Each step is a name, or a table of `name` and that step's parameters."""

    features: str = "all"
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
        if isinstance(step, dict) and "name" not in step:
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


class Studies(Section):
    completion: CompletionSettings = CompletionSettings()
    rumour: StudySettings = StudySettings()
    activism: StudySettings = StudySettings()
    takeover: StudySettings = StudySettings()


class ExperimentSettings(Section):
    split: Literal["walk-forward", "random"] | date = "walk-forward"
    trials: int = Field(default=8, gt=0)
