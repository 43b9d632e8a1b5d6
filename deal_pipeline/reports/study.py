"""A study's page: its list, how well it has forecast, and what drives it."""

from dataclasses import dataclass, fields
from functools import cached_property

import pandas as pd

from deal_pipeline.evaluation.reasons import drivers
from deal_pipeline.evaluation.screens import BANDS
from deal_pipeline.evaluation.track_record import FORECAST
from deal_pipeline.features.catalogue import Catalogue
from deal_pipeline.reports import listings, plots
from deal_pipeline.reports.accuracy import against_the_logit
from deal_pipeline.reports.details import Script, script_of
from deal_pipeline.reports.kinds import Display, display_of
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.reasons import Reasons, reasons_of
from deal_pipeline.reports.recipes import MEANING, meanings
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.settings.studies import Recipe
from deal_pipeline.studies.study import Study
from deal_pipeline.trading.dossiers import Dossiers
from deal_pipeline.training.examples import Examples
from deal_pipeline.training.scores import by_recipe

PLOTTED_ROWS = 800
MOVERS = 5
LEAD = DisplayColumn("lead_over_logit", "Lead over the logit", "metric", "In ROC AUC, with its paired interval")


@dataclass(frozen=True)
class StudyPage:
    study: Study
    catalogue: Catalogue
    recipes: dict[str, Recipe]
    is_simulated: bool
    examples: Examples
    screen: pd.DataFrame
    metrics: pd.DataFrame
    scores: pd.DataFrame
    # The SHAP values of each year.
    explanations: dict[int, pd.DataFrame]
    # Each year that has no forecast, and why.
    gaps: dict[int, str]
    # For a study with a deal sheet.
    dossiers: Dossiers | None = None

    @property
    def display(self) -> Display:
        return display_of(self.study)

    @property
    def data_end(self) -> pd.Timestamp:
        return pd.Timestamp(self.examples.data_end)

    @cached_property
    def listed(self) -> pd.DataFrame:
        """The rows of the screen that the page lists."""
        hit_rates = self._fair_screen.groupby("band").outcome.transform("mean")
        return self.display.current_rows(self.screen.assign(band_hit_rate=hit_rates), self.data_end)

    @property
    def leaked(self) -> dict[int, str]:
        """Each year that is left out of the overall accuracy, with the leaking columns that its models used."""
        rows = self.metrics.dropna(subset="leaked")
        return {int(year): names for year, names in zip(rows.year, rows.leaked, strict=True)}

    @property
    def _fair_screen(self) -> pd.DataFrame:
        """The screen, without the outcomes of years whose models used a leak."""
        return self.screen.assign(outcome=self.screen.outcome.mask(self.screen.year.isin(list(self.leaked))))

    @cached_property
    def reasons(self) -> Reasons:
        """The reasons of every forecast of the years that the page lists."""
        years = sorted(self.listed.year.unique())
        shap_values = [self.explanations[year] for year in years]
        return Reasons.joined(
            [reasons_of(each, self.examples.features_of(each), self.catalogue) for each in shap_values]
        )

    @cached_property
    def scripts(self) -> dict[int, Script]:
        """For each listed year, the data behind its forecasts' own pages."""
        scripts = {}
        for year in map(int, sorted(self.listed.year.unique())):
            frames = self.reasons.frames(self.study.name, year) | self.display.frames_of_year(self, year)
            for part in fields(Dossiers) if self.dossiers else ():
                rows = getattr(self.dossiers, part.name)
                frames[f"dossier/{part.name}"] = rows[rows.year == year].drop(columns="year")
            scripts[year] = script_of(f"{self.study.name}-{year}", frames)
        return scripts

    def files(self) -> dict[str, bytes]:
        """By name under reports/, with the page last."""
        screen = self.screen
        metrics = self.metrics
        rows = self.listed
        overall = metrics[metrics.year.isna()]
        accuracy = [listings.METRICS[0], listings.ON_BROKEN_DEALS, *listings.METRICS[1:-1]]
        counts = [DisplayColumn("rows", "Rows", "count"), DisplayColumn("events", "Events", "count")]
        levels = [
            DisplayColumn("mean_forecast", "Mean forecast", "share"),
            DisplayColumn("realised_rate", "Realised", "share"),
        ]
        leaks = [DisplayColumn("leaked", "Used a leak", "words")] if self.leaked else []
        page = render(
            self.display.template,
            self.study.name,
            self.is_simulated,
            study=self.study,
            data_end=self.data_end,
            snapshot=rows.as_of.max(),
            has_forecasts=len(screen) > 0,
            listing=self.display.searchable_listing(rows, self.examples.left_out),
            verdict=against_the_logit(overall),
            bands=_bands(self._fair_screen, rows),
            industries=_industries(rows),
            movers=self._movers(rows),
            leaky_years=list(self.leaked),
            leaks=sorted({name for names in self.leaked.values() for name in names.split(", ")}),
            overall=Listing(
                overall.assign(meaning=overall.recipe.map(meanings(self.recipes))),
                [DisplayColumn("recipe", "Recipe"), MEANING, accuracy[0], LEAD, *accuracy[1:], *counts],
                empty="No outcome is known yet.",
            ),
            by_year=Listing(
                metrics.dropna(subset="year").sort_values("year", ascending=False, kind="stable"),
                [
                    DisplayColumn("year", "Year", "year"),
                    DisplayColumn("recipe", "Recipe"),
                    *accuracy,
                    *levels,
                    *counts,
                    *leaks,
                ],
                page_rows=12,
            ),
            gaps=Listing(
                pd.DataFrame(list(self.gaps.items()), columns=["year", "why"]),
                [DisplayColumn("year", "Year", "year"), DisplayColumn("why", "Why", "words")],
            ),
            plots=self._plots(self._fair_screen) if len(screen) else {},
        )
        return {script.name: script.content for script in self.scripts.values()} | {f"{self.study.name}.html": page}

    def _movers(self, rows: pd.DataFrame) -> Listing | None:
        if "change" not in rows or rows.change.isna().all():
            return None
        moved = rows.dropna(subset="change").sort_values("change", ascending=False)
        return self.display.listing(moved if len(moved) <= 2 * MOVERS else pd.concat([moved[:MOVERS], moved[-MOVERS:]]))

    def _plots(self, screen: pd.DataFrame) -> dict[str, str]:
        images = {}
        if (known := screen.dropna(subset="outcome")).outcome.nunique() == 2:
            wide = by_recipe(self.scores).reset_index(drop=True)
            wide = pd.DataFrame({FORECAST: screen.probability} | dict(wide.items()))
            images = {
                "reliability": plots.reliability(known),
                "precision_recall": plots.precision_recall(known.outcome, wide.loc[known.index]),
            }
        newest = screen.year.value_counts().sort_index(ascending=False)
        years = list(newest.index[newest.cumsum().shift(fill_value=0) < PLOTTED_ROWS / 4])
        explained = pd.concat([self.explanations[year] for year in years], ignore_index=True)
        explained = explained.sample(min(PLOTTED_ROWS, len(explained)), random_state=0)
        shap_values = drivers(explained)
        if shap_values.any(axis=None):
            features = self.examples.features_of(explained)
            labels = {name: feature.label for name, feature in self.catalogue.items()}
            images |= {
                "bar": plots.shap_bar(shap_values, features, labels),
                "beeswarm": plots.shap_beeswarm(shap_values, features, labels),
            }
        return images


