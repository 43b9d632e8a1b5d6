"""The frozen settings of one walk through the years: a study, its recipes, and how rows are split."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from difflib import get_close_matches
from functools import cached_property

from deal_pipeline.errors import PipelineError
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.learning.registry import make_step
from deal_pipeline.plugins import IMPORT_PATH, named_code_version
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
        """The study's features and the user's."""
        return self.study.catalogue | self.users_features

    @property
    def question_hash(self) -> str:
        """A hash of the code and settings that say who is asked about, when, and with which of the user's columns."""
        who_and_when = self.settings.model_dump(exclude=set(StudySettings.model_fields))
        own_code = code_version("deal_pipeline.training.forecasting")
        users_code = named_code_version(str([self.recipes[name] for name in self.blended]))
        return digest(own_code, users_code, who_and_when, list(self.users_features))

    def columns(self, recipe: Recipe) -> list[str]:
        """The features that a recipe asks for."""
        if isinstance(recipe.features, str):
            asked = self._feature_set(recipe.features)
        else:
            # A theme leaves out what the study's own recipes do, such as figures that vendors restate.
            usual = {*self._feature_set("all"), *recipe.features}
            asked = [name for name in self.features_named(recipe.features) if name in usual]
        withheld = self.withheld_by(recipe.withhold)
        return [name for name in asked if name not in withheld]

    def withheld_by(self, names: list[str]) -> set[str]:
        """The features that a recipe loses by withholding these features and themes."""
        return self.with_ranks(self.features_named(names))

    def with_ranks(self, names: Collection[str]) -> set[str]:
        """The features, and the ranks and percentiles of those that are ratios."""
        ranks = [name for name, feature in self.catalogue.items() if feature.ratio in names]
        return {*names, *ranks}

    def _feature_set(self, name: str) -> list[str]:
        sets = self.study.feature_sets
        if name not in sets:
            raise PipelineError(f"{self.name} has no feature set {name!r}. Choose from: {', '.join(sets)}")
        users = [] if name == "paper" else list(self.users_features)
        return sets[name] + users

    def features_named(self, names: list[str]) -> list[str]:
        """The features in a list of features and themes."""
        catalogue = self.catalogue
        themes = {feature.theme for feature in catalogue.values()}
        features = []
        for name in names:
            if name in catalogue:
                features.append(name)
            elif name in themes:
                features += [each for each, feature in catalogue.items() if feature.theme == name]
            else:
                near = ", ".join(get_close_matches(name, [*catalogue, *themes])) or "none"
                raise PipelineError(f"{self.study.name} has no feature or theme {name!r}. Near it: {near}")
        return list(dict.fromkeys(features))

    @property
    def all_columns(self) -> list[str]:
        """The features that any recipe asks for."""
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
    """Refuses a misspelt step or feature before any time is spent."""
    for name, recipe in plan.recipes.items():
        try:
            _check_recipe(plan, recipe)
        except PipelineError as error:
            raise PipelineError(f"recipe {name!r} of {plan.name}: {error}") from error


def _check_recipe(plan: Plan, recipe: Recipe) -> None:
    if not plan.columns(recipe):
        raise PipelineError("it is left with no feature")
    before_withholding = plan.columns(recipe.model_copy(update={"withhold": []}))
    for name in recipe.withhold:
        # An ablation that took nothing out would seem to show that the feature does not matter.
        if plan.withheld_by([name]).isdisjoint(before_withholding):
            raise PipelineError(f"it withholds {name!r}, which is not among its features")
    for kind in STEP_KINDS:
        spec = dict(getattr(recipe, kind))
        if not IMPORT_PATH.fullmatch(spec["name"]):
            spec.pop("by_category", None)
        make_step(kind, spec)
    if recipe.tune and IMPORT_PATH.fullmatch(recipe.model["name"]):
        raise PipelineError("`tune` has no search space for a model that is named by its import path")
