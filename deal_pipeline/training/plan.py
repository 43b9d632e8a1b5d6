"""The frozen settings of one walk through the years: a study, its recipes, and how rows are split."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from deal_pipeline.errors import PipelineError
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.learning.registry import make_step
from deal_pipeline.settings import Settings
from deal_pipeline.settings.studies import STEP_KINDS, Recipe, StudySettings
from deal_pipeline.studies import STUDIES
from deal_pipeline.studies.study import Study
from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.versions import code_version

WALK_FORWARD = "walk-forward"


@dataclass(frozen=True)
class Plan:
    # The study's name, or an experiment's.
    name: str
    study: Study
    settings: StudySettings
    recipes: dict[str, Recipe]
    users_features: Catalogue
    seed: int
    dask_scheduler: str | None
    split: str | date = WALK_FORWARD

    @property
    def blended(self) -> list[str]:
        """The recipes that have a part in the forecast."""
        return [name for name, recipe in self.recipes.items() if recipe.blend] or list(self.recipes)

    @property
    def catalogue(self) -> Catalogue:
        return self.study.catalogue | self.users_features

    @property
    def question_hash(self) -> str:
        """A hash of the code and settings that say who is asked about, when, and with which of the user's columns."""
        who_and_when = self.settings.model_dump(exclude=set(StudySettings.model_fields))
        return digest(code_version("deal_pipeline.training.forecasting"), who_and_when, list(self.users_features))

    def columns(self, recipe: Recipe) -> list[str]:
        """The features that a recipe asks for."""
        sets = self.study.feature_sets
        if recipe.features not in sets:
            raise PipelineError(f"{self.name} has no feature set {recipe.features!r}. Choose from: {', '.join(sets)}")
        users = [] if recipe.features == "paper" else list(self.users_features)
        return sets[recipe.features] + users

    @property
    def all_columns(self) -> list[str]:
        return list(dict.fromkeys(name for recipe in self.recipes.values() for name in self.columns(recipe)))

    @cached_property
    def resolved_recipes(self) -> dict[str, Recipe]:
        """The recipes, with an imputer's `by_category` spelled out as the groups of columns that it stands for."""
        resolved = {}
        catalogue = self.catalogue
        for name, recipe in self.recipes.items():
            imputer = dict(recipe.imputer)
            if imputer.pop("by_category", False) and imputer["name"] not in ("none", "mean", "median"):
                themes = defaultdict(list)
                for column in self.columns(recipe):
                    themes[catalogue[column].theme].append(column)
                imputer["groups"] = list(themes.values())
            resolved[name] = recipe.model_copy(update={"imputer": imputer})
        return resolved


def study_plan(settings: Settings, name: str, options: StudySettings | None = None) -> Plan:
    """A study's plan under pipeline.toml. `options` stand in for the study's own section."""
    study = STUDIES[name]
    options = options or settings.of_study(name)
    asked = study.requires[0]
    users_features = study.users_features(settings.table(asked), options)
    recipes = study.recipes_for(options)
    plan = Plan(name, study, options, recipes, users_features, settings.seed, settings.operations.dask_scheduler)
    if not recipes:
        raise PipelineError(f"pipeline.toml: studies.{name} has default_recipes = false and no recipe of its own")
    for taken in users_features.keys() & study.catalogue.keys():
        raise PipelineError(f"pipeline.toml: {taken!r} is already a feature of {name}. Give yours another name")
    for unknown in {*options.allow, *options.withhold} - {*plan.catalogue, *settings.of_table(asked).features}:
        raise PipelineError(f"pipeline.toml: {name} has no feature {unknown!r} to allow or withhold")
    return plan


def check_recipes(plan: Plan) -> None:
    """Refuses a misspelt step before any time is spent."""
    for name, recipe in plan.recipes.items():
        try:
            plan.columns(recipe)
            for kind in STEP_KINDS:
                make_step(kind, {key: value for key, value in getattr(recipe, kind).items() if key != "by_category"})
        except PipelineError as error:
            raise PipelineError(f"recipe {name!r} of {plan.name}: {error}") from error
