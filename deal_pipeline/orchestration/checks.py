"""Asset checks. Each names what it found."""

import pandas as pd

from deal_pipeline.evaluation.matches import by_outcome
from deal_pipeline.orchestration.declare import Check
from deal_pipeline.stages import findings, tables
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.folds import all_folds
from deal_pipeline.stages.market import coverage
from deal_pipeline.stages.plan import Plan, plan_of
from deal_pipeline.warehouse.store import WHOLE

# Snapshots come once a year; every other table should gain rows each month.
FRESH_DAYS = {"companies": 455}
USUAL_FRESH_DAYS = 35


def table_checks(name: str) -> list[Check]:
    def unmet(build: Build, years: range) -> list[str]:
        results = tables.valid(build, name).facts["expectations"]
        return [
            f"raw/{name}: {each['expectation']} fails for {each['unexpected']:,} rows of {each['column']}"
            for each in results
            if not each["passed"]
        ]

    def stale(build: Build, years: range) -> list[str]:
        spans = coverage(build, (name,)).values()
        limit = pd.Timedelta(days=FRESH_DAYS.get(name, USUAL_FRESH_DAYS))
        return [f"{name} ends on {last.date()}" for _, last in spans if build.as_of - last > limit]

    return [
        Check(
            "expectations",
            "The files can be read, and meet the schema's Great Expectations suite",
            unmet,
            blocking=True,
        ),
        Check("is_fresh", "The table runs up to about the as-of date", stale),
    ]


def _leaks(plan: Plan, years: range) -> list[str]:
    found = [(name, why, fold.year) for fold in all_folds(plan, years) for name, why in fold.facts["withheld"].items()]
    return [f"{name} is withheld in {year}: {why}" for name, why, year in sorted(found)]


def _uneven_matches(plan: Plan, years: range) -> list[str]:
    rates = by_outcome(plan.build.store.read(plan.asset("examples"), WHOLE, "matches"))
    return [
        f"{row.link}: {row.with_event:.0%} match with the event, {row.without_event:.0%} without"
        for row in rates[rates.differs].itertuples()
    ]


def _drift(plan: Plan, years: range) -> list[str]:
    findings.drift(plan)
    return [
        f"{row.year}, {row.feature}: {row.kind}; {row.detail}"
        for row in plan.build.store.read(plan.asset("drift")).itertuples()
    ]


STUDY_CHECKS = {
    "examples": ("matches_ignore_outcome", "Rows find their company as often whatever their outcome", _uneven_matches),
    "split": ("no_leaks", "No column foretells the outcome too well", _leaks),
    "drift": ("no_drift", "No year differs much from the years around it", _drift),
}


def study_checks(name: str, stage: str) -> list[Check]:
    if stage not in STUDY_CHECKS:
        return []
    title, description, look = STUDY_CHECKS[stage]
    return [
        Check(
            title,
            description,
            lambda build, years: [] if (plan := plan_of(build, name)).skipped() else look(plan, years),
        )
    ]
