"""The home that a run works on, and what the launchpad can change about it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from typing import Any, Self

import dagster as dg
from pydantic import Field, PrivateAttr

from deal_pipeline.errors import PipelineError
from deal_pipeline.learning.workers import stop_torch_workers
from deal_pipeline.settings import Settings, load_settings, parse_settings
from deal_pipeline.stages.build import Build
from deal_pipeline.warehouse.files import sole_writer

# The command line listens here to move its progress bar.
ON_STEP: ContextVar[Callable[[str], None]] = ContextVar("on_step", default=lambda name: None)
# The command line's runs follow one another under one lock, so they share what they have loaded.
SHARED_BUILD: ContextVar[Build | None] = ContextVar("shared_build", default=None)


class RecipeChoice(dg.Config):
    study: str = Field(description="completion, rumour, activism or takeover")
    name: str = Field(description="A new recipe's name, or that of the one to replace")
    model: str = Field(description="logit, weighted-logit, random-forest, xgboost, lightgbm, catboost or network")
    parameters: dict[str, Any] = Field(default={}, description="The model's parameters, such as trees: 200")
    imputer: str = Field(default="none", description="mean, median, knn, mice or gain")
    reducer: str = Field(default="none", description="pca, mca, autoencoder, pca+mca or pca+mca+autoencoder")
    selector: str = Field(default="none", description="chi-square, information-gain or gbdt")
    sampler: str = Field(
        default="none", description="random-under, random-over, rose, smote, borderline-smote, adasyn or class-weights"
    )
    features: str = Field(default="all", description="The name of one of the study's feature sets")
    blend: bool = Field(default=True, description="Whether it has a part in the published forecast")


class Home(dg.ConfigurableResource):  # type: ignore[type-arg]
    path: str = Field(description="The home's folder")
    as_of: str | None = Field(
        default=None, description="Hide every fact after this date, given as YYYY-MM-DD. Default: today"
    )
    recipes: list[RecipeChoice] = Field(default=[], description="Recipes to add or replace, for this run only")
    _build: Build = PrivateAttr()

    @property
    def build(self) -> Build:
        return self._build

    def _settings(self) -> Settings:
        values = load_settings(Path(self.path)).model_dump()
        for choice in self.recipes:
            steps = choice.model_dump(exclude={"study", "name", "parameters"})
            recipes = values["studies"].setdefault(choice.study, {}).setdefault("recipes", {})
            recipes[choice.name] = steps | {"model": {"name": choice.model, **choice.parameters}}
        return parse_settings(values, "the launchpad")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        with sole_writer(Path(self.path)):
            with as_failure():
                self._build = SHARED_BUILD.get() or Build(
                    Path(self.path), self._settings(), date.fromisoformat(self.as_of or str(date.today()))
                )
            try:
                yield self
            finally:
                stop_torch_workers()


@contextmanager
def as_failure() -> Iterator[None]:
    try:
        yield
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None
