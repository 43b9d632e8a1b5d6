"""The exceptions that users are meant to read."""

TRACEBACK_HINT = "To see where this happened, put --traceback before the command's name."


class PipelineError(Exception):
    """A fault in files, settings or a request. Its message names the cause and is shown without a traceback."""


class NoResult(Exception):
    """A stage has nothing to give, and nothing is wrong: a year has too little history, say. The message says why."""
