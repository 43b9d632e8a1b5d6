"""Tables and models as the last run left them, for commands that answer at once and build nothing."""

from collections.abc import Iterable

from deal_pipeline.errors import PipelineError
from deal_pipeline.loading import indexed_version
from deal_pipeline.training.forecasting import Forecaster, Forecasts
from deal_pipeline.training.plan import Plan
from deal_pipeline.warehouse.store import MADE_FROM, WHOLE, Store, Stored, Years


def _stored(store: Store, asset: str) -> Years:
    """A table as the last run left it, whatever has come into raw/ since."""
    years = store.years(asset)
    listed = years[WHOLE].manifest.metadata.get("years", []) if WHOLE in years.slots else []
    if not years.slots or not set(years) >= store.years_on_disk(asset).union(listed):
        raise PipelineError(f"{asset} is not built, or is damaged. Run: deal-pipeline run {store.home}")
    return years


def _models(store: Store, plan: Plan, year: int) -> Stored:
    """A year's stored forecasts and their models, if they answer the plan's question."""
    stored = store.stored(f"studies/{plan.name}/forecasts", year)
    if not stored or stored.manifest.metadata["question_hash"] != plan.question_hash:
        raise PipelineError(f"the stored models of {plan.name} are damaged, or of other settings or code. Run again")
    return stored


def stored_tables(store: Store, plan: Plan, assets: Iterable[str]) -> dict[str, Years]:
    """Some tables as the last run left them, if the plan's stored models can read them."""
    tables = {asset: _stored(store, asset) for asset in assets}
    if "price_index" in tables and tables["price_index"][WHOLE].field(MADE_FROM, str) != indexed_version(tables):
        raise PipelineError(f"the last run did not index its prices. Run: deal-pipeline run {store.home}")
    # Tables that other code stored may have other fields, so this refusal comes before they are read.
    if forecast_years := list(store.years(f"studies/{plan.name}/forecasts")):
        _models(store, plan, max(forecast_years))
    return tables


def stored_forecaster(store: Store, plan: Plan, year: int) -> Forecaster:
    """A year's models."""
    return _models(store, plan, year).read(Forecasts).forecaster
