"""Published forecasts beside what then happened."""

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import measure, resamples, with_intervals
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.tables import DisplayColumn, Listing

STUDY = DisplayColumn("study", "List")
PUBLISHED = DisplayColumn("published_at", "Published", "date")
SUMMARY = [
    STUDY,
    DisplayColumn("rows", "Published while open", "count"),
    DisplayColumn("ended", "Ended since", "count"),
    DisplayColumn("mean_forecast", "Mean forecast", "share"),
    DisplayColumn("realised_rate", "Realised", "share"),
    DisplayColumn("roc_auc", "ROC AUC", "metric"),
    DisplayColumn("brier", "Brier", "metric"),
]
ENDED = [
    STUDY,
    DisplayColumn("name", "Name", "words"),
    DisplayColumn("id", "Id"),
    DisplayColumn("as_of", "As of", "date"),
    PUBLISHED,
    DisplayColumn("probability", "Forecast", "share"),
    DisplayColumn("happened", "Happened"),
]
BATCHES = [
    DisplayColumn("batch", "Number", "count"),
    PUBLISHED,
    STUDY,
    DisplayColumn("rows", "New or changed", "count"),
    DisplayColumn("data_hash", "Data hash"),
    DisplayColumn("model_version", "Newest model"),
    DisplayColumn("retracted_at", "Retracted", "date"),
    DisplayColumn("why", "Why", "words"),
]


def _summary(study: str, rows: pd.DataFrame) -> dict[str, object]:
    ended = rows.dropna(subset="outcome")
    figures = {}
    if ended.outcome.nunique() == 2:
        figures = with_intervals(
            measure(ended.outcome.to_numpy(), ended.probability.to_numpy(), np.nan, resamples(len(ended)))
        )
    return {"study": study, "rows": len(rows), "ended": len(ended), **figures}


def live_forecasts(record: pd.DataFrame, examples: pd.DataFrame) -> pd.DataFrame:
    """Each row's first forecast that was published before its outcome happened, with that `outcome` if it is known.

    Files lag behind events, so a row can look open on a day when it is not. A replay is kept, under its own name.
    """
    outcomes = examples.astype({"study": "str", "id": "str"}).rename(columns={"study": "asked"})
    rows = record[record.was_open].drop_duplicates(["study", "year", "id", "is_backdated"])
    rows = rows.assign(asked=rows.study.replace("deal_sheet", "completion"))
    rows = rows.merge(outcomes, how="left", on=["asked", "year", "id"])
    is_too_late = (rows.happened_on <= rows.published_at) & ~rows.is_backdated
    return rows.assign(study=rows.study.mask(rows.is_backdated, rows.study + " (backdated)"))[~is_too_late]


def record_page(record: pd.DataFrame, retractions: pd.DataFrame, examples: pd.DataFrame, is_simulated: bool) -> bytes:
    record = record[record.is_simulated == is_simulated]
    live = live_forecasts(record[~record.batch.isin(retractions.batch)], examples)
    ended = live.dropna(subset="outcome").sort_values("probability", ascending=False)
    batches = (
        record.sort_values(["batch", "year"])
        .groupby("batch")
        .agg(
            rows=("id", "size"),
            **{name: (name, "last") for name in ("published_at", "study", "data_hash", "model_version")},
        )
    )
    return render(
        "record",
        "record",
        is_simulated,
        summary=Listing(
            pd.DataFrame(_summary(*group) for group in live.groupby("study")),
            SUMMARY,
            empty="No open forecast has been published.",
        ),
        ended=Listing(
            ended.assign(happened=ended.outcome.map({1: "yes", 0: "no"})),
            ENDED,
            empty="None has ended yet. Later runs fill this in.",
        ),
        batches=Listing(batches.reset_index().merge(retractions, how="outer", on="batch")[::-1], BATCHES, page_rows=12),
    )
