"""What a step says when it cannot go on."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from deal_pipeline.errors import PipelineError, as_typed
from deal_pipeline.orchestration.lineage import experiment_of
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.ledger import Place


@contextmanager
def as_failure() -> Iterator[None]:
    """Shows a PipelineError in Dagster as its message."""
    try:
        yield
    except PipelineError as error:
        raise dg.Failure(str(error), allow_retries=False) from None


def in_words(years: Iterable[int]) -> str:
    """Years as spans: 2016 to 2018, 2020."""
    spans: list[list[int]] = []
    for year in sorted(years):
        if spans and spans[-1][-1] == year - 1:
            spans[-1].append(year)
        else:
            spans.append([year])
    return ", ".join(f"{span[0]} to {span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)


def _remedy(home: Path, outdated: list[str]) -> str:
    """The job and the command that build these assets."""
    owners = {asset.partition("/")[0] for asset in outdated}
    quoted = as_typed(home)
    for owner in sorted(owners):
        if name := experiment_of(owner):
            return f"the job `{owner}`, or run: deal-pipeline experiment {quoted} {name}"
    studies = "".join(f" --study {name}" for name in STUDIES if name in owners)
    return f"the job `refresh`, or run: deal-pipeline run {quoted}{studies}"


def refusal(home: Path, asset: str, outdated: list[Place]) -> str:
    """Names what is missing or out of date, upstream first, and what to run."""
    years: dict[str, list[int]] = defaultdict(list)
    for name, slot in outdated:
        years[name] += [slot] if isinstance(slot, int) else []
    lines = [f"  {name} ({in_words(of_asset)})" if of_asset else f"  {name}" for name, of_asset in years.items()]
    opening = f"{asset} needs these, which are missing or out of date:"
    return "\n".join([opening, *lines, f"Materialize {_remedy(home, list(years))}"])
