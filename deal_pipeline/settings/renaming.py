"""A user's own column keeps working when the pipeline takes its name: `kind` goes on as `own_kind`."""

from typing import Any

PREFIX = "own_"
_IDENTIFIERS = ("cik", "cusip", "gvkey", "isin", "permno")
# By table: names that a user could declare, and that the pipeline's own columns or features have too.
READ_FROM_FILES = {
    "deals": (
        "first_offer_price_usd",
        "has_final_terms",
        *(f"{role}_{kind}" for role in ("target", "bidder") for kind in _IDENTIFIERS),
    ),
    "companies": ("period_ended_on", "published_on", *_IDENTIFIERS),
}
WORKED_OUT = {
    "deals": (
        "kind",
        "ending",
        "ending_known_on",
        "same_deal_as",
        "offer_currency",
        "bidder_is_holding",
        "bidder_legal_form",
        "rival_bids",
        "happened_on",
        "had_definitive_agreement",
        "had_late_filing",
        "had_opposition",
        "had_unsolicited_proposal",
    ),
    "companies": ("restated_from",),
}
STUDIES_OF = {"deals": ("completion", "rumour"), "companies": ("activism", "takeover")}


def with_own_names(values: dict[str, Any]) -> dict[str, Any]:
    """The settings, with each such column under its new name wherever they speak of it."""
    for table in STUDIES_OF:
        values = _renamed(values, table)
    return values


def _renamed(values: dict[str, Any], table: str) -> dict[str, Any]:
    section = values.get(table, {})
    features = section.get("features", {})
    taken = (*READ_FROM_FILES[table], *WORKED_OUT[table])
    names = {name: _free_name(name, features) for name in features if name in taken}
    if not names:
        return values
    headed = {name: {"header": name} | feature for name, feature in features.items()}
    section = _mapping(section, names)
    section["features"] = _keys(headed, names)
    section["files"] = {pattern: _mapping(each, names) for pattern, each in section.get("files", {}).items()}
    # The user has said what the header holds and when it is known, so it must not reach a model as our column too.
    section["columns"] |= {name: "" for name in READ_FROM_FILES[table] if name in names}
    studies = {
        study: _study(options, names) if study in STUDIES_OF[table] else options
        for study, options in values.get("studies", {}).items()
    }
    return values | {table: section, "studies": studies}


def _free_name(name: str, features: dict[str, Any]) -> str:
    return _free_name(PREFIX + name, features) if name in features else name


def _keys(by_column: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return {names.get(column, column): value for column, value in by_column.items()}


def _mapping(mapping: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    return mapping | {key: _keys(mapping.get(key, {}), names) for key in ("columns", "units")}


def _study(setting: Any, names: dict[str, str]) -> Any:
    """A study's options, or a part of them. Its lists name features: `allow`, `withhold`, and a logit's `curved`."""
    if isinstance(setting, dict):
        return {key: _study(value, names) for key, value in setting.items()}
    if isinstance(setting, list):
        return [names.get(each, each) if isinstance(each, str) else _study(each, names) for each in setting]
    return setting
