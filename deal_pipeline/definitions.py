"""What Dagster loads: the home that DEAL_PIPELINE_HOME names, or data/."""

import os
from pathlib import Path

from deal_pipeline.orchestration.jobs import definitions

defs = definitions(Path(os.environ.get("DEAL_PIPELINE_HOME", "data")).resolve())
