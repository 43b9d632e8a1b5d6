"""The audit page: what became of every row and column, and what looks wrong."""

import pandas as pd
from duckdb import DuckDBPyConnection

from deal_pipeline.ingest.tables import ValidTable
from deal_pipeline.reports.pages import render
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.training.matches import by_outcome

TABLE = DisplayColumn("table_name", "Table")
FILE = DisplayColumn("file", "File")
STUDY = DisplayColumn("study", "Study")
ROWS = DisplayColumn("rows", "Rows", "count")
WHY = DisplayColumn("reason", "Why", "words")
YEAR = DisplayColumn("year", "Year", "year")
ACCOUNTS = [
    TABLE,
    *(DisplayColumn(name, name.capitalize(), "count") for name in ("read", "kept", "rejected", "merged")),
    DisplayColumn("bad_cells", "Bad cells, now missing", "count"),
    DisplayColumn("first", "From", "date"),
    DisplayColumn("last", "Complete through", "date"),
]
MATCHES = [
    STUDY,
    DisplayColumn("link", "Link"),
    DisplayColumn("with_event", "Matched: with the event", "share"),
    DisplayColumn("without_event", "Matched: without it", "share"),
    DisplayColumn("verdict", "Verdict", "words"),
]
BY_LAYOUT = "the vendor's layout"
BY_AUDIT = "the leak audit"
BY_SETTING = "your settings"
WITHHELD = [
    DisplayColumn("header", "Column", "words"),
    DisplayColumn("place", "Table or study"),
    DisplayColumn("by", "Withheld by"),
    DisplayColumn("years", "Years", "words"),
    WHY,
]


def _files(tables: dict[str, ValidTable]) -> tuple[pd.DataFrame, pd.DataFrame]:
    files = [{"table_name": name, **vars(summary)} for name, table in tables.items() for summary in table.files]
    notes = [
        "; ".join([*each["notes"], *(f"{count:,} bad in {name}" for name, count in each["bad_cells"].items())])
        for each in files
    ]
    unused = [
        (each["table_name"], header, use, why)
        for each in files
        for header, use, why in each["columns"]
        if use != "used"
    ]
    columns = pd.DataFrame(unused, columns=["table_name", "header", "use", "reason"]).drop_duplicates()
    return pd.DataFrame(files).assign(notes=notes), columns


def _account(name: str, table: ValidTable) -> dict[str, object]:
    counts = {count: getattr(table, count) for count in ("read", "kept", "rejected", "merged", "bad_cells")}
    first, last = table.coverage or (None, None)
    return {"table_name": name, **counts, "first": pd.Timestamp(first), "last": pd.Timestamp(last)}


def _match_verdicts(matches: pd.DataFrame) -> pd.DataFrame:
    verdicts = pd.concat(
        [
            pd.DataFrame({"differs": []}),
            *(by_outcome(rows).assign(study=study) for study, rows in matches.groupby("study")),
        ]
    )
    words = {True: "Depends on the outcome, so features from this link may leak", False: "No more than chance"}
    return verdicts.assign(verdict=verdicts.differs.astype(bool).map(words))


def _withheld(views: DuckDBPyConnection, unused: pd.DataFrame, by_setting: dict[str, list[str]]) -> pd.DataFrame:
    """One row for each column that is kept from the models, by whatever means."""
    audited = views.sql(
        "SELECT study AS place, feature AS header, string_agg(year, ', ' ORDER BY year) AS years, "
        "arg_max(reason, year) AS reason FROM withheld GROUP BY ALL ORDER BY ALL"
    ).df()
    named = [(study, name, "named in pipeline.toml") for study, names in by_setting.items() for name in names]
    in_files = unused[unused.use == "withheld"]
    parts = [
        audited.assign(by=BY_AUDIT),
        pd.DataFrame(named, columns=["place", "header", "reason"]).assign(by=BY_SETTING, years="all"),
        in_files.assign(place=in_files.table_name, by=BY_LAYOUT, years="all"),
    ]
    return pd.concat(parts, ignore_index=True)


def audit_page(
    views: DuckDBPyConnection, tables: dict[str, ValidTable], by_setting: dict[str, list[str]], is_simulated: bool
) -> bytes:
    """The page, from `views` of the rejects, conflicts and findings, and each study's setting `withhold`."""

    def listed(query: str, *columns: DisplayColumn) -> Listing:
        return Listing(views.sql(query).df(), list(columns), page_rows=12)

    accounts = pd.DataFrame(_account(name, table) for name, table in tables.items() if table.read)
    files, columns = _files(tables)
    withheld = _withheld(views, columns, by_setting)
    matches = views.sql("FROM match_rates ORDER BY study, year DESC").df()
    return render(
        "audit",
        "audit",
        is_simulated,
        accounts=Listing(accounts, ACCOUNTS),
        files=Listing(
            files,
            [
                TABLE,
                FILE,
                DisplayColumn("layout", "Layout"),
                DisplayColumn("rows_read", "Rows", "count"),
                DisplayColumn("notes", "Notes", "words"),
            ],
            page_rows=12,
        ),
        columns=Listing(
            columns[columns.use != "withheld"], [TABLE, DisplayColumn("header", "Header", "words")], page_rows=12
        ),
        rejects=listed(
            "SELECT table_name, file, split_part(reason, ': ', 1) AS reason, count(*) AS rows, "
            "min(row_number) AS first FROM rejects GROUP BY ALL ORDER BY rows DESC, 1, 2, 3",
            *(TABLE, FILE, WHY, ROWS, DisplayColumn("first", "First row", "count")),
        ),
        conflicts=listed(
            "FROM conflicts LIMIT 5000",
            *(
                TABLE,
                FILE,
                DisplayColumn("row_number", "Row", "count"),
                DisplayColumn("key", "About", "words"),
                DisplayColumn("column", "Column"),
            ),
            *(DisplayColumn("value", "This row gives", "words"), DisplayColumn("kept", "Kept", "words")),
        ),
        left_out=listed(
            "SELECT study, reason, count(*) AS rows FROM left_out GROUP BY ALL ORDER BY ALL", STUDY, WHY, ROWS
        ),
        withheld=Listing(withheld, WITHHELD, page_rows=12, empty="No column is withheld."),
        withheld_by={by: int((withheld.by == by).sum()) for by in (BY_LAYOUT, BY_AUDIT, BY_SETTING)},
        drift=listed(
            "FROM drift",
            STUDY,
            YEAR,
            DisplayColumn("feature", "Column", "words"),
            DisplayColumn("kind", "Kind"),
            DisplayColumn("detail", "Finding", "words"),
        ),
        matches=Listing(_match_verdicts(matches), MATCHES),
        matches_by_year=Listing(
            matches,
            [
                STUDY,
                DisplayColumn("link", "Link"),
                YEAR,
                DisplayColumn("outcome", "Outcome", "count"),
                ROWS,
                DisplayColumn("rate", "Matched", "share"),
            ],
            page_rows=8,
        ),
    )
