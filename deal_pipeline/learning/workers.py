"""Where fits run. Each fit uses one thread, so results do not depend on the number of cores."""

import importlib
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import psutil
from joblib import cpu_count, delayed
from joblib.externals.loky import ProcessPoolExecutor
from threadpoolctl import ThreadpoolController

CORES: int = cpu_count()
_free_cores = threading.BoundedSemaphore(CORES)
_torch_lock = threading.Lock()


def fan_out[Result](tasks: Iterable[Callable[[], Result]], scheduler: str | None = None) -> list[Result]:
    """Runs tasks on local threads, as the libraries release the GIL, or on a Dask cluster."""
    if scheduler:
        from deal_pipeline.learning.cluster import on_cluster

        return on_cluster([delayed(_single_threaded)(task) for task in tasks], scheduler)
    return side_by_side(_on_free_core, tasks)


def side_by_side[Result](work: Callable[[Any], Result], items: Iterable[Any]) -> list[Result]:
    """The result of `work` for each item, on threads.

    Work that itself fans out may go here, as it holds no core while it waits.
    """
    one_blas_thread()
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, items))


def _on_free_core[Result](task: Callable[[], Result]) -> Result:
    with _free_cores:
        return _single_threaded(task)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  Its BLAS must be loaded to be limited.

    return ThreadpoolController().select(user_api="blas")


def one_blas_thread() -> Any:
    """Limits BLAS to one thread: for good, or in a `with` statement until that ends."""
    return _blas().limit(limits=1)


def _single_threaded[Result](task: Callable[[], Result]) -> Result:
    one_blas_thread()
    return task()


@cache
def _torch_pool() -> ProcessPoolExecutor:
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return ProcessPoolExecutor(CORES, initializer=_end_with, initargs=(os.getpid(),), env=one_thread)


def stop_torch_workers() -> None:
    """Ends the workers.

    A process that `multiprocessing` started, as Dagster's runs are, would wait for them for ever as it exits.
    """
    if _torch_pool.cache_info().currsize:
        _torch_pool().shutdown(kill_workers=True)
        _torch_pool.cache_clear()


def _end_with(parent: int) -> None:
    """Ends this worker when its parent ends. It would otherwise outlive a run that is killed."""

    def watch() -> None:
        # Windows gives an orphan no new parent, so the process itself is watched.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _call(function: str, *arguments: Any) -> Any:
    module, name = function.split(".")
    return getattr(importlib.import_module(f"deal_pipeline.learning.nets.{module}"), name)(*arguments)


def in_torch_worker(function: str, *arguments: Any) -> Any:
    """Calls a function of `nets` in a process of its own: torch and LightGBM bring rival OpenMP runtimes."""
    if multiprocessing.current_process().daemon:
        # Dask's workers may not start processes, and torch's seed is shared by all threads.
        with _torch_lock:
            return _call(function, *arguments)
    # Two threads could otherwise each make a pool, and one would never be stopped.
    with _torch_lock:
        pool = _torch_pool()
    return pool.submit(_call, function, *arguments).result()
