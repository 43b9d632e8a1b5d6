"""What a command says when it ends."""

from datetime import date
from pathlib import Path

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.experiments.comparing import Comparison
from deal_pipeline.experiments.experiment import Experiment
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.staleness import warnings_of
from deal_pipeline.schema import FOLDERS
from deal_pipeline.warehouse.files import data_files

LEADERS = 5
STRAYS_NAMED = 3


def _label(is_simulated: bool) -> str:
    return " (simulated)" if is_simulated else ""


def of_strays(home: Path) -> list[str]:
    """A line on the files under raw/ that are in no table's folder."""
    raw = home / "raw"
    read = {path for name in FOLDERS for path in data_files(raw / name)}
    strays = [path.relative_to(home).as_posix() for path in data_files(raw) if path not in read]
    if not strays:
        return []
    more = f", and {len(strays) - STRAYS_NAMED} more" if len(strays) > STRAYS_NAMED else ""
    return [f"Not read, as only the folders {', '.join(FOLDERS)} are: {', '.join(strays[:STRAYS_NAMED])}{more}"]


def of_table(name: str, table: ValidTable, as_of: date) -> list[str]:
    """What became of a table's rows, its files' notes, and whether it has fallen behind."""
    if not table.files:
        return table.notes
    line = f"{name}: {table.read:,} rows read = {table.kept:,} kept + {table.rejected:,} rejected"
    line += f" + {table.merged:,} merged"
    extras = {"bad cells": table.bad_cells, "conflicts": len(table.conflicts)}
    line += "".join(f"; {count:,} {what}" for what, count in extras.items() if count)
    notes = [f"  {summary.file}: {note}" for summary in table.files for note in summary.notes]
    notes += [f"  {note}" for note in table.notes]
    if years := ", ".join(map(str, table.missing_years)):
        notes.append(f"  next to no rows fall in {years}, so outcomes that rest on those years count as unknown")
    warnings = [f"  {warning}" for warning in warnings_of(name, table, as_of)]
    return [line, *notes, *warnings]


def of_study(name: str, report: StudyReport, too_late: list[str], is_simulated: bool) -> list[str]:
    """A study's forecasts and warnings. `too_late` are the user's columns that become known after its as-of date."""
    if not report.forecast_years:
        year = max(report.gaps)
        return [f"{name}: no forecast. For {year}, {report.gaps[year]}"]
    span = f"{report.forecast_years[0]} to {report.forecast_years[-1]}, as of {report.data_end}"
    measured = "" if report.roc_auc is None else f"; ROC AUC {report.roc_auc:.3f}"
    if report.broken_roc_auc is not None:
        measured += f", and {report.broken_roc_auc:.3f} on broken deals"
    lines = [f"{name}: {report.forecasts:,} forecasts for {span}{measured}{_label(is_simulated)}"]
    if withheld := sorted(set(report.withheld.get("feature", ()))):
        lines.append(f"  withheld as leaks in some years: {', '.join(withheld)}")
    if report.leaky_years:
        years = ", ".join(map(str, report.leaky_years))
        lines.append(
            f"  not counted in the accuracy, as their models used a column that was later found to leak: {years}"
        )
    if too_late:
        lines.append(f"  not used, as they become known after the forecast: {', '.join(too_late)}")
    swapped = report.drift[report.drift.kind == "swapped columns"]
    return lines + [f"  columns look swapped in {row.year}: {row.feature}" for row in swapped.itertuples()]


def of_comparison(experiment: Experiment, comparison: Comparison, is_simulated: bool) -> list[str]:
    """The leaders of one year of an experiment."""
    metric = experiment.ranked_by
    board = comparison.board
    heading = (
        f"{board.year[0]}, split {board.split[0]}: {len(board)} recipes by {LABELS[metric]}; "
        f"{board.within_noise.sum() - 1} within noise of the best{_label(is_simulated)}"
    )
    leaders = [
        f"  {row[metric]:.3f} ({row[f'{metric}_low']:.3f} to {row[f'{metric}_high']:.3f})  {row['recipe']}"
        for row in board.head(LEADERS).to_dict("records")
    ]
    return [heading, *leaders]
