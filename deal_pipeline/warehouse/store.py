"""Results as Parquet, one file an asset and year, each reused only while its key and its bytes are unchanged."""

import json
import shutil
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from deal_pipeline.warehouse.files import file_digest, write_whole

# The slot of what belongs to no one year.
WHOLE = "all"
ROWS = "rows"
Slot = int | str


@dataclass(frozen=True)
class Entry:
    """`key` is the hash of all that went in; `files` gives the hash of each file that came out."""

    key: str
    files: dict[str, str]
    facts: dict[str, Any]


def parquet_bytes(frame: pd.DataFrame) -> memoryview:
    # pandas' own metadata and the chunking of a column vary with how a frame was made, and its bytes must not.
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata().combine_chunks()
    text = [field.name for field in table.schema if pa.types.is_large_string(field.type)]
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="lz4", use_dictionary=text, write_statistics=False)
    return memoryview(sink.getvalue())


class Store:
    def __init__(self, home: Path) -> None:
        self.home, self.root = home, home / "warehouse"
        self._verified: dict[tuple[str, Slot], Entry] = {}

    def path(self, asset: str, slot: Slot, part: str = ROWS) -> Path:
        return self.root / asset / (f"{slot}.parquet" if part == ROWS else f"{slot}.{part}.parquet")

    def _manifest(self, asset: str, slot: Slot) -> Path:
        return self.root / asset / f"{slot}.json"

    def entry(self, asset: str, slot: Slot = WHOLE, key: str | None = None) -> Entry | None:
        """What is stored, if its files are whole and, where a key is given, it was built from that key."""
        entry = self._verified.get((asset, slot))
        if entry is None:
            try:
                entry = Entry(**json.loads(self._manifest(asset, slot).read_bytes()))
            except (OSError, ValueError, TypeError):
                return None
            if any(file_digest(self.home / name) != hashed for name, hashed in entry.files.items()):
                return None
            self._verified[asset, slot] = entry
        return entry if key in (None, entry.key) else None

    def digest(self, entry: Entry, asset: str, slot: Slot, part: str = ROWS) -> str | None:
        return entry.files.get(self._name(self.path(asset, slot, part)))

    def _name(self, path: Path) -> str:
        return path.relative_to(self.home).as_posix()

    def save_frame(self, asset: str, slot: Slot, part: str, frame: pd.DataFrame) -> dict[str, str]:
        return self.save_file(self.path(asset, slot, part), parquet_bytes(frame))

    def save_file(self, path: Path, content: bytes | memoryview) -> dict[str, str]:
        return {self._name(path): write_whole(path, content)}

    def commit(self, asset: str, slot: Slot, key: str, files: dict[str, str], facts: dict[str, Any]) -> Entry:
        """Vouches for saved files. Until then their hashes match no entry, so a crash leaves nothing trusted."""
        text = json.dumps(asdict(Entry(key, files, facts)), default=str)
        write_whole(self._manifest(asset, slot), text.encode())
        # An entry for all years owns its whole folder.
        for path in (self.root / asset).glob("*.parquet" if slot == WHOLE else f"{slot}.*parquet"):
            if self._name(path) not in files:
                path.unlink()
        self._verified[asset, slot] = Entry(**json.loads(text))
        return self._verified[asset, slot]

    def write(self, asset: str, slot: Slot, key: str, parts: Mapping[str, pd.DataFrame], /, **facts: Any) -> Entry:
        files: dict[str, str] = {}
        for part, frame in parts.items():
            files |= self.save_frame(asset, slot, part, frame)
        return self.commit(asset, slot, key, files, facts)

    def save_years(self, asset: str, frame: pd.DataFrame, years: pd.Series, part: str = ROWS) -> dict[str, str]:
        files: dict[str, str] = {}
        for year, rows in frame.groupby(years.to_numpy(int)):
            files |= self.save_frame(asset, year, part, rows)
        return files

    def read(self, asset: str, slot: Slot = WHOLE, part: str = ROWS, columns: list[str] | None = None) -> pd.DataFrame:
        return pq.ParquetFile(self.path(asset, slot, part)).read(columns).to_pandas()

    def read_years(
        self, asset: str, years: Collection[Slot], part: str = ROWS, categories: Collection[str] = ()
    ) -> pd.DataFrame:
        """`categories` are text columns to hold as such, which is far smaller where they repeat a few values."""
        tables = [pq.ParquetFile(self.path(asset, year, part), read_dictionary=categories).read() for year in years]
        return pa.concat_tables(tables, promote_options="default").to_pandas() if tables else pd.DataFrame()

    def years(self, asset: str) -> list[int]:
        stems = {path.name.split(".")[0] for path in (self.root / asset).glob("[0-9]*")}
        return sorted(int(stem) for stem in stems)

    def remove(self, asset: str, slot: Slot | None = None) -> None:
        """One slot, or an asset with all that lies under it."""
        self._verified = {
            (name, place): entry
            for (name, place), entry in self._verified.items()
            if not (f"{name}/".startswith(f"{asset}/") and slot in (None, place))
        }
        if slot is None:
            shutil.rmtree(self.root / asset, ignore_errors=True)
        for path in sorted((self.root / asset).glob(f"{slot}.*")):
            path.unlink()
