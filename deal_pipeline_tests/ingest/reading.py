from datetime import date

import pandas as pd

from deal_pipeline.ingest.future import without_future_ends
from deal_pipeline.ingest.reader import read_file
from deal_pipeline.ingest.validation import validate
from deal_pipeline.settings import parse_settings


def read(*paths, table="deals", **section):
    """The merged rows of some files, and the last one's summary."""
    settings = parse_settings({table: section}, "test")
    files = [read_file(path, path.name, table, settings) for path in paths]
    if table == "deals":
        files = [without_future_ends(*file, settings.deals.outcome_known_after_days, date.today()) for file in files]
    rows = pd.concat([rows for rows, _ in files], ignore_index=True)
    return validate(rows, settings.table(table), settings.first_year, pd.Timestamp(date.today())), files[-1][1]


def saved(folder, text, name="deals.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name
