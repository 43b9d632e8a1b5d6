"""One run on one home."""

from collections.abc import Callable
from datetime import date
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from deal_pipeline.settings import Settings
from deal_pipeline.simulation.files import is_simulated
from deal_pipeline.warehouse.files import code_version, digest
from deal_pipeline.warehouse.store import WHOLE, Entry, Slot, Store

Function = TypeVar("Function", bound=Callable[..., Any])


class Build:
    def __init__(self, home: Path, settings: Settings, as_of: date) -> None:
        self.home, self.settings, self.as_of = home, settings, pd.Timestamp(as_of)
        self.store, self.is_simulated = Store(home), is_simulated(home)
        self.memo: dict[Any, Any] = {}
        # What this run had to build, by asset and slot.
        self.built: set[tuple[str, Slot]] = set()

    def stored(self, asset: str, inputs: Any, make: Callable[[str], Entry], slot: Slot = WHOLE) -> Entry:
        """The entry built from these inputs and this code. `make` writes it, under the key that it is given."""
        key = key_of(inputs)
        if entry := self.store.entry(asset, slot, key):
            return entry
        self.built.add((asset, slot))
        return make(key)


def key_of(inputs: Any) -> str:
    return digest(code_version(), inputs)


def once(function: Function) -> Function:
    """Runs once for each owner (its first argument, which has a `memo`) and each set of other arguments."""

    @wraps(function)
    def remembered(owner: Any, *arguments: Any) -> Any:
        if (function, arguments) not in owner.memo:
            owner.memo[function, arguments] = function(owner, *arguments)
        return owner.memo[function, arguments]

    return cast(Function, remembered)


def rows_by_year(year: pd.Series) -> dict[str, dict[str, Any]]:
    return {str(int(each)): {"rows": int(count)} for each, count in year.value_counts().sort_index().items()}
