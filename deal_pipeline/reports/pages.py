"""Renders a page. Each holds its own styles, scripts, plots and tables; only a detail page loads its data."""

from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import quote

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from jinja2.utils import htmlsafe_json_dumps

from deal_pipeline.plugins import ADDED_STUDIES

TITLES = {
    "index": "Overview",
    "deal_sheet": "Deal sheet",
    "book": "Book",
    "completion": "Deal history",
    "rumour": "Rumours",
    "activism": "Activism",
    "takeover": "Takeover",
    **{name: name.replace("_", " ").capitalize() for name in ADDED_STUDIES},
    "backtest": "Backtest",
    "record": "Track record",
    "audit": "Audit",
}
# As base.html has it. No user's text can hold it, as that is escaped.
WATCHED_IDS = '<script type="application/json" id="watched-ids">{}</script>'


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("deal_pipeline.reports"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    environment.filters |= {"day": lambda day: f"{pd.Timestamp(day):%d %B %Y}".lstrip("0"), "count": "{:,}".format}
    return environment


def render(template: str, page: str, is_simulated: bool, **values: Any) -> bytes:
    context = {"titles": TITLES, "page": page, "title": TITLES.get(page, page), "is_simulated": is_simulated}
    return _templates().get_template(f"{template}.html").render(context | values).encode()


def with_watched(page: bytes, ids: list[str]) -> bytes:
    """A rendered page whose lists can be filtered to these ids. So a new position rebuilds no study's pages."""
    return page.replace(WATCHED_IDS.format("[]").encode(), WATCHED_IDS.format(htmlsafe_json_dumps(ids)).encode(), 1)


def _quoted(ids: pd.Series) -> pd.Series:
    return ids.map(lambda text: quote(text, safe=""), na_action="ignore").astype("str")


def detail_links(study: str, year: pd.Series, ids: pd.Series) -> pd.Series:
    """The address of each deal's page, or each rumour's."""
    return f"deal.html?study={study}&year=" + year.astype("Int64").astype("str") + "&id=" + _quoted(ids)


def company_links(tickers: pd.Series) -> pd.Series:
    """The address of each company's page."""
    return "company.html?id=" + _quoted(tickers)


@dataclass(frozen=True)
class Links:
    """The pages that there are: of deals by their id, and of companies by their ticker."""

    deals: pd.Series
    companies: pd.Series

    def of(self, rows: pd.DataFrame) -> pd.Series:
        """Each row's deal's page or, for a row about no deal, its company's."""
        return rows.deal_id.map(self.deals).where(rows.deal_id.notna(), rows.ticker.map(self.companies))
