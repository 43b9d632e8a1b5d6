"""Fits on a Dask cluster, through joblib."""

from functools import cache
from typing import Any

from joblib import Parallel, parallel_config

from deal_pipeline.errors import PipelineError


@cache
def _client(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise PipelineError("dask_scheduler is set, but Dask is not installed: install the `dask` extra") from error
    try:
        return Client(scheduler, timeout=15, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise PipelineError(f"no Dask scheduler answers at {scheduler}: {error}") from error


def on_cluster(calls: list[Any], scheduler: str) -> list[Any]:
    """The results of some delayed calls, in order."""
    with parallel_config(backend="dask", client=_client(scheduler), wait_for_workers_timeout=60):
        results: list[Any] = Parallel(n_jobs=-1, batch_size=1)(calls)
    return results
