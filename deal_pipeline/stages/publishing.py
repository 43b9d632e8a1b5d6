"""Adds a study's forecasts to the record, with what a later reader needs to judge them."""

from datetime import date

import pandas as pd

from deal_pipeline.stages import tables
from deal_pipeline.stages.build import once
from deal_pipeline.stages.findings import forecast_rows
from deal_pipeline.stages.plan import Plan
from deal_pipeline.warehouse import record


@once
def published(plan: Plan) -> int:
    """Appends to the record, and counts the rows added."""
    rows = forecast_rows(plan)
    # A deal whose status is unknown has no outcome, but it is over.
    deals = plan.market.deals
    is_over = rows.id.isin(deals.deal_id[deals.status == "unknown"]) & plan.study.has_deal_sheet
    return publish(plan, plan.name, rows.assign(was_open=rows.outcome.isna() & ~is_over))


def is_backdated(plan: Plan) -> bool:
    """Whether the as-of date hides facts that the files already hold."""
    as_of = str(plan.build.as_of.date())
    return as_of < str(date.today()) and any(
        as_of < tables.raw(plan.build, name).facts["last_date"] for name in plan.study.reads
    )


def publish(plan: Plan, study: str, forecasts: pd.DataFrame) -> int:
    stamped = forecasts.assign(
        is_simulated=plan.build.is_simulated, is_backdated=is_backdated(plan), data_hash=plan.data_hash
    )
    return record.publish(plan.build.home, study, stamped)
