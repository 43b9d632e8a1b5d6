"""A company's page, for all the studies of companies together, and the same page as a brief."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.reports.details import Frames, packed, script_of
from deal_pipeline.reports.pages import TITLES, detail_links, render
from deal_pipeline.reports.parts import StudyReport
from deal_pipeline.reports.profiles import MEASURES, Profiles, profiles_of
from deal_pipeline.schema.dating import year_end
from deal_pipeline.studies import STUDIES

POINT = ["study", "id", "as_of", "probability", "band", "rank", "ranked", "why"]


def dated_chances(study: str, chances: pd.DataFrame, left_out: pd.DataFrame) -> pd.DataFrame:
    """A study's points in order of time: each chance with its rank on its date, or `why` a company has none.

    `chances` has an `id`, an `as_of` date and a `probability`, and may have a `band`. Any dates will do.
    """
    on_the_day = chances.groupby("as_of").probability
    ranked = chances.assign(rank=on_the_day.rank(method="min", ascending=False), ranked=on_the_day.transform("size"))
    unasked = pd.DataFrame({"id": left_out.id, "as_of": year_end(left_out.year), "why": left_out.reason})
    return pd.concat([ranked, unasked]).assign(study=study).sort_values(["as_of", "id"]).reindex(columns=POINT)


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
        return {name: report for name, report in self.reports.items() if STUDIES[name].is_about_companies}

    @cached_property
    def chances(self) -> pd.DataFrame:
        """Every study's `dated_chances`."""
        points = [dated_chances(name, report.chances, report.left_out) for name, report in self._studies.items()]
        rows = pd.concat(points or [pd.DataFrame(columns=POINT)], ignore_index=True)
        return rows.assign(id=rows.id.map(self.profiles.tickers.set_index("ticker").id).fillna(rows.id))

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
            "rocAuc": report.roc_auc,
            "hitRates": listed.groupby("band").band_hit_rate.first().dropna().to_dict(),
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
