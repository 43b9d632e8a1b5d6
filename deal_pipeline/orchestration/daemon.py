"""Dagster's daemon, made to notice a backfill sooner. It has no setting for that, and waits 30 s at each end of one."""

from dagster._daemon import controller
from dagster._daemon.cli import main

if __name__ == "__main__":
    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 3
    main()
