"""Dagster's web UI and daemon on one home, with the report's pages beside them."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import dagster as dg
import uvicorn
from dagster._core.workspace.context import WorkspaceProcessContext
from dagster._core.workspace.load_target import WorkspaceFileTarget
from dagster_webserver.app import create_app_from_workspace_process_context
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from deal_pipeline.errors import PipelineError
from deal_pipeline.orchestration.history import open_instance
from deal_pipeline.warehouse.files import write_whole

HOST = "127.0.0.1"
DAEMON = "-m deal_pipeline.orchestration.daemon run --log-level warning --code-server-log-level error"
WORKSPACE = b"load_from: [python_module: {module_name: deal_pipeline.definitions, location_name: deal_pipeline}]"


def serve(home: Path, port: int) -> None:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise PipelineError(f"port {port} cannot be used ({error.strerror}). Choose another with --port") from error
    workspace = home / "dagster" / "workspace.yaml"
    write_whole(workspace, WORKSPACE)
    os.environ |= {"DAGSTER_HOME": str(workspace.parent), "DEAL_PIPELINE_HOME": str(home)}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        open_instance(home) as instance,
        WorkspaceProcessContext(
            instance, WorkspaceFileTarget([str(workspace)]), code_server_log_level="WARNING"
        ) as context,
    ):
        app = create_app_from_workspace_process_context(context)
        app.routes.insert(0, Mount("/reports", StaticFiles(directory=home / "reports", html=True, check_dir=False)))
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])
        sources = ["--workspace", str(workspace), "--instance-ref", dg.serialize_value(instance.get_ref())]
        daemon = subprocess.Popen([sys.executable, *DAEMON.split(), *sources])
        try:
            print(
                f"Dagster is at http://{HOST}:{port}, and the report under /reports/. Ctrl-C stops it.",
                flush=True,
            )
            uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)).run([listener])
        except KeyboardInterrupt:
            pass
        finally:
            daemon.terminate()
            daemon.wait()
