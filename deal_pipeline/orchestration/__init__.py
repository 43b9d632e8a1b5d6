"""Dagster's view of the stages: assets, checks, jobs, schedules and sensors."""

import warnings

from dagster import BetaWarning, PreviewWarning

for _notice in (BetaWarning, PreviewWarning):
    warnings.filterwarnings("ignore", category=_notice)
