"""The exceptions that users are meant to read, and the commands that those name."""

import shlex
import subprocess
import sys

TRACEBACK_HINT = "To see where this happened, put --traceback before the command's name."


class PipelineError(Exception):
    """A fault in files, settings or a request. Its message names the cause and is shown without a traceback."""


class NoResult(Exception):
    """A stage has nothing to give, and nothing is wrong: a year has too little history, say. The message says why."""


def as_typed(*words: object) -> str:
    """A command's words, quoted for this platform's shell."""
    texts = list(map(str, words))
    return subprocess.list2cmdline(texts) if sys.platform == "win32" else shlex.join(texts)
