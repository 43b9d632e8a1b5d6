"""The runs that the command line starts. The caller holds the home's lock."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from pathlib import Path

from deal_pipeline.errors import NoResult, PipelineError
from deal_pipeline.experiments import EXPERIMENTS
from deal_pipeline.experiments.comparing import Results, newest_labelled_year
from deal_pipeline.experiments.own_recipes import RecipeComparison, comparison_plan
from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.orchestration.alerts import deliver_alerts
from deal_pipeline.orchestration.desk_assets import BOOK, CHANGES
from deal_pipeline.orchestration.home import Home, years_with_data
from deal_pipeline.orchestration.instance import open_instance
from deal_pipeline.orchestration.jobs import Pipeline
from deal_pipeline.orchestration.lineage import REFRESH, SITE, slug
from deal_pipeline.orchestration.progress import progress_bar
from deal_pipeline.orchestration.refusals import in_words
from deal_pipeline.orchestration.runs import Requester
from deal_pipeline.orchestration.tags import COMMAND_LINE
from deal_pipeline.reports import summary
from deal_pipeline.reports.book import book_lines
from deal_pipeline.reports.changes import change_lines
from deal_pipeline.reports.comparison import comparison_lines
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.schema import TABLES
from deal_pipeline.studies import STUDIES
from deal_pipeline.trading.book import Book
from deal_pipeline.trading.changes import Changes
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.plan import check_recipes
from deal_pipeline.warehouse.store import WHOLE, Stored


@dataclass(frozen=True)
class Summary:
    lines: list[str]
    # From this day on, a later as-of date would change nothing but which tables are stale.
    settled_on: date
    # The last day on which each table is fresh.
    fresh_through: list[date]
    # Whether every file under reports/ could be written, and every alert delivered.
    is_complete: bool
    # What has changed, which a later run must not say again.
    news: list[str] = field(default_factory=list)


def _pipeline(path: Path, years: range | None, as_of: date) -> tuple[Pipeline, Home]:
    pipeline = Pipeline(path, years_with_data(path, as_of).start)
    home = Home(path, pipeline.nodes, as_of)
    if years and not home.settings.first_year <= years[0] <= years[-1] <= as_of.year:
        raise PipelineError(f"--years must lie between first_year, {home.settings.first_year}, and {as_of.year}")
    return pipeline, home


@contextmanager
def _requester(pipeline: Pipeline, job: str, as_of: date) -> Iterator[Requester]:
    """A requester of the job's runs, once the files have been read."""
    with open_instance(pipeline.home) as instance, progress_bar() as announce:
        requester = Requester(pipeline.home, as_of, instance, pipeline.nodes, pipeline.job, job, COMMAND_LINE, announce)
        requester.read_files()
        # Dagster's storage makes much garbage, and each search for it would visit all the loaded libraries.
        gc.freeze()
        yield requester


def _with_data(asked: range | None, path: Path, as_of: date) -> range:
    """The asked years, less any before the data starts. By default, all that have data."""
    years = years_with_data(path, as_of)
    if asked is None:
        return years
    if both := range(max(asked.start, years.start), asked.stop):
        return both
    raise PipelineError(f"no rows fall in {in_words(asked)}. The files cover {in_words(years)}")


def _stored(home: Home, asset: str) -> Stored:
    return home.ledger.store.years(home.ledger.nodes[asset].folder, [WHOLE])[WHOLE]


def _of_study(home: Home, name: str) -> list[str]:
    if outdated := home.ledger.outdated(f"{name}/report"):
        unbuilt = in_words({slot for _, slot in outdated if isinstance(slot, int)})
        return [f"{name}: nothing is published or reported until these years are built too: {unbuilt}"]
    plan = home.plan(name)
    declared = home.settings.of_table(plan.study.requires[0]).features
    too_late = [column for column in declared if column not in plan.users_features]
    try:
        return summary.of_study(name, _stored(home, f"{name}/report").read(StudyReport), too_late, home.is_simulated)
    except NoResult as reason:
        return [f"{name}: skipped, as {reason}"]


def summary_of(home: Home, studies: list[str]) -> Summary:
    """What a run on these studies has left."""
    lines = summary.of_strays(home.path)
    for table in TABLES:
        lines += summary.of_table(table, _stored(home, f"valid_{table}").read(ValidTable), home.as_of)
    for study in studies:
        lines += _of_study(home, study)
    if home.ledger.is_up_to_date(BOOK):
        lines += book_lines(_stored(home, BOOK).read(Book), home.is_simulated)
    settled_on = max(_stored(home, f"raw_{table}").field("settled_on", date) for table in TABLES)
    settled_on = max(settled_on, home.corrections.settled_on)
    open_files = home.ledger.store.warnings_of_open_files(SITE)
    return Summary(lines + open_files, settled_on, list(home.fresh_through().values()), is_complete=not open_files)


