"""Changes to a deal's terms after its announcement, and the terms as they stood on a day."""

import pandas as pd

from deal_pipeline.ingest.exports import Export, oldest_first
from deal_pipeline.schema import Kind, Known, Table

# `value` is text, as revisions are of columns of any kind. `source` is the file that told of the change.
REVISION_TYPES = {"deal_id": "str", "column": "str", "value": "str", "known_on": "datetime64[us]", "source": "str"}
# An amount that a vendor converted between currencies comes back only this closely.
ROUNDING = 0.001


def no_revisions() -> pd.DataFrame:
    return pd.DataFrame(columns=list(REVISION_TYPES)).astype(REVISION_TYPES)


def terms_of(table: Table) -> list[str]:
    """The columns that a later export may revise."""
    announced = (each for each in table.columns if each.known is Known.ANNOUNCEMENT and not each.is_derived)
    # One that is declared to come out days later is expected to be missing at first.
    announced = (each for each in announced if not each.known_after_days)
    return [each.name for each in announced if each.kind in (Kind.NUMBER, Kind.FLAG) or each.is_users]


def without_later_terms(
    records: pd.DataFrame, deal: pd.Series, table: Table, exports: dict[str, Export]
) -> pd.DataFrame:
    """Deals' records, oldest first, without the terms that a newer export adds to a deal that was pending.

    The first export had the column and left it empty, so the term was not known then.
    """
    first_file = records.file.groupby(deal).transform("first")
    was_pending = records.status.groupby(deal).transform("first") == "pending"
    layouts = {file: export.layout for file, export in exports.items()}
    is_newer = was_pending & (records.file != first_file) & (records.file.map(layouts) == first_file.map(layouts))
    hidden = {
        name: records[name].mask(is_newer & first_file.isin([file for file in exports if name in exports[file].gives]))
        for name in terms_of(table)
    }
    return records.assign(**hidden)


def is_in_newer_export(records: pd.DataFrame, first: pd.DataFrame, exports: dict[str, Export]) -> pd.Series:
    """Whether each record is from a newer export, in the same layout, than the deal's `first` terms."""
    places = oldest_first(exports)
    layouts = {file: export.layout for file, export in exports.items()}
    is_newer = records.file.map(places) > first.file.map(places)
    return is_newer & (records.file.map(layouts) == first.file.map(layouts)) & (records.status != "rumoured")


def revised_by_exports(
    newer: pd.DataFrame, first: pd.DataFrame, table: Table, exports: dict[str, Export]
) -> pd.DataFrame:
    """The terms that the `newer` records have changed. `first` has each record's deal as it is kept.

    A change is known on the day of its export. Where that is not stated, it may be as late as the next export
    whose day is, or as the table's last date.
    """
    if newer.empty:
        return no_revisions()
    layouts = {file: export.layout for file, export in exports.items()}
    last_date = max(export.made_on or export.last_date for export in exports.values())
    made_on = pd.Series({file: exports[file].made_on for file in oldest_first(exports)}, dtype="datetime64[us]")
    days = made_on.groupby(layouts).bfill().fillna(last_date)
    deal_id = first.deal_id[newer.index]
    found = [no_revisions()]
    for name in terms_of(table):
        value = newer[name].dropna()
        before = value.groupby(deal_id).shift().fillna(first[name][value.index])
        is_same = value == before
        if table[name].kind is Kind.NUMBER:
            is_same |= (value - before).abs() <= ROUNDING * before.abs()
        changed = newer.loc[value.index[~is_same]]
        columns = {"column": name, "value": changed[name], "known_on": changed.file.map(days), "source": changed.file}
        found.append(pd.DataFrame({"deal_id": deal_id[changed.index], **columns}).astype(REVISION_TYPES))
    return pd.concat(found, ignore_index=True)


def with_revisions(deals: pd.DataFrame, revisions: pd.DataFrame, on: pd.Series | pd.Timestamp) -> pd.DataFrame:
    """The deals with their terms as of a day, or of each row's own day. Later revisions do not show."""
    asked = pd.DataFrame({"deal_id": deals.deal_id, "on": on}).reset_index(drop=True).reset_index(names="place")
    known = asked.merge(revisions, on="deal_id").query("known_on <= on").sort_values("known_on", kind="stable")
    latest = known.drop_duplicates(["place", "column"], keep="last").set_index("place")
    first = deals.reset_index(drop=True)
    revised = first.copy()
    for name, changes in latest[latest.column.isin(list(deals))].groupby("column"):
        revised.loc[changes.index, name] = changes.value.astype(deals[name].dtype)
    # The premium is over the price before the first bid, so it moves with the offer unless it is revised too.
    growth = revised.offer_price_usd / first.offer_price_usd
    follows = (growth != 1) & growth.notna() & ~revised.index.isin(latest.index[latest.column == "premium_pct"])
    revised["premium_pct"] = revised.premium_pct.mask(follows, (100 + first.premium_pct) * growth - 100)
    return revised.set_axis(deals.index)
