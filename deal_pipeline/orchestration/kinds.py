"""The assets that each kind of study adds, and the inputs that it gives to the assets that all studies have."""

import dagster as dg

from deal_pipeline.orchestration.company_assets import company_assets
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.lineage import Partitions
from deal_pipeline.orchestration.trading_assets import trading_assets
from deal_pipeline.reports import parts
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, WITH_DEAL_SHEET, StudyKind
from deal_pipeline.studies.study import Study
from deal_pipeline.trading.backtest import Backtest
from deal_pipeline.trading.odds import Odds
from deal_pipeline.training.company_odds import EVENT_CHANCES
from deal_pipeline.warehouse.store import Stored


class Wiring:
    """A plain study of deals, which adds no asset."""

    # The tables that `metrics`, `drift` and `screen` read.
    metrics_tables: tuple[str, ...] = ()
    drift_tables: tuple[str, ...] = ()
    screen_tables: tuple[str, ...] = ("valid_deals",)
    # Those of its `extra_assets` that go to the record.
    published_assets: tuple[str, ...] = ()

    def extra_assets(self, study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
        """The assets that the study has beside those of every study."""
        return []

    def reported_assets(self, study: Study) -> tuple[str, ...]:
        """Those of its `extra_assets` that its report shows."""
        return ()

    def with_extras(self, report: parts.StudyReport, extras: dict[str, Stored], home: Home) -> parts.StudyReport:
        """The report, with the results of the `reported_assets`."""
        return report


class CompanyWiring(Wiring):
    """Adds the odds between year-ends, for a study that knows what events since the year-end do to its chance."""

    drift_tables = ("valid_companies",)
    screen_tables = OF_COMPANIES.table_assets

    def extra_assets(self, study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
        return company_assets(study) if study.name in EVENT_CHANCES else []

    def reported_assets(self, study: Study) -> tuple[str, ...]:
        return ("company_odds",) if study.name in EVENT_CHANCES else ()

    def with_extras(self, report: parts.StudyReport, extras: dict[str, Stored], home: Home) -> parts.StudyReport:
        odds = extras.get("company_odds")
        if odds is None or odds.is_empty:
            return report
        return parts.with_company_odds(report, odds.frame())


class DealSheetWiring(Wiring):
    """Adds the odds of pending deals, the deal sheet, the backtest and the dossiers."""

    metrics_tables = ("valid_deals",)
    published_assets = ("odds",)

    def extra_assets(self, study: Study, years: Partitions) -> list[dg.AssetsDefinition]:
        return trading_assets(study, years)

    def reported_assets(self, study: Study) -> tuple[str, ...]:
        return ("odds", "deal_sheet", "backtest", "dossiers")

    def with_extras(self, report: parts.StudyReport, extras: dict[str, Stored], home: Home) -> parts.StudyReport:
        backtest = extras["backtest"].manifest.reason or extras["backtest"].read(Backtest)
        sheet = extras["deal_sheet"].frame()
        odds = extras["odds"].read(Odds)
        return parts.with_trading(report, sheet, odds, backtest, home.settings.arbitrage, home.is_simulated)


WIRING: dict[StudyKind, Wiring] = {
    OF_COMPANIES: CompanyWiring(),
    OF_DEALS: Wiring(),
    WITH_DEAL_SHEET: DealSheetWiring(),
}
