"""What is run through the stages: a study with its recipes, or an experiment on a study."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.evaluation.matches import deal_matches, event_matches
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.experiments.experiment import Design
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.features.market import Market
from deal_pipeline.learning.frames import sequence_of
from deal_pipeline.learning.registry import make_step
from deal_pipeline.settings.studies import STEP_KINDS, Recipe, StudySettings
from deal_pipeline.stages import tables
from deal_pipeline.stages.build import Build, key_of, once
from deal_pipeline.stages.market import data_end, data_hash, stored_market
from deal_pipeline.studies import STUDIES
from deal_pipeline.studies.study import ABOUT, Study
from deal_pipeline.warehouse.store import WHOLE, Entry

WALK_FORWARD = "walk-forward"
NAMING = ["study", "year", "id"]


@dataclass(eq=False)
class Plan:
    build: Build
    name: str
    study: Study
    settings: StudySettings
    design: Design
    split: str | date = WALK_FORWARD
    memo: dict[Any, Any] = field(default_factory=dict)

    def asset(self, stage: str = "") -> str:
        return f"{'studies' if self.name in STUDIES else 'experiments'}/{self.name}/{stage}".rstrip("/")

    @property
    def recipes(self) -> dict[str, Recipe]:
        return self.design.recipes

    @property
    def blended(self) -> list[str]:
        return [name for name, recipe in self.recipes.items() if recipe.blend] or list(self.recipes)

    @property
    def users_features(self) -> Catalogue:
        return self.study.users_features(self.build.settings.table(self.study.requires[0]), self.settings)

    @property
    def catalogue(self) -> Catalogue:
        return self.study.catalogue | self.users_features

    @property
    def data_hash(self) -> str:
        return data_hash(self.build, self.study.reads)

    @property
    def question_hash(self) -> str:
        """Of the code and the settings that say who is asked about, when, and with which of the user's columns."""
        return key_of([self.settings.model_dump(exclude=set(StudySettings.model_fields)), list(self.users_features)])

    @property
    def inputs_hash(self) -> str:
        """Of all that its forecasts rest on."""
        recipes = {name: recipe.model_dump() for name, recipe in self.recipes.items()}
        choices = [recipes, self.settings.allow, self.settings.withhold, self.split, self.build.settings.seed]
        return key_of([self.data_hash, self.question_hash, choices])

    @property
    def market(self) -> Market:
        return stored_market(self.build, self.study.reads)

    @property
    def data_end(self) -> pd.Timestamp:
        return data_end(self.build, self.study.reads)

    def columns(self, recipe: Recipe) -> list[str]:
        sets = self.study.feature_sets
        if recipe.features not in sets:
            raise PipelineError(f"{self.name} has no feature set {recipe.features!r}. Choose from: {', '.join(sets)}")
        return [*sets[recipe.features], *(() if recipe.features == "paper" else self.users_features)]

    @property
    def all_columns(self) -> list[str]:
        return list(dict.fromkeys(name for recipe in self.recipes.values() for name in self.columns(recipe)))

    def named_by(self, names: list[str]) -> set[str]:
        """The features that settings name. A ratio's ranks go with it, and the daily scores with their mean."""
        ranks = [name for name, feature in self.catalogue.items() if feature.ratio in names]
        days = sequence_of(feature_names(self)) if "sentiment_mean" in names else []
        return {*names, *ranks, *days}

    def absent_tables(self) -> list[str]:
        return [name for name in self.study.requires if not tables.raw(self.build, name).facts["files"]]

    def skipped(self) -> str | None:
        if absent := self.absent_tables():
            return f"there is no file in {' or '.join(f'raw/{name}/' for name in absent)}"
        if self.years:
            return None
        return next(iter(examples(self).facts["left_out"]), f"raw/{self.study.requires[0]}/ has no row for this study")

    @property
    def years(self) -> list[int]:
        return [] if self.absent_tables() else list(map(int, examples(self).facts["years"]))


