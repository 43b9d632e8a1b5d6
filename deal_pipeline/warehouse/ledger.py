"""Which stored results are up to date, given the lineage. It computes nothing."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from deal_pipeline.warehouse.files import digest
from deal_pipeline.warehouse.store import WHOLE, Draft, Slot, Store, Stored

Place = tuple[str, Slot]


class Reach(Enum):
    """The years of an input that one year of an asset reads."""

    SAME_YEAR = auto()
    UP_TO_YEAR = auto()
    ALL_YEARS = auto()

    def of(self, slots: list[Slot], asked: Collection[Slot]) -> list[Slot]:
        """Those of an input's slots that the asked years read."""
        if self is Reach.ALL_YEARS:
            return slots
        if self is Reach.SAME_YEAR:
            return [slot for slot in slots if slot in asked]
        last = max(map(int, asked), default=0)
        return [year for year in slots if isinstance(year, int) and year <= last]


@dataclass(frozen=True)
class Input:
    asset: str
    reach: Reach
    # The asset can be built while this input is missing or out of date.
    is_optional: bool = False


@dataclass(frozen=True)
class Node:
    folder: str
    inputs: tuple[Input, ...]
    settings: tuple[str, ...]
    code_version: str
    is_yearly: bool
    # Whether all studies rest on it.
    is_shared: bool

    @property
    def is_table(self) -> bool:
        """Whether it comes before any model: a shared asset, or one that is made from all years of its inputs."""
        return self.is_shared or (self.is_yearly and not self.follows)

    @property
    def follows(self) -> str | None:
        """The input whose years it has. A yearly asset with none lists its own years, in its WHOLE slot."""
        return next((source.asset for source in self.inputs if source.reach is not Reach.ALL_YEARS), None)


class Ledger:
    def __init__(self, nodes: dict[str, Node], store: Store, setting: Callable[[str], Any]) -> None:
        self.nodes = nodes
        self.store = store
        self._setting = setting
        self._up_to_date: set[Place] = set()

    def stored(self, asset: str, slot: Slot = WHOLE) -> Stored | None:
        return self.store.stored(self.nodes[asset].folder, slot)

    def _lister(self, asset: str) -> str:
        """The asset that lists a yearly asset's years."""
        followed = self.nodes[asset].follows
        return self._lister(followed) if followed else asset

    def slots(self, asset: str) -> list[Slot]:
        """The slots that a full build covers: the years with rows, and any that had rows and are still on disk."""
        node = self.nodes[asset]
        if not node.is_yearly:
            return [WHOLE]
        listing = self.stored(self._lister(asset))
        listed = listing.manifest.metadata.get("years", []) if listing else []
        years = sorted(self.store.years_on_disk(node.folder).union(listed))
        return [*years] if node.follows else [*years, WHOLE]

    def _slots_read(self, source: Input, slot: Slot) -> list[Slot]:
        return source.reach.of(self.slots(source.asset), [slot])

    def key(self, asset: str, slot: Slot) -> str:
        """The hash of all that a slot is built from: code, settings, and the content of its inputs."""
        node = self.nodes[asset]
        versions: list[Any] = []
        for source in node.inputs:
            held = (self.stored(source.asset, each) for each in self._slots_read(source, slot))
            versions.append([stored and stored.version for stored in held])
            if source.is_optional:
                versions.append(self.is_up_to_date(source.asset))
        return digest(node.code_version, [self._setting(name) for name in node.settings], versions)

    def is_reusable(self, asset: str, slot: Slot) -> bool:
        """Whether a slot was built from its inputs as they are now stored."""
        stored = self.stored(asset, slot)
        return stored is not None and stored.manifest.key == self.key(asset, slot)

    def _needs(self, asset: str, slot: Slot) -> list[Place]:
        needs: list[Place] = []
        for source in self.nodes[asset].inputs:
            if not source.is_optional:
                needs += self._places(source.asset, self._slots_read(source, slot))
        return needs

    def _places(self, asset: str, slots: list[Slot]) -> list[Place]:
        """The slots, and the list of years without which nobody knows that they are all."""
        listing = [(self._lister(asset), WHOLE)] if self.nodes[asset].is_yearly else []
        return [*listing, *((asset, slot) for slot in slots)]

    def _outdated(self, places: list[Place]) -> list[Place]:
        """Those of the places, and of all that they rest on, that are missing or out of date. Upstream comes first."""
        found: dict[Place, None] = {}

        def is_outdated(place: Place) -> bool:
            if place not in self._up_to_date and place not in found:
                behind = [need for need in self._needs(*place) if is_outdated(need)]
                if behind or not self.is_reusable(*place):
                    found[place] = None
                else:
                    self._up_to_date.add(place)
            return place in found

        for place in places:
            is_outdated(place)
        return list(found)

    def outdated(self, asset: str, slots: list[Slot] | None = None) -> list[Place]:
        """What must be built for some slots of an asset to be up to date. By default, for all of them."""
        return self._outdated(self._places(asset, self.slots(asset) if slots is None else slots))

    def outdated_inputs(self, asset: str, slots: list[Slot]) -> list[Place]:
        """What must be built before some slots of an asset can be."""
        return self._outdated([need for slot in slots for need in self._needs(asset, slot)])

    def is_up_to_date(self, asset: str) -> bool:
        return not self.outdated(asset)

    def is_of_this_code(self, asset: str, slot: Slot = WHOLE) -> bool:
        """Whether the code that reads a slot is the code that wrote it. Other code's result may have other fields."""
        stored = self.stored(asset, slot)
        return stored is not None and stored.manifest.code_version == self.nodes[asset].code_version

    def draft(self, asset: str, slot: Slot, key: str, result: object) -> Draft:
        node = self.nodes[asset]
        return self.store.draft(node.folder, slot, key, node.code_version, result)

    def commit(self, asset: str, draft: Draft) -> None:
        """Stores a draft. If it replaces a result that was up to date, what rests on that must be judged again."""
        before = self.stored(asset, draft.stored.slot)
        if (asset, draft.stored.slot) in self._up_to_date and before and before.version != draft.stored.version:
            self._up_to_date.clear()
        self.store.commit(self.nodes[asset].folder, draft)
