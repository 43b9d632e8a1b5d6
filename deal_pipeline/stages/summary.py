"""What a command says when it ends."""

from dataclasses import dataclass

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.schema import TABLES
from deal_pipeline.stages import findings, reporting, tables
from deal_pipeline.stages.build import Build
from deal_pipeline.stages.folds import all_folds
from deal_pipeline.stages.plan import Plan
from deal_pipeline.warehouse.files import data_files

LEADERS = 5


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    # From this day on, a later as-of date would change nothing.
    settled_on: str


def _of_table(build: Build, name: str) -> list[str]:
    facts, files = tables.valid(build, name).facts, tables.raw(build, name).facts["files"]
    counts = "{read:,} rows read = {kept:,} kept + {rejected:,} rejected + {merged:,} merged".format(**facts)
    extras = "".join(
        f"; {facts[count]:,} {count.replace('_', ' ')}" for count in ("bad_cells", "conflicts") if facts[count]
    )
    notes = [f"  {each['file']}: {note}" for each in files for note in each["notes"]]
    if years := ", ".join(map(str, facts["missing_years"])):
        notes.append(f"  next to no rows fall in {years}, so outcomes that rest on those years count as unknown")
    return [f"{name}: {counts}{extras}", *notes] if files else []


def _of_study(plan: Plan) -> list[str]:
    if why := plan.skipped():
        return [f"{plan.name}: skipped, as {why}"]
    facts = reporting.study_report(plan).facts
    if not (years := facts["years"]):
        year, why = list(facts["gaps"].items())[-1]
        return [f"{plan.name}: no forecast. For {year}, {why}"]
    span = f"{years[0]} to {years[-1]}, as of {facts['data_end']}"
    measured = f"; ROC AUC {facts['roc_auc']:.3f}" if "roc_auc" in facts else ""
    withheld = sorted({name for fold in all_folds(plan) for name in fold.facts["withheld"]})
    declared = plan.build.settings.of_table(plan.study.requires[0]).features
    too_late = [name for name in declared if name not in plan.users_features]
    findings.drift(plan)
    drift = plan.build.store.read(plan.asset("drift")).query("kind == 'swapped columns'")
    return [
        f"{plan.name}: {facts['rows']:,} forecasts for {span}{measured}{_label(plan.build)}",
        *([f"  withheld as leaks in some years: {', '.join(withheld)}"] if withheld else []),
        *([f"  not used, as they become known after the forecast: {', '.join(too_late)}"] if too_late else []),
        *(f"  columns look swapped in {row.year}: {row.feature}" for row in drift.itertuples()),
    ]


def _label(build: Build) -> str:
    return " (simulated)" if build.is_simulated else ""


def _of_strays(build: Build) -> list[str]:
    raw = build.home / "raw"
    read = {path for name in TABLES for path in data_files(raw / name)}
    strays = ", ".join(path.relative_to(build.home).as_posix() for path in data_files(raw) if path not in read)
    return [f"Not read, as only the folders {', '.join(TABLES)} are: {strays}"] if strays else []


def of_run(build: Build, plans: list[Plan]) -> Summary:
    lines = [
        *_of_strays(build),
        *(line for name in TABLES for line in _of_table(build, name)),
        *(line for plan in plans for line in _of_study(plan)),
    ]
    return Summary(lines, max(tables.settled_on(build, name) for name in TABLES))


def of_experiment(plan: Plan, years: list[int]) -> list[str]:
    metric, lines = EXPERIMENTS[plan.name].ranked_by, list(plan.design.notes)
    for year in years:
        board = plan.build.store.read(plan.asset("results"), year)
        lines.append(
            f"{year}, split {plan.split}: {len(board)} recipes by {LABELS[metric]}; "
            f"{board.within_noise.sum() - 1} within noise of the best{_label(plan.build)}"
        )
        lines += [
            f"  {row[metric]:.3f} ({row[f'{metric}_low']:.3f} to {row[f'{metric}_high']:.3f})  {row['recipe']}"
            for row in board.head(LEADERS).to_dict("records")
        ]
    return lines