@once
def plan_of(build: Build, name: str) -> Plan:
    if name in STUDIES:
        study, settings = STUDIES[name], build.settings.of_study(name)
        plan = Plan(build, name, study, settings, Design(study.recipes_for(settings)))
    else:
        experiment, options = EXPERIMENTS[name], build.settings.experiments
        design = experiment.design(options.trials, bool(tables.raw(build, "sentiment").facts["rows"]))
        settings = build.settings.of_study(experiment.study).model_copy(update=design.settings)
        plan = Plan(build, name, STUDIES[experiment.study], settings, design, options.split)
    if not plan.recipes:
        raise PipelineError(f"pipeline.toml: studies.{name} has default_recipes = false and no recipe of its own")
    for taken in plan.users_features.keys() & plan.study.catalogue.keys():
        raise PipelineError(
            f"pipeline.toml: {taken!r} is already a feature of {plan.study.name}. Give yours another name"
        )
    declared = build.settings.of_table(plan.study.requires[0]).features
    for unknown in {*settings.allow, *settings.withhold} - {*plan.catalogue, *declared}:
        raise PipelineError(f"pipeline.toml: {plan.study.name} has no feature {unknown!r} to allow or withhold")
    return plan


def check_recipes(plan: Plan) -> None:
    """Finds a misspelt step before any time is spent."""
    for name, recipe in plan.recipes.items():
        try:
            plan.columns(recipe)
            for kind in STEP_KINDS:
                make_step(kind, {key: value for key, value in getattr(recipe, kind).items() if key != "by_category"})
        except PipelineError as error:
            raise PipelineError(f"recipe {name!r} of {plan.name}: {error}") from error


def features_of(candidates: pd.DataFrame, catalogue: Catalogue) -> pd.DataFrame:
    """Only declared columns can reach a model."""
    return candidates[[*(name for name in candidates if name in catalogue), *sequence_of(candidates)]]


@once
def examples(plan: Plan) -> Entry:
    build, study, asset = plan.build, plan.study, plan.asset("examples")

    def make(key: str) -> Entry:
        market, store = plan.market, build.store
        asked = market.snapshots if study.is_about_companies else market.deals
        candidates = study.candidates(asked, market, plan.settings)
        everyone, reasons = candidates.rows.assign(study=plan.name), candidates.reasons
        rows = everyone[reasons.isna()].sort_values(["as_of", "id"])
        features = features_of(rows, plan.catalogue)
        about = rows[["study", *ABOUT]].assign(row_hash=pd.util.hash_pandas_object(features, index=False))
        matches = event_matches(market) if study.is_about_companies else deal_matches(about, market)
        left_out = everyone[[*NAMING, "name"]].assign(reason=reasons).dropna(subset="reason")
        files = {
            **store.save_years(asset, about, rows.year),
            **store.save_years(asset, pd.concat([rows[NAMING], features], axis=1), rows.year, "features"),
            **store.save_frame(asset, WHOLE, "left_out", left_out),
            **store.save_frame(asset, WHOLE, "matches", matches.assign(study=plan.name)),
        }
        counts = rows.groupby("year").outcome.agg(rows="size", labelled="count", base_rate="mean")
        years = {str(year): facts.dropna().to_dict() for year, facts in counts.astype(object).iterrows()}
        return store.commit(asset, WHOLE, key, files, {"years": years, "left_out": reasons.value_counts().to_dict()})

    return build.stored(asset, [plan.data_hash, plan.question_hash], make)


@once
def example_rows(plan: Plan) -> pd.DataFrame:
    return plan.build.store.read_years(plan.asset("examples"), plan.years)


@once
def _feature_rows(plan: Plan) -> pd.DataFrame:
    rows = plan.build.store.read_years(plan.asset("examples"), plan.years, "features")
    return rows.drop(columns="study").set_index(["year", "id"])


def features_for(plan: Plan, rows: pd.DataFrame, columns: list[str] | None = None) -> pd.DataFrame:
    """The features of rows that give a `year` and an `id`."""
    features = _feature_rows(plan)
    places = features.index.get_indexer(pd.MultiIndex.from_frame(rows[["year", "id"]]))
    return (features if columns is None else features[columns]).iloc[places].set_axis(rows.index)


def feature_names(plan: Plan) -> list[str]:
    return list(_feature_rows(plan))
