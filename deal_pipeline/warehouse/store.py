"""Results on disk: for each asset and year, its files and a manifest that vouches for them."""

import json
from collections.abc import Collection, Iterator
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from deal_pipeline.errors import NoResult
from deal_pipeline.warehouse.encoding import (
    PARTS,
    ROWS,
    Encoded,
    decode,
    decode_field,
    encode,
    frame_suffix,
    read_frames,
    stored_parts,
)
from deal_pipeline.warehouse.files import (
    bytes_digest,
    digest,
    file_digest,
    finish,
    unfinished,
    write_unfinished,
    write_whole,
)

# A slot is a year, or WHOLE for what belongs to no one year.
Slot = int | str
WHOLE = "all"
NO_ROWS = "no rows fall in this year"
REPORTS = "reports"
# A result's field by which its own asset knows what it was made from. It is no part of the result's content.
MADE_FROM = "made_from"


@dataclass(frozen=True)
class Pages:
    """A result that people open, so its files go under reports/ by these names."""

    files: dict[str, bytes]


@dataclass(frozen=True)
class Manifest:
    # The hash of all that went in, and of the code alone.
    key: str
    code_version: str
    # The hash of each file that came out, by its path in the home.
    files: dict[str, str]
    metadata: dict[str, Any] = field(default_factory=dict)
    rows: int | None = None
    # Why the slot holds nothing.
    reason: str | None = None


@dataclass(frozen=True)
class Stored:
    """One slot of an asset, which is read only when asked. Reading an empty one raises its reason as NoResult."""

    folder: Path
    slot: Slot
    manifest: Manifest

    @cached_property
    def version(self) -> str:
        """The hash of its content."""
        metadata = {name: value for name, value in self.manifest.metadata.items() if name != MADE_FROM}
        return digest(self.manifest.files, metadata, self.manifest.reason)

    @property
    def is_empty(self) -> bool:
        return self.manifest.reason is not None

    def path(self, suffix: str) -> Path:
        return self.folder / f"{self.slot}{suffix}"

    def require(self) -> None:
        """Raises the slot's reason if it is empty."""
        if self.is_empty:
            raise NoResult(self.manifest.reason)

    def read[Result](self, kind: type[Result]) -> Result:
        self.require()
        return decode(kind, self.manifest.metadata, self.path)

    def field[Result](self, name: str, kind: type[Result]) -> Result:
        """One plain field of the result, without reading its files."""
        self.require()
        return decode_field(kind, self.manifest.metadata[name])

    def frame(self, name: str = ROWS) -> pd.DataFrame:
        self.require()
        return read_frames(self.frame_files(name))

    def frame_files(self, name: str) -> list[Path | memoryview]:
        """The file that holds a frame, or those of its parts."""
        if name == ROWS and PARTS in self.manifest.metadata:
            return [part.content for part in stored_parts(self.manifest.metadata, self.path)]
        return [self.path(frame_suffix(name))]

    def unchanged(self) -> Encoded:
        """The result as it lies in this slot, to be stored there again without being read."""
        stem = str(self.slot)
        hashes = {Path(name).name.removeprefix(stem): hashed for name, hashed in self.manifest.files.items()}
        return Encoded({}, self.manifest.metadata, self.manifest.rows, hashes)


@dataclass(frozen=True)
class Years:
    """Some slots of a yearly asset. Iterating gives the years that hold a result."""

    slots: dict[Slot, Stored]

    def __iter__(self) -> Iterator[int]:
        return (slot for slot, stored in self.slots.items() if isinstance(slot, int) and not stored.is_empty)

    def __getitem__(self, slot: Slot) -> Stored:
        if slot not in self.slots:
            raise NoResult(NO_ROWS)
        return self.slots[slot]

    @property
    def version(self) -> str:
        """The hash of their content."""
        return digest([(slot, stored.version) for slot, stored in self.slots.items() if not stored.is_empty])

    @property
    def reasons(self) -> dict[int, str]:
        """Why each empty year is empty."""
        reasons = {slot: stored.manifest.reason for slot, stored in self.slots.items()}
        return {year: reason for year, reason in reasons.items() if isinstance(year, int) and reason}

    def read[Result](self, kind: type[Result]) -> dict[int, Result]:
        """The result of each year that has one."""
        return {year: self.slots[year].read(kind) for year in self}

    def frame(self, name: str = ROWS, categories: Collection[str] = ()) -> pd.DataFrame:
        """One frame of every year. With no year, it is the WHOLE slot's, which has the columns and no rows."""
        slots: list[Slot] = [*self] or [slot for slot, stored in self.slots.items() if not stored.is_empty]
        return read_frames([file for slot in slots for file in self.slots[slot].frame_files(name)], categories)


