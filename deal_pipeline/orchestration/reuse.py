"""The ways in which an asset's body gives its output. Each builds only the slots whose inputs have changed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import dagster as dg

from deal_pipeline.errors import NoResult, PipelineError
from deal_pipeline.learning.workers import side_by_side
from deal_pipeline.orchestration.home import Home
from deal_pipeline.orchestration.progress import STEPS
from deal_pipeline.orchestration.refusals import as_failure, in_words, refusal
from deal_pipeline.warehouse.store import NO_ROWS, WHOLE, Draft, Slot, Stored, Years

Context = dg.AssetExecutionContext
Events = Iterator[Any]


def by_year(context: Context, home: Home, make: Callable[[int], object]) -> Events:
    """Builds the run's years side by side."""
    yield from _output(context, home, _years(context), lambda slot: make(int(slot)))


def in_one_pass(context: Context, home: Home, make: Callable[[], Mapping[Slot, object]]) -> Events:
    """For a table that is quicker to work out for all years at once. A year that `make` leaves out has no rows."""
    node = home.ledger.nodes[context.asset_key.to_user_string()]
    slots = _years(context) if node.follows else [*_years(context), WHOLE]
    results: Mapping[Slot, object] = {}
    absence = NoResult(NO_ROWS)
    with as_failure():
        if _stale(context, home, slots):
            try:
                results = make()
            except NoResult as reason:
                absence = reason
    yield from _output(context, home, slots, lambda slot: results.get(slot, absence))


def as_a_whole(
    context: Context,
    home: Home,
    make: Callable[[], object],
    always: bool = False,
    metadata: Mapping[str, Any] | None = None,
) -> Events:
    """Builds an asset that has no years. With `always`, it is built even if nothing has changed."""
    asset = context.asset_key.to_user_string()
    outdated = home.ledger.outdated_inputs(asset, [WHOLE])
    have_files_changed = any(not home.ledger.nodes[name].inputs for name, _ in outdated)
    if outdated and home.has_prerequisites and not have_files_changed:
        unbuilt = in_words({slot for _, slot in outdated if isinstance(slot, int)})
        context.log.warning(f"Skipped: {asset} sums up all years, and these are not built or out of date: {unbuilt}")
        return
    yield from _output(context, home, [WHOLE], lambda slot: make(), always, metadata)


def own_years(context: Context, home: Home) -> Years:
    """All that the running asset has stored, up to date or not."""
    return home.ledger.store.years(home.ledger.nodes[context.asset_key.to_user_string()].folder)


def previous[Result](context: Context, home: Home, kind: type[Result], slot: Slot = WHOLE) -> Result | None:
    """What the running asset last stored in a slot, even if its inputs have changed since."""
    asset = context.asset_key.to_user_string()
    stored = home.ledger.stored(asset, slot)
    return stored.read(kind) if stored and not stored.is_empty and home.ledger.is_of_this_code(asset, slot) else None


def is_reusable(context: Context, home: Home) -> bool:
    """Whether the running asset, which has no years, was last built from the inputs that it has now."""
    return home.ledger.is_reusable(context.asset_key.to_user_string(), WHOLE)


def _years(context: Context) -> list[Slot]:
    if not context.partition_keys:
        raise dg.Failure("the run's years run backwards", allow_retries=False)
    return [int(year) for year in context.partition_keys]


def _stale(context: Context, home: Home, slots: list[Slot]) -> list[Slot]:
    """The slots that cannot be reused. It refuses if an input is missing or out of date."""
    asset = context.asset_key.to_user_string()
    if outdated := home.ledger.outdated_inputs(asset, slots):
        raise PipelineError(refusal(home.path, asset, outdated))
    return [slot for slot in slots if not home.ledger.is_reusable(asset, slot)]


def _output(
    context: Context,
    home: Home,
    slots: list[Slot],
    make: Callable[[Slot], object],
    always: bool = False,
    metadata: Mapping[str, Any] | None = None,
) -> Events:
    """Drafts the stale slots, and hands them to the IO manager with each year's metadata."""
    asset = context.asset_key.to_user_string()
    ledger = home.ledger
    STEPS.debug(asset)

    def draft(slot: Slot) -> Draft:
        try:
            result = make(slot)
        except NoResult as reason:
            result = reason
        return ledger.draft(asset, slot, keys[slot], result)

    with as_failure():
        stale = _stale(context, home, slots)
        keys = {slot: ledger.key(asset, slot) for slot in (slots if always else stale)}
        drafts = side_by_side(draft, keys) if len(keys) > 1 else [draft(slot) for slot in keys]
    held = own_years(context, home).slots | {each.stored.slot: each.stored for each in drafts}
    for year in slots:
        if year != WHOLE:
            context.add_asset_metadata(_metadata(held[year], year not in keys), partition_key=str(year))
    of_whole = _metadata(held[WHOLE], WHOLE not in keys) if WHOLE in slots else {}
    if len(slots) > 1:
        of_whole = {f"{name} in all years": value for name, value in of_whole.items() if name not in ("rows", "reused")}
    if built := [slot for slot in keys if isinstance(slot, int) and not held[slot].is_empty]:
        context.log.info(f"Built {in_words(built)}")
    # A range of years carries one version. Were it the hash of those years alone, it would change with the range.
    version = Years(dict(sorted(held.items(), key=lambda item: str(item[0])))).version
    yield dg.Output(drafts, metadata={**of_whole, **(metadata or {})}, data_version=dg.DataVersion(version))


def _metadata(stored: Stored, is_reused: bool) -> dict[str, Any]:
    """What the UI shows and plots of a slot."""
    manifest = stored.manifest
    if stored.is_empty:
        return {"rows": 0, "reason": manifest.reason}
    values = manifest.metadata | {"rows": manifest.rows, "reused": is_reused}
    return {name: value for name, value in values.items() if value not in (None, {}) and not isinstance(value, list)}
