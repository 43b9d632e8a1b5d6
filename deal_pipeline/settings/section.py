"""The base of every section of pipeline.toml."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    # A misspelt key must be an error: ignoring it would run with settings the user did not mean.
    model_config = ConfigDict(extra="forbid", frozen=True)
