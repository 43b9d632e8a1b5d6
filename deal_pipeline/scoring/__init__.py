"""Scores rows that are not in the home, with its stored models and the features of training. Nothing is written."""

from datetime import date
from pathlib import Path

import pandas as pd

from deal_pipeline.errors import PipelineError
from deal_pipeline.scoring.cases import Request
from deal_pipeline.scoring.forecasts import COLUMNS, forecasts_of
from deal_pipeline.scoring.lines import in_lines
from deal_pipeline.scoring.reading import read_rows, reading_warning
from deal_pipeline.settings import load_settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.studies import STUDIES
from deal_pipeline.training.plan import study_plan
from deal_pipeline.warehouse.store import Store

__all__ = ["in_lines", "score_file"]


def _past_day(given: str | date) -> date:
    try:
        day: date = date.fromisoformat(given) if isinstance(given, str) else pd.Timestamp(given).date()
    except ValueError as error:
        raise PipelineError(f"as_of, {given!r}, is not a date such as 2024-06-30") from error
    if day > date.today():
        raise PipelineError(f"as_of, {day}, is in the future")
    return day


def score_file(home: Path, path: Path, study: str | None, as_of: str | date | None = None) -> pd.DataFrame:
    """One row for each row of the file and each study that asks about it. Companies are brought up to `as_of`."""
    day = _past_day(as_of) if as_of else None
    if study not in (None, *STUDIES):
        raise PipelineError(f"there is no study named {study!r}. Choose from: {', '.join(STUDIES)}")
    store = Store(home)
    settings = load_settings(home)
    wanted = [study] if study else list(STUDIES)
    table, merged, summary = read_rows(store, settings, path, wanted)
    rows = merged.kept.reset_index(drop=True)
    rejected = pd.concat([merged.rejected, merged.merged.assign(reason="it repeats another row's id")])
    asking = [name for name in wanted if STUDIES[name].table == table]
    built = {name: years for name in asking if (years := store.years_on_disk(f"studies/{name}/forecasts"))}
    if not built:
        raise PipelineError(f"the home has no model for these {table}. Run: deal-pipeline run {home}")
    requests = [Request(store, settings, study_plan(settings, name), rows, years, day) for name, years in built.items()]
    scored = pd.concat([forecasts_of(request, summary) for request in requests])
    unasked = rows.rename(columns={"deal_id": "id", "target_name": "name"} if table == "deals" else {"ticker": "id"})
    unasked = unasked.loc[~unasked.id.isin(scored.id), ["id", "name"]].assign(
        note="no study with a model asks about it"
    )
    unread = pd.DataFrame({"note": "row " + rejected.row_number.astype("str") + ": " + rejected.reason})
    results = pd.concat([scored, unasked, unread], ignore_index=True).reindex(columns=COLUMNS)
    warning = (results.warning.astype("str").fillna("") + reading_warning(summary)).str.removesuffix("; ")
    return results.astype({"model_year": "Int64"}).assign(
        is_simulated=is_simulated(home), warning=warning.mask(warning == "")
    )