def _bands(screen: pd.DataFrame, rows: pd.DataFrame) -> Listing:
    bands = screen.groupby("band").outcome.agg(known="count", hit_rate="mean").reindex(BANDS[::-1])
    columns = [
        DisplayColumn("band", "Band", "band"),
        DisplayColumn("listed", "Listed above", "count"),
        DisplayColumn("known", "Earlier forecasts", "count"),
        DisplayColumn("hit_rate", "Came true", "share"),
    ]
    return Listing(bands.assign(listed=rows.band.value_counts()).fillna({"listed": 0}).reset_index(), columns)


def _industries(rows: pd.DataFrame) -> Listing:
    groups = rows.assign(is_high=rows.band == "high").sort_values("probability", ascending=False).groupby("industry")
    rolled = groups.agg(
        rows=("id", "size"),
        mean=("probability", "mean"),
        expected=("probability", "sum"),
        high=("is_high", "sum"),
        top=("name", "first"),
    )
    columns = [
        DisplayColumn("industry", "Industry", "words"),
        DisplayColumn("rows", "Listed", "count"),
        DisplayColumn("mean", "Mean chance", "share"),
        DisplayColumn("expected", "Events expected", "number"),
        DisplayColumn("high", "In the high band", "count"),
        DisplayColumn("top", "Likeliest", "words"),
    ]
    return Listing(rolled.sort_values("mean", ascending=False).reset_index(), columns, page_rows=6)
