"""What a user should know about how a file's headers are read."""

from deal_pipeline.ingest.layout import FILE_NAME, fold, headers_read, names_in
from deal_pipeline.ingest.locating import Located
from deal_pipeline.ingest.sheets import Sheet
from deal_pipeline.schema import Table
from deal_pipeline.settings.tables import FileSettings

ROW_FILTER = "which rows are read"


def column_uses(found: Located) -> list[tuple[str, str, str]]:
    """Each header, whether it is used, withheld or unknown, and as what or why."""
    layout = found.layout
    readers = {name: headers_read(source) for name, source in layout.columns.items()}
    readers[ROW_FILTER] = names_in(layout.where)
    uses = []
    for written, known in zip(found.written, found.headers, strict=True):
        spellings = {fold(written), fold(known)}
        names = [name for name, headers in readers.items() if spellings.intersection(map(fold, headers))]
        reason = next((reason for header, reason in layout.withheld.items() if fold(header) in spellings), "")
        if header := " ".join(written.split()):
            uses.append((header, "used" if names else "withheld" if reason else "unknown", ", ".join(names) or reason))
    return uses


def notes_on(found: Located, sheets: list[Sheet], table: Table, mapping: FileSettings) -> list[str]:
    """What was guessed or left unread, and what the settings ask for in vain."""
    sheet = found.sheet
    layout = found.layout
    notes = []
    unread = ", ".join(repr(each.name) for each in sheets if each.name != sheet.name and not each.cells.empty)
    if unread and not mapping.sheet:
        notes.append(f"Only the sheet {sheet.name!r} is read, and not {unread} (sheet)")
    if sheet.guessed_encoding:
        notes.append(f"Its encoding is guessed to be {sheet.guessed_encoding}. If names look wrong, set `encoding`")
    if sheet.pivoted:
        notes.append("It has a column a ticker, so its rows are counted as one for each close, ticker by ticker")
    if sheet.unread:
        notes.append(f"These columns are not read, as their headers are no tickers: {', '.join(sheet.unread)}")
    notes += [
        f"Its {name} is taken from its name: {source.sql}"
        for name, source in layout.columns.items()
        if FILE_NAME in source.headers
    ]
    supplied = layout.supplies(found.present)
    if layout.has_adjusted_closes and "split_factor" not in supplied:
        notes.append("Its closes are adjusted for splits that it does not list, so one before a split is not as traded")
    if layout.has_adjusted_closes and "adjusted_close" not in supplied:
        notes.append("Its closes may be adjusted for later dividends, which would widen past spreads")
    read = {fold(header) for source in layout.columns.values() for header in headers_read(source)} & found.present
    notes += [f"{header!r} {caution}" for header, caution in layout.cautions.items() if fold(header) in read]
    notes += [
        f"pipeline.toml names a column {header!r} that this file lacks"
        for header in _named_headers(table, mapping)
        if header and fold(header) not in found.present
    ]
    return notes


def _named_headers(table: Table, mapping: FileSettings) -> list[str]:
    sources = {name: feature.source(name) for name, feature in mapping.features.items()} | mapping.columns
    headers = names_in(mapping.where)
    for name, source in sources.items():
        reads_table = source.sql and name in mapping.features
        headers += [each for each in headers_read(source) if not (reads_table and each in table.names)]
    return list(dict.fromkeys(headers))
