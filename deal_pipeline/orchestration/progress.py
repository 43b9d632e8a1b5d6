"""The command line's progress line."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

# Each asset logs its name here as it starts.
STEPS = logging.getLogger("deal_pipeline.steps")


class _Advance(logging.Handler):
    def __init__(self, bar: Progress) -> None:
        super().__init__()
        self._bar = bar

    def emit(self, record: logging.LogRecord) -> None:
        self._bar.update(self._bar.task_ids[-1], advance=1, description=record.getMessage())


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int], None]]:
    """Gives a function that starts a new bar, for a run with a title and so many steps."""
    columns = "{task.description:<28}", BarColumn(24), TaskProgressColumn(), TimeElapsedColumn()
    titles: list[str] = []

    def end_bar() -> None:
        if titles:
            bar.update(bar.task_ids[-1], completed=bar.tasks[-1].total, description=titles[-1])

    def start_bar(title: str, steps: int) -> None:
        end_bar()
        titles.append(title)
        bar.add_task(title, total=steps + 1)

    # During a run Dagster takes standard error for the run's logs, so the bar writes to a copy of it.
    with (
        os.fdopen(os.dup(2), "w", encoding="utf-8") as terminal,
        Progress(*columns, console=Console(file=terminal), redirect_stdout=False, redirect_stderr=False) as bar,
    ):
        handler = _Advance(bar)
        STEPS.addHandler(handler)
        STEPS.setLevel(logging.DEBUG)
        try:
            yield start_bar
            end_bar()
        finally:
            STEPS.removeHandler(handler)
