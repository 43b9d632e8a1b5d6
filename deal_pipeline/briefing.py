"""Writes one company's page as a file of its own, from what the last run stored."""

import re
from difflib import get_close_matches
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.loading import market_of
from deal_pipeline.reports import parts
from deal_pipeline.reports.company import CompanyPages
from deal_pipeline.reports.profiles import PROFILE_TABLES
from deal_pipeline.schema.names import name_key
from deal_pipeline.settings import load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.studies import STUDIES
from deal_pipeline.warehouse.files import write_whole
from deal_pipeline.warehouse.store import REPORTS, WHOLE, Store
from deal_pipeline.warehouse.versions import code_version


def _stored_pages(home: Path) -> CompanyPages:
    store = Store(home)
    run = f"Run: deal-pipeline run {home}"
    reports = {}
    for name in STUDIES.about("companies"):
        stored = store.stored(f"studies/{name}/report")
        if stored and not stored.is_empty:
            if stored.manifest.metadata.get("code_version") != code_version(parts.__name__):
                raise PipelineError(f"the report of {name} was built by other code. {run}")
            reports[name] = stored.read(parts.StudyReport)
    if not reports:
        raise PipelineError(f"the home has no forecasts of companies, which need raw/companies/. {run}")
    tables = {asset: store.years(asset) for asset in PROFILE_TABLES}
    for asset, years in tables.items():
        if WHOLE not in years.slots or not set(years) >= store.years_on_disk(asset):
            raise PipelineError(f"{asset} is not built, or is damaged. {run}")
    market = market_of(tables, load_settings(home))
    if market.companies.empty:
        raise PipelineError(f"the home has no companies. {run}")
    return CompanyPages(market, reports, is_simulated(home))


def _spelling(ticker: str) -> str:
    """One spelling for BRK.B, BRK/B and brk-b."""
    return re.sub(r"[\W_]+", "-", ticker.strip().upper())


def find_company(asked: str, companies: pd.DataFrame) -> str:
    """The `id` of the company that has this ticker for any share class, or else this name. A listed one comes first."""
    rows = companies.sort_values("year", ascending=False, kind="stable").set_index("id", drop=False)
    tickers = rows.tickers.str.split(" | ", regex=False).explode()
    names = rows.name.map(name_key).dropna()
    for matches in (tickers == asked, tickers.map(_spelling) == _spelling(asked), names == name_key(asked)):
        if matches.any():
            return str(matches.idxmax())
    known = dict(zip([*names, *tickers.str.lower()], [*names.index, *tickers.index], strict=True))
    near = dict.fromkeys(known[key] for key in get_close_matches(name_key(asked) or "", known))
    hint = f" Did you mean {' or '.join(f'{each} ({rows.name[each]})' for each in near)}?" if near else ""
    raise PipelineError(f"no company has the ticker or name {asked!r}.{hint}")


def write_brief(home: Path, ticker: str, peers: list[str]) -> Path:
    """Writes a company's brief under reports/briefs/, and gives its path. With no `peers`, it has the nearest."""
    pages = _stored_pages(home)
    companies = pages.profiles.companies
    company = find_company(ticker, companies)
    named = dict.fromkeys(find_company(peer, companies) for peer in peers)
    path = home / REPORTS / "briefs" / f"brief-{_spelling(company)}.html"
    write_whole(path, pages.brief(company, [peer for peer in named if peer != company]))
    return path
