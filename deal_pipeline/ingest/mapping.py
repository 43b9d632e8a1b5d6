"""A layout with the user's word on top."""

from deal_pipeline.ingest.layout import Layout, fold, is_supplied
from deal_pipeline.ingest.money import currency_in
from deal_pipeline.schema import Table
from deal_pipeline.settings.sources import Reading, Source
from deal_pipeline.settings.tables import FileSettings

CURRENCY_HEADERS = ["currency", "currency code", "price currency", "ccy", "crncy", "curr", "cur", "curcd", "curcdd"]
DOLLAR_CLOSES = {fold("close_usd"), fold("close ($)")}


def mapped(layout: Layout, table: Table, mapping: FileSettings, present: set[str]) -> Layout:
    """The layout for a file with these headers. What a vendor states yields only to a setting for this very file."""
    said = {key: getattr(mapping, key) for key in mapping.model_fields_set & Reading.model_fields.keys()}
    statuses = {status: status for column in table.columns for status in column.choices if column.name == "status"}
    combined = {
        "columns": _columns(layout, table, mapping, present),
        "statuses": statuses | layout.statuses | mapping.statuses,
        "missing": layout.missing + mapping.missing,
        "withheld": layout.withheld | mapping.withheld,
        "where": _where(layout, mapping, present),
        "currency": (mapping.own if layout.states_currency else mapping).currency or layout.currency,
        "assumes_currency": layout.assumes_currency and not mapping.currency and not present & DOLLAR_CLOSES,
        "has_final_terms": mapping.terms == "final" if mapping.terms else layout.has_final_terms,
    }
    return layout.model_copy(update=said | combined)


def _where(layout: Layout, mapping: FileSettings, present: set[str]) -> str | None:
    """Both filters, less one that is about headers which the file lacks."""
    filters = [each for each in (layout.where, mapping.where) if each and is_supplied(Source(sql=each), present)]
    return f"({filters[0]}) AND ({filters[1]})" if filters[1:] else next(iter(filters), None)


def _columns(layout: Layout, table: Table, mapping: FileSettings, present: set[str]) -> dict[str, Source]:
    columns = layout.columns | {name: feature.source(name) for name, feature in mapping.features.items()}
    if "currency" in table.names and not layout.states_currency:
        columns["currency"] = Source(headers=CURRENCY_HEADERS)
    withheld = set(map(fold, mapping.withheld))
    columns = {name: each for name, each in columns.items() if withheld.isdisjoint(map(fold, each.headers))}
    for name, source in mapping.columns.items():
        if source.is_left_out:
            columns.pop(name, None)
        elif source.in_file_name or is_supplied(source, present):
            columns[name] = source if source.sql else _from_headers(layout, table, name, source)
        elif not (source.headers or source.sql) and name in columns:
            columns[name] = _on_top(columns[name], source)
    for name in mapping.units.keys() & columns.keys():
        if name in mapping.own.units or not columns[name].states_unit:
            columns[name] = columns[name].model_copy(update={"unit": mapping.units[name]})
    return columns


def _from_headers(layout: Layout, table: Table, name: str, source: Source) -> Source:
    """A header that the layout knows is parsed as the layout says, also for another column of the same kind."""
    header = next(iter(source.headers), "")
    known = {each: other for each, other in layout.columns.items() if fold(header) in map(fold, other.headers)}
    alike = (
        other
        for each, other in known.items()
        if table[each].kind is table[name].kind and not (other.contains or other.words)
    )
    return _on_top(known.get(name) or next(alike, Source(currency=currency_in(header))), source)


def _on_top(shipped: Source, own: Source) -> Source:
    """The user's keys, and the layout's where the user sets none. The user's words are tried first."""
    said = {key: getattr(own, key) for key in own.model_fields_set}
    if own.words:
        others = {key: word for key, word in shipped.words.items() if key not in own.words}
        said = {"contains": None} | said | {"words": own.words | others}
    return shipped.model_copy(update=said)