def _with_news(told: Summary, home: Home, started_at: datetime) -> Summary:
    """The summary with what the run has found, once the alerts have been sent."""
    is_built = home.ledger.is_up_to_date(CHANGES)
    news = change_lines(_stored(home, CHANGES).read(Changes), started_at) if is_built else []
    if fault := deliver_alerts(home.path):
        return replace(told, news=[*news, fault], is_complete=False)
    return replace(told, news=news)


def read_files(path: Path) -> None:
    """Brings the raw tables up to date."""
    with _requester(_pipeline(path, None, date.today())[0], REFRESH, date.today()):
        pass


def run(path: Path, studies: list[str], years: range | None, as_of: date) -> Summary:
    """Refreshes some studies, or all, for some years, or all."""
    started_at = datetime.now(UTC)
    studies = studies or list(STUDIES)
    pipeline, home = _pipeline(path, years, as_of)
    for study in studies:
        check_recipes(home.plan(study))
    with _requester(pipeline, REFRESH, as_of) as requester:
        years = _with_data(years, path, as_of)
        requester.build_other_years(pipeline.assets_of(*studies), years)
        # Which years of these have changed is known only once they are built. Later runs then skip the others.
        tables = [asset for asset in pipeline.assets_of(*studies) if pipeline.nodes[asset].is_table]
        requester.request_outdated(tables, years, "tables")
        for study in studies:
            stages = [asset for asset in pipeline.assets_of(study) if asset not in tables]
            requester.request_outdated(stages, years, study)
        requester.request_outdated([BOOK, CHANGES], years, "book")
        requester.request(Home(path, pipeline.nodes, as_of).always_refreshed(), years[-1:], SITE)
    home = Home(path, pipeline.nodes, as_of)
    return _with_news(summary_of(home, studies), home, started_at)


def experiment(path: Path, name: str, years: range | None) -> list[str]:
    """Runs an experiment on some years, or on the newest fully labelled one, and gives its leaders."""
    pipeline, home = _pipeline(path, years, date.today())
    assets = pipeline.assets_of(name)
    results = f"{slug(name)}/results"
    report = f"{slug(name)}/report"
    with _requester(pipeline, slug(name), home.as_of) as requester:
        sample = [asset for asset in assets if asset not in (results, report)]
        requester.request_outdated(sample, years_with_data(path, home.as_of))
        try:
            examples = _stored(home, f"{slug(name)}/examples").read(Examples)
        except NoResult as reason:
            raise PipelineError(f"{name} cannot run: {reason}") from None
        newest = newest_labelled_year(name, examples)
        years = _with_data(years or range(newest, newest + 1), path, home.as_of)
        requester.request([results, report], years)
        requester.update_site()
    stored = _stored(home, results)
    found = None if stored.is_empty else stored.read(Results)
    for year, why in found.without_result.items() if found else ():
        print(f"{year} has no result: {why}", file=sys.stderr)
    if not found or not found.comparisons.keys() & set(years):
        raise PipelineError(f"{name} has no result for those years")
    lines = list(found.design.notes)
    for year in sorted(found.comparisons.keys() & set(years)):
        lines += summary.of_comparison(EXPERIMENTS[name], found.comparisons[year], home.is_simulated)
    return lines


def comparison(path: Path, name: str, years: range | None) -> list[str]:
    """Runs a comparison of the user's recipes, and gives its figures."""
    pipeline, home = _pipeline(path, None, date.today())
    if name not in pipeline.comparisons:
        names = ", ".join([*EXPERIMENTS, *pipeline.comparisons])
        raise PipelineError(f"there is no experiment named {name!r}. Choose from: {names}")
    if years:
        raise PipelineError(f"{name} takes its years from pipeline.toml, such as years = [{years[0]}, {years[-1]}]")
    check_recipes(comparison_plan(home.settings, name))
    with _requester(pipeline, slug(name), home.as_of) as requester:
        requester.request(pipeline.assets_of(name), years_with_data(path, home.as_of))
        requester.update_site()
    try:
        return comparison_lines(_stored(home, f"{slug(name)}/results").read(RecipeComparison), home.is_simulated)
    except NoResult as reason:
        raise PipelineError(f"{name} has no result: {reason}") from None
