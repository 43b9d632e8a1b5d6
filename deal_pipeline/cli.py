"""The command line. Each command imports what it needs when it runs, so that the others start fast."""

import gc
import io
import re
import shutil
import sys
from datetime import date, datetime
from pathlib import Path
from typing import Any

import click

from deal_pipeline.errors import TRACEBACK_HINT, PipelineError, as_typed
from deal_pipeline.plugins import STUDY_NAMES as STUDIES
from deal_pipeline.schema import FOLDERS, TABLES

EXPERIMENTS = ("activist-grid", "deal-networks", "partial-sigmoid")
HOME = click.Path(file_okay=False, resolve_path=True, path_type=Path)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _years(context: click.Context, parameter: click.Parameter, text: str | None) -> range | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{4})(?::(\d{4}))?", text)) or match[1] > (match[2] or match[1]):
        raise click.BadParameter("give the first and last year, such as 2019:2021")
    return range(int(match[1]), int(match[2] or match[1]) + 1)


def _day(context: click.Context, parameter: click.Parameter, given: datetime | None) -> date:
    if given and given.date() > date.today():
        raise click.BadParameter("it is in the future")
    return given.date() if given else date.today()


def _home(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    from deal_pipeline.warehouse.files import existing_home

    return path and existing_home(path)


home_argument = click.argument("home", type=HOME, callback=_home)
years_option = click.option("--years", metavar="A:B", callback=_years, help="Only these years, and what they need.")
as_of_option = click.option(
    "--as-of",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="DATE",
    callback=_day,
    help="Hide every later fact. Default: today.",
)


def csv_options(command: Any) -> Any:
    exact = click.option("--csv", "output", flag_value="csv", help="Print CSV with every value as it is, for programs.")
    safe = click.option(
        "--spreadsheet", "output", flag_value="spreadsheet", help="Print CSV in which no text can run as a formula."
    )
    return exact(safe(command))


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="deal-pipeline")
@click.option("--traceback", is_flag=True, help="If the command fails, show where in the code.")
def commands(traceback: bool) -> None:
    """Walk-forward forecasts of deal failure, rumours, activism and takeovers.

    A HOME is a folder with your files under raw/, in a folder for each table, such as raw/deals or raw/prices.
    """


def _run(home: Path, studies: list[str], years: range | None, as_of: date) -> None:
    from deal_pipeline.warehouse import stamp
    from deal_pipeline.warehouse.files import sole_writer

    with sole_writer(home):
        inputs = stamp.inputs_of(home, [studies, years])
        if lines := stamp.recall(home, inputs, as_of):
            click.echo("Nothing is new, so nothing was built.", err=True)
        else:
            from deal_pipeline.orchestration import launch

            summary = launch.run(home, studies, years, as_of)
            lines = summary.lines + summary.news
            if summary.is_complete:
                stamp.remember(home, inputs, as_of, summary.settled_on, summary.fresh_through, summary.lines)
    click.echo("\n".join([*lines, f"Report: {home / 'reports' / 'index.html'}"]))


@commands.command()
@click.argument("home", type=HOME, default="data")
@click.option(
    "--size",
    type=click.Choice(["demo", "papers", "ten-times"]),
    default="demo",
    help="The papers had 17,500 deals and 20,000 company-years.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--sentiment-effect", type=float, default=1, help="How strongly sentiment foretells outcomes; 0 switches it off."
)
@as_of_option
def demo(home: Path, size: str, seed: int, sentiment_effect: float, as_of: date) -> None:
    """Write a simulated market into HOME (default: data), and run it."""
    from deal_pipeline.simulation.files import write_market
    from deal_pipeline.simulation.market import SIZES
    from deal_pipeline.warehouse.files import sole_writer

    with sole_writer(home):
        click.echo("Simulating a market", err=True)
        write_market(home, SIZES[size], as_of, seed, sentiment_effect)
        # Clears the old row counts, so that a smaller demo passes the check for lost rows.
        for table in TABLES:
            shutil.rmtree(home / "warehouse" / f"raw_{table}", ignore_errors=True)
        _run(home, [], None, as_of)
    click.echo(f"Open Dagster's UI with: {as_typed(sys.argv[0], 'ui', home)}")


@commands.command()
@home_argument
@click.option("--study", "studies", type=click.Choice(STUDIES), multiple=True, help="Only this study; may be repeated.")
@years_option
@as_of_option
def run(home: Path, studies: tuple[str, ...], years: range | None, as_of: date) -> None:
    """Build what is missing or out of date."""
    _run(home, list(dict.fromkeys(studies)), years, as_of)


@commands.command()
@home_argument
@click.argument("name", metavar=f"{{{'|'.join(EXPERIMENTS)}|compare-NAME}}")
@years_option
def experiment(home: Path, name: str, years: range | None) -> None:
    """Rerun a paper's comparison, by default on the newest fully labelled year, or run one of pipeline.toml's."""
    from deal_pipeline.orchestration import launch
    from deal_pipeline.warehouse.files import sole_writer

    with sole_writer(home):
        run_it = launch.experiment if name in EXPERIMENTS else launch.comparison
        click.echo("\n".join([*run_it(home, name, years), f"Report: {home / 'reports' / name}.html"]))


