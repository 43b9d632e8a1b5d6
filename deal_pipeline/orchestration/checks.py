"""Asset checks. Each judges all that its asset has stored, and names what it found."""

from collections import defaultdict
from datetime import date

import dagster as dg
import pandas as pd

from deal_pipeline.evaluation.drift import FAULTS
from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.orchestration.lineage import key_of
from deal_pipeline.orchestration.refusals import in_words
from deal_pipeline.training.matches import by_outcome
from deal_pipeline.warehouse.store import WHOLE, Years

DESCRIPTIONS = {
    "expectations": "The files can be read, and their values meet the table's Great Expectations suite",
    "is_fresh": "The table runs up to about the as-of date",
    "matches_ignore_outcome": "Rows find their company as often whatever their outcome",
    "no_leaks": "No column foretells the outcome too well, in any year",
    "no_drift": "No year's columns look swapped, emptied or renamed, and forecasts keep to the realised rate",
}
FINDINGS_LISTED = 40


def spec(name: str, asset: str) -> list[dg.AssetCheckSpec]:
    is_blocking = name == "expectations"
    return [dg.AssetCheckSpec(name, asset=key_of(asset), description=DESCRIPTIONS[name], blocking=is_blocking)]


def _result(faults: list[str], notes: list[str] | None = None, blocks: bool = False) -> dg.AssetCheckResult:
    """It fails on any fault. Notes are listed with the faults, and fail nothing."""
    findings = [*faults, *(notes or [])]
    rows = [dg.TableRecord({"finding": finding}) for finding in findings[:FINDINGS_LISTED]]
    listed = dg.MetadataValue.table(rows, dg.TableSchema([dg.TableColumn("finding")]))
    more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
    return dg.AssetCheckResult(
        passed=not faults,
        severity=dg.AssetCheckSeverity.ERROR if blocks else dg.AssetCheckSeverity.WARN,
        description=faults[0] + more if faults else None,
        metadata={"faults": len(faults)} | ({"findings": listed} if findings else {}),
    )


def expectations(faults: list[str], files: list[FileSummary]) -> dg.AssetCheckResult:
    notes = [
        f"{file.file}: {each.column} {each.expectation}, but for {each.unexpected:,} cells ({'; '.join(each.examples)})"
        for file in files
        for each in file.expectations
        if each.unexpected
    ]
    return _result(faults, notes, blocks=True)


def is_fresh(table: str, stored: Years, as_of: date) -> dg.AssetCheckResult:
    account = stored[WHOLE].read(ValidTable)
    return _result([f"{table} ends on {account.coverage[1]}"] if account.coverage and account.is_stale(as_of) else [])


def matches_ignore_outcome(examples: Years) -> dg.AssetCheckResult:
    if examples[WHOLE].is_empty:
        return _result([])
    rates = by_outcome(examples[WHOLE].frame("matches"))
    return _result(
        [
            f"{row.link}: {row.with_event:.0%} match with the event, {row.without_event:.0%} without"
            for row in rates[rates.differs].itertuples()
        ]
    )


def no_leaks(split: Years) -> dg.AssetCheckResult:
    years = defaultdict(list)
    reasons = {}
    for row in split.frame("withheld").itertuples():
        years[row.feature].append(row.year)
        reasons[row.feature] = row.reason
    return _result([f"{name} is withheld in {in_words(years[name])}: {reasons[name]}" for name in sorted(years)])


def no_drift(found: pd.DataFrame) -> dg.AssetCheckResult:
    if found.empty:
        return _result([])
    lines = pd.Series([f"{row.year}, {row.feature}: {row.kind}; {row.detail}" for row in found.itertuples()])
    is_fault = found.kind.isin(FAULTS)
    return _result(list(lines[is_fault]), list(lines[~is_fault]))
