"""The tags on our runs."""

import dagster as dg

FIRST_YEAR = "dagster/asset_partition_range_start"
LAST_YEAR = "dagster/asset_partition_range_end"
ONE_YEAR = "dagster/partition"
# On a run that was started for the command line or for another run, with that run's id.
REQUESTED_BY = "deal-pipeline/requested-by"
COMMAND_LINE = "command line"
# On a run of the schedule or the sensor. It has only the outdated assets, and stands for the whole job.
IS_REFRESH = "deal-pipeline/is-refresh"
# On every run of our jobs, with the home's path.
HOME = "deal-pipeline/home"


def year_tags(years: range) -> dict[str, str]:
    return {FIRST_YEAR: str(years[0]), LAST_YEAR: str(years[-1])} if years else {}


def years_of(run: dg.DagsterRun) -> range:
    """The years that a run was asked for."""
    first = run.tags.get(FIRST_YEAR, run.tags.get(ONE_YEAR))
    last = run.tags.get(LAST_YEAR, first)
    return range(int(first), int(last) + 1) if first and last else range(0)
