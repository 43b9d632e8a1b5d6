"""A company's page, for all the studies of companies together, and the same page as a brief."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from deal_pipeline.features.market import YEAR, Market
from deal_pipeline.reports.accuracy import record_of
from deal_pipeline.reports.details import Frames, packed, script_of
from deal_pipeline.reports.pages import TITLES, detail_links, render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.profiles import MEASURES, Profiles, profiles_of
from deal_pipeline.schema.dating import year_end
from deal_pipeline.studies import STUDIES

POINT = ["study", "id", "as_of", "probability", "band", "rank", "ranked", "why", "events_since", "warning"]
# Older chances are shown for year-ends alone, which keeps the page light.
QUARTERS_SHOWN_FOR = pd.DateOffset(years=2)
GONE = "it has since been bought, has stopped trading or has no fresh snapshot"


def dated_chances(study: str, chances: pd.DataFrame, left_out: pd.DataFrame) -> pd.DataFrame:
    """A study's points in order of time: each chance with its rank on its date, or `why` a company has none.

    `chances` has an `id`, an `as_of` date and a `probability`, and may have a `band`. Any dates will do.
    """
    on_the_day = chances.groupby("as_of").probability
    ranked = chances.assign(rank=on_the_day.rank(method="min", ascending=False), ranked=on_the_day.transform("size"))
    unasked = pd.DataFrame({"id": left_out.id, "as_of": year_end(left_out.year), "why": left_out.reason})
    # A snapshot of this year is left out of a year-end that has not come, which must not hide today's chance.
    if len(chances):
        unasked = unasked[unasked.as_of <= chances.as_of.max()]
    return pd.concat([ranked, unasked]).assign(study=study).sort_values(["as_of", "id"]).reindex(columns=POINT)


def _dropped_out(points: pd.DataFrame) -> pd.DataFrame:
    """A point on its study's last day for each company whose last point is an earlier chance."""
    last_day = points.groupby("study").as_of.transform("max")
    is_latest = ~points.duplicated(["study", "id"], keep="last")
    has_gone = is_latest & points.probability.notna() & (points.as_of < last_day)
    return points.loc[has_gone, ["study", "id"]].assign(as_of=last_day[has_gone], why=GONE)


@dataclass(frozen=True)
class CompanyPages:
    # It has at least one company.
    market: Market
    # Every study that has a report.
    reports: dict[str, StudyReport]
    is_simulated: bool

    @cached_property
    def profiles(self) -> Profiles:
        return profiles_of(self.market)

    @property
    def _studies(self) -> dict[str, StudyReport]:
        return {name: report for name, report in self.reports.items() if name in STUDIES.about("companies")}

    @cached_property
    def chances(self) -> pd.DataFrame:
        """The `dated_chances` that the page shows, and a last point for each listed company that has gone."""
        points = [dated_chances(name, report.chances, report.left_out) for name, report in self._studies.items()]
        rows = pd.concat(points or [pd.DataFrame(columns=POINT)], ignore_index=True)
        rows = rows.assign(id=self._company_of(rows.id), as_of=pd.to_datetime(rows.as_of))
        is_shown = rows.as_of.dt.is_year_end | (rows.as_of > rows.as_of.max() - QUARTERS_SHOWN_FOR)
        listed = self.profiles.companies.query("is_listed").id
        return pd.concat([rows[is_shown], _dropped_out(rows[rows.id.isin(listed)])], ignore_index=True)

    def _company_of(self, tickers: pd.Series) -> pd.Series:
        return tickers.map(self.profiles.tickers.set_index("ticker").id).fillna(tickers)

    def _record_between_year_ends(self, name: str, report: StudyReport) -> dict[str, Any]:
        """The ROC AUC and the bands' hit rates of a study's chances on other days, where 12 months have passed."""
        points = report.chances.reindex(columns=["id", "as_of", "probability", "band", "model_year"])
        points = points[points.model_year.notna() & ~points.model_year.isin(report.leaky_years)]
        table = STUDIES[name].requires[-1]
        points = points[self.market.covers(table, points.as_of, points.as_of + YEAR)]
        campaigns = self.profiles.campaigns.rename(columns={"started_on": "on"})
        bids = self.profiles.bids.rename(columns={"announced_on": "on"})
        return record_of(points.assign(id=self._company_of(points.id)), campaigns if table == "campaigns" else bids)

    def _frames(self) -> Frames:
        profiles = self.profiles
        return {
            "companies": profiles.companies,
            "medians": profiles.medians,
            "peers": profiles.peers,
            "campaigns": profiles.campaigns,
            "bids": profiles.bids,
            "chances": self.chances,
        }

    def _about_study(self, name: str, report: StudyReport) -> dict[str, Any]:
        listed = report.listed
        return {
            "name": name,
            "title": TITLES.get(name, name),
            "event": STUDIES[name].event,
            "atYearEnds": {
                "rocAuc": report.roc_auc,
                "hitRates": listed.groupby("band").band_hit_rate.first().dropna().to_dict(),
            },
            "betweenYearEnds": self._record_between_year_ends(name, report),
            "explainedOn": f"{listed.as_of.max():%Y-%m-%d}" if len(listed) else None,
        }

    def _render(self, title: str, **content: Any) -> bytes:
        about = {
            "studies": [self._about_study(name, report) for name, report in self._studies.items()],
            "measures": [vars(measure) for measure in MEASURES],
            "coverage": {table: [f"{day:%Y-%m-%d}" for day in span] for table, span in self.market.coverage.items()},
        }
        return render("company", "company", self.is_simulated, title=title, about=about | content)

    def _bids_with_links(self) -> pd.DataFrame:
        bids = self.profiles.bids
        if "completion" not in self.reports:
            return bids
        years = bids.deal_id.map(self.reports["completion"].listed.set_index("id").year)
        return bids.assign(link=detail_links("completion", years, bids.deal_id))

    def files(self) -> dict[str, bytes]:
        """The page, after the script of its data."""
        script = script_of("companies", self._frames() | {"bids": self._bids_with_links()})
        reasons = [name for report in self._studies.values() for name in report.scripts.values()]
        return {script.name: script.content, "company.html": self._render("Company", scripts=[script.name, *reasons])}

    def brief(self, company: str, peers: list[str]) -> bytes:
        """A company's page as one file, which holds no firm but it and its peers: by default, the nearest."""
        frames = self._frames()
        for name, report in self._studies.items():
            for year in report.scripts:
                frames |= report.reasons.frames(name, year)
        if peers:
            frames["peers"] = pd.DataFrame({"id": company, "peer": peers})
        own = {name: rows[rows.id == company] for name, rows in frames.items()}
        own["medians"] = frames["medians"][frames["medians"].id.isin(own["companies"].industry)]
        compared = [company, *own["peers"].peer]
        shared = {name: frames[name][frames[name].id.isin(compared)] for name in ("companies", "chances")}
        return self._render("Brief", id=company, hasNamedPeers=bool(peers), frames=packed(own | shared))
