"""The one error that users are meant to read."""


class PipelineError(Exception):
    """A fault in files, settings or a request. Its message names the cause and is shown without a traceback."""
