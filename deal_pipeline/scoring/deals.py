"""New deals as the cases of a study."""

from dataclasses import replace

import pandas as pd

from deal_pipeline.features.history import restated_deals
from deal_pipeline.features.market import Market
from deal_pipeline.ingest.freshness import fresh_through
from deal_pipeline.last_run import stored_tables
from deal_pipeline.loading import accounts_of, market_of
from deal_pipeline.scoring.cases import Cases, Request, stale_history, with_models
from deal_pipeline.studies.study import Candidates

OWN_DATE = "a deal is scored on its own date, whatever came between that and the as-of date; "


def _for_new_deals(market: Market) -> Market:
    """The market whose history of deals is trusted until it goes stale, as a new deal always comes after its end."""
    if "deals" not in market.coverage:
        return market
    last = pd.Timestamp(fresh_through("deals", market.coverage["deals"][1]))
    return replace(market, counted_through=market.counted_through | {"deals": last})


def deal_cases(request: Request) -> Cases:
    """Each deal as a case on its own date."""
    plan = request.plan
    rows = request.rows
    tables = stored_tables(request.store, plan, plan.study.table_assets)
    market = market_of(tables, request.settings)
    market = _for_new_deals(replace(market, as_of=request.day))

    def candidates(deals: pd.DataFrame) -> Candidates:
        return plan.study.candidates(deals, market, plan.settings)

    # One that restates a deal of the home stands in its place, or it would be its own rival.
    restated = restated_deals(rows, market)
    cases = with_models(candidates(rows.assign(deal_id=restated.fillna(rows.deal_id))), request.years)
    # The file's own ids go back in. A deal that restates none has no warning.
    warning = ("read as new terms for the home's deal " + restated + "; ").fillna("")
    cases = cases.assign(id=rows.deal_id[cases.index], warning=warning[cases.index])
    if request.as_of:
        cases["warning"] += OWN_DATE
    cases["warning"] += stale_history(accounts_of(tables), market, cases.as_of)
    given = rows.loc[cases.index[cases.note.isna()]]
    return Cases(cases, market, given, features_of=lambda deals: candidates(deals).rows)
