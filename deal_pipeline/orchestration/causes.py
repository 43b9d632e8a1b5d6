"""Why a run failed, in words."""

from collections.abc import Iterable
from typing import Any

import dagster as dg

FORESEEN = ("Failure", "PipelineError")


def _errors(events: Iterable[dg.DagsterEvent]) -> list[tuple[str, Any]]:
    """Each failure's step and error. Dagster wraps an error in its own, which say only where it was raised."""
    found = []
    for event in events:
        error: Any = getattr(event.event_specific_data, "error", None)
        if error and (event.is_step_failure or event.is_resource_init_failure or event.is_job_failure):
            while error.cause and error.cls_name.startswith("Dagster"):
                error = error.cause
            found.append(((event.step_key or "the run").replace("__", "/"), error))
    # The run's own failure repeats that of a step.
    return found[:-1] if len(found) > 1 and found[-1][0] == "the run" else found


def causes(events: list[dg.DagsterEvent]) -> list[str]:
    """Each cause once, with no traceback. One that we did not foresee is named with its step."""
    found = []
    for step, error in _errors(events):
        message = error.message.strip()
        if error.cls_name in FORESEEN:
            found.append(message.split(": ", 1)[-1])
        elif error.cls_name != "DagsterError":
            found.append(f"{step}: {message}")
    ending = [event.message for event in events if event.is_job_failure and event.message]
    return list(dict.fromkeys(found or ending or ["the run failed"]))


def tracebacks(events: list[dg.DagsterEvent]) -> list[str]:
    """The tracebacks of the failures that we did not foresee."""
    return [error.to_string() for _, error in _errors(events) if error.cls_name not in FORESEEN]