@dataclass(frozen=True)
class Draft:
    """A result whose changed files lie beside their places. No reader sees it until it is committed."""

    stored: Stored
    changed: list[Path]


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self._verified: dict[tuple[str, Slot], Stored] = {}
        self._on_disk: dict[str, set[int]] = {}

    def folder(self, asset: str) -> Path:
        return self.home / "warehouse" / asset

    def manifest(self, asset: str, slot: Slot = WHOLE) -> Manifest | None:
        """What a slot says of itself, unchecked."""
        try:
            return Manifest(**json.loads((self.folder(asset) / f"{slot}.json").read_bytes()))
        except OSError, ValueError, TypeError:
            return None

    def stored(self, asset: str, slot: Slot = WHOLE) -> Stored | None:
        """What a slot holds, or None if it was never built or a file of it is damaged."""
        if (asset, slot) not in self._verified:
            manifest = self.manifest(asset, slot)
            if not manifest or any(file_digest(self.home / name) != hashed for name, hashed in manifest.files.items()):
                return None
            self._verified[asset, slot] = Stored(self.folder(asset), slot, manifest)
        return self._verified[asset, slot]

    def years(self, asset: str, slots: Collection[Slot] | None = None) -> Years:
        """Those of the slots that are stored. By default, all of the asset's."""
        if slots is None:
            stems = sorted(path.stem for path in self.folder(asset).glob("[0-9a]*.json"))
            slots = [int(stem) if stem.isdigit() else stem for stem in stems]
        return Years({slot: stored for slot in slots if (stored := self.stored(asset, slot))})

    def years_on_disk(self, asset: str) -> set[int]:
        """The years that hold a result, whether it is sound or not."""
        if asset not in self._on_disk:
            files = self.folder(asset).glob("[0-9][0-9][0-9][0-9].*")
            self._on_disk[asset] = {int(path.name[:4]) for path in files if path.suffix != ".json"}
        return self._on_disk[asset]

    def draft(self, asset: str, slot: Slot, key: str, code_version: str, result: Any) -> Draft:
        """Prepares a frame, a dataclass, Pages or a NoResult for its slot."""
        folder = self.folder(asset)
        if isinstance(result, NoResult):
            return Draft(Stored(folder, slot, Manifest(key, code_version, {}, reason=str(result))), [])
        contents: dict[Path, bytes | memoryview]
        if isinstance(result, Pages):
            contents = {self.home / REPORTS / name: content for name, content in result.files.items()}
            manifest = Manifest(key, code_version, {})
        else:
            encoded = encode(result)
            contents = {folder / f"{slot}{suffix}": content for suffix, content in encoded.files.items()}
            manifest = Manifest(key, code_version, {}, encoded.metadata, encoded.rows)
            for suffix, hashed in encoded.in_place.items():
                manifest.files[self._name_of(folder / f"{slot}{suffix}")] = hashed
        changed = []
        for path, content in contents.items():
            hashed = manifest.files[self._name_of(path)] = bytes_digest(content)
            if file_digest(path) != hashed:
                write_unfinished(path, content)
                changed.append(path)
        return Draft(Stored(folder, slot, manifest), changed)

    def commit(self, asset: str, draft: Draft) -> None:
        """Puts a draft in place of its slot. The manifest goes last, so a crash leaves nothing half trusted."""
        stored = draft.stored
        for path in draft.changed:
            finish(path, may_be_open=path.is_relative_to(self.home / REPORTS))
        kept = {stored.path(".json"), *(self.home / name for name in stored.manifest.files)}
        for path in self._files_of(asset, stored.slot) - kept:
            with suppress(PermissionError) if path.is_relative_to(self.home / REPORTS) else nullcontext():
                path.unlink(missing_ok=True)
        write_whole(stored.path(".json"), json.dumps(asdict(stored.manifest)).encode())
        self._verified[asset, stored.slot] = stored
        self._on_disk.pop(asset, None)

    def warnings_of_open_files(self, asset: str) -> list[str]:
        """A line on each file of an asset that could not be replaced. The asset is out of date until it can be."""
        manifest = self.manifest(asset)
        return [
            f"{name} is open in another program, so it still holds older figures. Close it and run again"
            for name, hashed in (manifest.files if manifest else {}).items()
            if unfinished(self.home / name).exists() and file_digest(self.home / name) != hashed
        ]

    def _name_of(self, path: Path) -> str:
        """A file's name in a manifest."""
        return path.relative_to(self.home).as_posix()

    def _files_of(self, asset: str, slot: Slot) -> set[Path]:
        """What a slot holds now: the files named after it, and its pages."""
        manifest = self.manifest(asset, slot)
        listed = {self.home / name for name in manifest.files} if manifest else set()
        pages = {path for path in listed if path.parent in (self.home / REPORTS, self.home / REPORTS / "details")}
        return pages.union(self.folder(asset).glob(f"{slot}.*"))
