"""Today's odds before and after a changed cell or an added event. Nothing is written."""

from collections.abc import Sequence
from pathlib import Path

from deal_pipeline.errors import PipelineError
from deal_pipeline.what_if.answer import Answer
from deal_pipeline.what_if.companies import company_answer


def what_if(home: Path, id_: str, changes: Sequence[str] = (), events: Sequence[str] = ()) -> Answer:
    """The answer for the company with this ticker. Each change reads COLUMN=VALUE, and each event is a kind."""
    if answer := company_answer(home, id_, changes, events):
        return answer
    raise PipelineError(f"no company of the home's newest snapshots has the ticker {id_!r}")
