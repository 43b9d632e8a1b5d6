"""Dagster's own webserver and daemon on one home, with the report's pages beside them."""

import asyncio
import glob
import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from aiohttp import ClientError, web

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration import launch
from deal_pipeline.orchestration.gateway import HOST, gateway, gateway_client
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.site_assets import SERVES_REPORTS
from deal_pipeline.warehouse.files import sole_writer, write_whole
from deal_pipeline.warehouse.store import REPORTS

WORKSPACE = b"load_from: [python_module: {module_name: deal_pipeline.definitions, location_name: deal_pipeline}]"
# It holds every event of every run, which would flood the terminal.
LOG = Path("dagster") / "ui.log"
QUIET = ["--log-level", "warning", "--code-server-log-level", "error"]


def _dagster_home(home: Path) -> Path:
    """The home's dagster/. Dagster takes that path for a glob, so one with brackets goes by a link."""
    if not glob.has_magic(str(home)):
        return home / "dagster"
    # The link is left in place, as a run and the code server can outlive the UI by a while.
    link = Path(tempfile.mkdtemp(prefix="deal-pipeline-")) / "dagster"
    link.symlink_to(home / "dagster", target_is_directory=True)
    return link


@contextmanager
def _dagster_dev(home: Path, port: int) -> Iterator[subprocess.Popen[bytes]]:
    folder = _dagster_home(home)
    with (home / LOG).open("wb") as log:
        write_whole(folder / "workspace.yaml", WORKSPACE)
        variables = {"DAGSTER_HOME": str(folder), "DEAL_PIPELINE_HOME": str(home), SERVES_REPORTS: "1"}
        command = ["-m", "dagster", "dev", "-w", str(folder / "workspace.yaml"), "-h", HOST, "-p", str(port), *QUIET]
        process = subprocess.Popen(
            [sys.executable, *command], env=os.environ | variables, cwd=folder, stdout=log, stderr=log
        )
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


async def _serve(home: Path, listener: socket.socket, dagster: str, process: subprocess.Popen[bytes]) -> None:
    """Serves from when Dagster answers until it ends."""
    async with gateway_client() as client:
        while process.poll() is None:
            with suppress(ClientError):
                (await client.get(f"{dagster}/server_info")).release()
                break
            await asyncio.sleep(0.2)
        runner = web.AppRunner(gateway(home / REPORTS, dagster, client), shutdown_timeout=1)
        await runner.setup()
        try:
            if process.poll() is None:
                await web.SockSite(runner, listener).start()
                address = f"http://{HOST}:{listener.getsockname()[1]}"
                print(f"Dagster is at {address}, and the report under /reports/. Ctrl-C stops it.", flush=True)
            while process.poll() is None:
                await asyncio.sleep(0.5)
        finally:
            await runner.cleanup()
    raise PipelineError(f"Dagster has stopped. Its messages are in {home / LOG}")


def serve(home: Path, port: int) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise PipelineError(f"port {port} cannot be used ({error.strerror}). Choose another with --port") from error
    # One process makes the history's tables, before several would race to.
    open_instance(home).dispose()
    if not (home / "warehouse").exists():
        # The files say which year the partitions start in. A bad one shows as a failed run.
        with sole_writer(home), suppress(PipelineError):
            launch.read_files(home)
    with socket.create_server((HOST, 0)) as spare:
        dagster_port = spare.getsockname()[1]
    # A shell's background job ignores SIGINT. Dagster would inherit that, and then ignore our SIGTERM too.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    with suppress(KeyboardInterrupt), _dagster_dev(home, dagster_port) as process:
        asyncio.run(_serve(home, listener, f"http://{HOST}:{dagster_port}", process))