@commands.command()
@click.argument("file", type=FILE)
@click.option("--table", type=click.Choice(FOLDERS), required=True)
@click.option(
    "--home", type=HOME, callback=_home, help="Use this home's pipeline.toml. Default: the home that FILE is in."
)
@csv_options
def inspect(file: Path, table: str, home: Path | None, output: str | None) -> None:
    """Show how a file is read, or print its valid rows."""
    from deal_pipeline.ingest.inspection import inspect_file
    from deal_pipeline.warehouse.export import print_frame

    text, rows, fault = inspect_file(file, table, home)
    click.echo(text, err=bool(output))
    if fault:
        raise PipelineError(fault)
    if output:
        print_frame(rows, output == "spreadsheet")


@commands.command()
@home_argument
@click.argument("file", type=FILE)
@click.option("--study", type=click.Choice(STUDIES), help="Default: each study that asks about the file's rows.")
@click.option("--as-of", metavar="DATE", help="Bring companies up to the prices and events of this day.")
@csv_options
def score(home: Path, file: Path, study: str | None, as_of: str | None, output: str | None) -> None:
    """Score deals or companies that are not in the home, with its latest models."""
    from deal_pipeline.scoring import in_lines, score_file
    from deal_pipeline.warehouse.export import print_frame

    scored = score_file(home, file, study, as_of)
    if output:
        print_frame(scored, output == "spreadsheet")
    else:
        click.echo("\n".join(in_lines(scored)))


@commands.command()
@home_argument
@click.argument("id_", metavar="ID")
@click.option("--set", "changes", metavar="COLUMN=VALUE", multiple=True, help="A changed cell; may be repeated.")
@click.option("--event", "events", metavar="KIND", multiple=True, help="An event of today; may be repeated.")
def what_if(home: Path, id_: str, changes: tuple[str, ...], events: tuple[str, ...]) -> None:
    """Show today's odds before and after a change. Nothing is published. ID is a deal's id or a company's ticker."""
    from deal_pipeline.what_if import what_if

    click.echo("\n".join(what_if(home, id_, changes, events).lines()))


@commands.command()
@home_argument
@click.argument("query")
@csv_options
def sql(home: Path, query: str, output: str | None) -> None:
    """Run a DuckDB query that reads the home's views. SHOW TABLES lists them."""
    from deal_pipeline.warehouse import views
    from deal_pipeline.warehouse.export import print_csv

    with views.opened_for(home, query) as connection:
        if output:
            header = [column[0] for column in connection.execute(query).description]
            print_csv(header, views.rows_of(connection), output == "spreadsheet")
        elif (result := connection.sql(query)) is not None:
            result.show(max_rows=200, max_width=None if sys.stdout.isatty() else 10_000)


@commands.command()
@home_argument
@click.argument("batch", type=click.IntRange(1))
@click.option("--why", required=True, help="The reason, which the track record shows.")
def retract(home: Path, batch: int, why: str) -> None:
    """Mark a publication as withdrawn. Nothing is deleted. BATCH is its number on the track record's page."""
    from deal_pipeline.warehouse import record
    from deal_pipeline.warehouse.files import sole_writer

    with sole_writer(home):
        record.retract(home, batch, why)
    click.echo(
        f"Batch {batch} is retracted. The next run shows that, and publishes again any forecast that still holds."
    )


@commands.group()
def fetch() -> None:
    """Download public data into a home."""


@fetch.command()
@home_argument
@click.option("--contact", required=True, help='Your name and email address, which the SEC asks for: "NAME ADDRESS".')
@click.option("--years", metavar="A:B", callback=_years, help="Default: this year and the ten before.")
def sec(home: Path, contact: str, years: range | None) -> None:
    """Download the SEC's filing index into raw/events/. Quarters that are already whole are not fetched again."""
    from deal_pipeline.sec import fetch_index
    from deal_pipeline.settings import load_settings
    from deal_pipeline.warehouse.files import sole_writer

    with sole_writer(home):
        for line in fetch_index(home, contact, years, load_settings(home).events.sec_url, date.today()):
            click.echo(line)


@commands.command()
@home_argument
@click.argument("ticker")
@click.option("--peers", metavar="A,B,C", default="", help="Their tickers. Default: the nearest in its industry.")
def brief(home: Path, ticker: str, peers: str) -> None:
    """Write one printable page on a company, from the last run."""
    from deal_pipeline.briefing import write_brief

    named = [peer.strip() for peer in peers.split(",") if peer.strip()]
    click.echo(f"Brief: {write_brief(home, ticker, named)}")


@commands.command()
@click.argument("home", type=HOME, default="data", callback=_home)
@click.option("--port", type=click.IntRange(1, 65535), default=3000, show_default=True)
def ui(home: Path, port: int) -> None:
    """Serve Dagster's web UI, with its schedule and sensors, on 127.0.0.1."""
    from deal_pipeline.orchestration.ui import serve

    serve(home, port)


def main() -> None:
    # Imports make objects that all live to the end, and the default threshold has them searched again and again.
    gc.set_threshold(100_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        commands()
    except Exception as error:
        if "--traceback" in sys.argv:
            raise
        if isinstance(error, PipelineError):
            sys.exit(f"Error: {error}")
        cause = str(error).strip().partition("\n")[0]
        sys.exit(f"Error: {type(error).__name__}: {cause}\n{TRACEBACK_HINT}")
    finally:
        # Spares the search of every object that Python makes as it exits.
        gc.freeze()
