"""Today's odds before and after a changed cell or an added event. Nothing is written."""

from collections.abc import Sequence
from pathlib import Path

from deal_pipeline.errors import PipelineError
from deal_pipeline.what_if.answer import Answer
from deal_pipeline.what_if.companies import company_answer
from deal_pipeline.what_if.deals import deal_answer


def what_if(home: Path, id_: str, changes: Sequence[str] = (), events: Sequence[str] = ()) -> Answer:
    """The answer for a pending deal's id or a company's ticker. A change reads COLUMN=VALUE; an event is a kind."""
    if answer := deal_answer(home, id_, changes, events) or company_answer(home, id_, changes, events):
        return answer
    raise PipelineError(
        f"no deal on the sheet has the id {id_!r}, and no company of the home's newest snapshots has that ticker. "
        f"If your files have it, run: deal-pipeline run {home}"
    )
