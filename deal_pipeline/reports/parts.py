"""What each study gives to the site: its pages, and its rows of the pages that span studies."""

from dataclasses import dataclass, replace
from datetime import date
from typing import Annotated

import pandas as pd

from deal_pipeline.evaluation.screens import bands
from deal_pipeline.reports.accuracy import roc_auc_by_day
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.reasons import Reasons
from deal_pipeline.reports.study import StudyPage
from deal_pipeline.reports.trading import backtest_page, deal_sheet_page
from deal_pipeline.settings import Arbitrage
from deal_pipeline.trading.backtest import Backtest
from deal_pipeline.trading.odds import Odds
from deal_pipeline.warehouse.versions import code_version


@dataclass(frozen=True)
class StudyReport:
    # By name under reports/.
    files: Annotated[dict[str, bytes], "pickled"]
    # The file that holds the data of each year's detail pages.
    scripts: dict[int, str]
    listed: pd.DataFrame
    # For a study of companies: every chance, as a dated point, and the frames of the newest year-end's `Reasons`.
    chances: pd.DataFrame
    starts: pd.DataFrame
    themes: pd.DataFrame
    inputs: pd.DataFrame
    # Empty for a study that has none.
    deal_sheet: pd.DataFrame
    deal_steps: pd.DataFrame
    outcomes: pd.DataFrame
    left_out: pd.DataFrame
    matches: pd.DataFrame
    withheld: pd.DataFrame
    drift: pd.DataFrame
    data_end: date
    forecasts: int
    forecast_years: list[int]
    # Each year that has no forecast, and why.
    gaps: dict[int, str]
    # The years that the accuracy leaves out, as their models used a column that was later found to leak.
    leaky_years: list[int]
    roc_auc: float | None
    # On broken against completed deals, for a study of deals.
    broken_roc_auc: float | None
    # The columns that the study's setting `withhold` names.
    withheld_by_setting: list[str]
    # For a study with a deal sheet, the ROC AUC of past odds for deals that were still open after so many days.
    roc_auc_by_day: dict[int, float]
    code_version: str

    @property
    def sheet_day(self) -> date:
        """The day of the deal sheet's odds, which closes and events may take past the `data_end`."""
        day: date = self.deal_sheet.as_of.max().date() if len(self.deal_sheet) else self.data_end
        return day

    @property
    def reasons(self) -> Reasons:
        return Reasons(self.starts, self.themes, self.inputs)


def study_report(
    page: StudyPage, withheld: pd.DataFrame, drift: pd.DataFrame, withheld_by_setting: list[str]
) -> StudyReport:
    """A study's report, without the pages for trading."""
    examples = page.examples
    headline = page.metrics.head(1).reindex(columns=["roc_auc", "broken_roc_auc"])
    chances, reasons = page.display.for_company_pages(page)
    return StudyReport(
        files=page.files(),
        scripts={year: script.name for year, script in page.scripts.items()},
        listed=page.listed,
        chances=chances,
        starts=reasons.starts,
        themes=reasons.themes,
        inputs=reasons.inputs,
        deal_sheet=pd.DataFrame(),
        deal_steps=pd.DataFrame(),
        outcomes=examples.rows[["study", "year", "id", "outcome", "happened_on"]],
        left_out=examples.left_out,
        matches=examples.matches,
        withheld=withheld,
        drift=drift,
        data_end=examples.data_end,
        forecasts=len(page.screen),
        forecast_years=list(page.explanations),
        gaps=page.gaps,
        leaky_years=list(page.leaked),
        roc_auc=next(iter(headline.roc_auc.dropna()), None),
        broken_roc_auc=next(iter(headline.broken_roc_auc.dropna()), None),
        withheld_by_setting=withheld_by_setting,
        roc_auc_by_day={},
        code_version=code_version(__name__),
    )


def with_company_odds(report: StudyReport, odds: pd.DataFrame) -> StudyReport:
    """The report with the chances of the days between year-ends. A year-end keeps its forecast, which has reasons."""
    between = odds[~odds.as_of.isin(report.chances.as_of)]
    points = between[["id", "as_of", "probability", "model_year", "events_since", "warning"]].assign(
        band=bands(between)
    )
    return replace(report, chances=pd.concat([report.chances, points], ignore_index=True))


def with_trading(
    report: StudyReport,
    sheet: pd.DataFrame,
    odds: Odds,
    backtest: Backtest | str,
    settings: Arbitrage,
    is_simulated: bool,
) -> StudyReport:
    """The report with its deal sheet and its backtest, or with the reason why there is no backtest."""
    report = replace(report, deal_sheet=sheet, deal_steps=odds.steps, roc_auc_by_day=roc_auc_by_day(odds.check))
    pages = {"deal_sheet.html": deal_sheet_page(sheet, odds.check, report.data_end, report.sheet_day, is_simulated)}
    if isinstance(backtest, str):
        pages["backtest.html"] = render("skipped", "backtest", is_simulated, why=backtest)
    else:
        pages["backtest.html"] = backtest_page(backtest, settings.cost_bps, is_simulated)
    return replace(report, files=report.files | pages)
