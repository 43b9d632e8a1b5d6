"""Published forecasts beside what then happened."""

import numpy as np
import pandas as pd

from deal_pipeline.evaluation.metrics import measure, resamples, with_intervals
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.tables import Listing, Shown

STUDY, PUBLISHED = Shown("study", "List"), Shown("published_at", "Published", "date")
SUMMARY = [
    *(STUDY, Shown("rows", "Published while open", "count"), Shown("ended", "Ended since", "count")),
    *(Shown("mean_forecast", "Mean forecast", "share"), Shown("realised_rate", "Realised", "share")),
    *(Shown("roc_auc", "ROC AUC", "metric"), Shown("brier", "Brier", "metric")),
]
ENDED = [
    *(STUDY, Shown("name", "Name", "words"), Shown("id", "Id"), Shown("as_of", "As of", "date"), PUBLISHED),
    *(Shown("probability", "Forecast", "share"), Shown("happened", "Happened")),
]
BATCHES = [
    *(Shown("batch", "Number", "count"), PUBLISHED, STUDY, Shown("rows", "New or changed", "count")),
    *(Shown("data_hash", "Data hash"), Shown("model_version", "Newest model")),
    Shown("retracted_at", "Retracted", "date"),
    Shown("why", "Why", "words"),
]


def _summary(study: str, rows: pd.DataFrame) -> dict[str, object]:
    ended, figures = rows.dropna(subset="outcome"), {}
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
