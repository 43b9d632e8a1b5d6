"""The order of a table's exports, and what is known of the day on which each was made."""

import re
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

import pandas as pd

from deal_pipeline.ingest.reader import FileSummary
from deal_pipeline.settings.tables import TableSettings

_DATE_IN_NAME = r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)(?!\d)"


@dataclass(frozen=True)
class Export:
    """One file of deals."""

    layout: str
    # The columns that its headers supply.
    gives: list[str]
    # The latest date in its rows, before which it cannot have been made.
    last_date: pd.Timestamp
    # The day on which it was made, if the settings or its name say.
    made_on: pd.Timestamp | None


def day_in_name(file: str, last_date: pd.Timestamp) -> pd.Timestamp | None:
    """The last date in a file's name. One before the file's own last date is not the day of the export."""
    found = re.findall(_DATE_IN_NAME, PurePosixPath(file).name)
    day = pd.to_datetime("-".join(found[-1]), format="%Y-%m-%d", errors="coerce") if found else pd.NaT
    return day if day >= last_date else None


def exports_of(deals: pd.DataFrame, files: list[FileSummary], section: TableSettings, today: date) -> dict[str, Export]:
    """What is known of each file of deals. A date after `today` shows nothing of its age."""
    dates = deals.loc[deals.reason.isna(), ["rumoured_on", "announced_on", "resolved_on"]]
    last_dates = dates[dates <= pd.Timestamp(today)].groupby(deals.file).max().max(axis=1)
    exports = {}
    for each in files:
        if pd.notna(last_date := last_dates.get(each.file)):
            stated = section.for_file(each.file).exported_on
            made_on = pd.Timestamp(stated) if stated else day_in_name(each.file, last_date)
            exports[each.file] = Export(each.layout, each.gives, last_date, made_on)
    return exports


def oldest_first(exports: dict[str, Export]) -> dict[str, int]:
    """Each file's place. One layout's files go by age and then by name, and layouts by their first file's name."""
    first_names = {export.layout: file for file, export in sorted(exports.items(), reverse=True)}
    keys = {file: (first_names[each.layout], each.made_on or each.last_date, file) for file, each in exports.items()}
    return {file: place for place, file in enumerate(sorted(keys, key=keys.__getitem__))}
