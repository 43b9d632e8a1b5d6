"""A stage's result as files and metadata, and back.

A result is a frame or a dataclass. Each frame in it is a Parquet file, and so is each `Part` of a long frame. Each
field marked `Annotated[..., "pickled"]` is a pickle, and the other fields are JSON in the manifest.
"""

import pickle
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, partial
from pathlib import Path
from typing import Any, get_args, get_type_hints

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

from deal_pipeline.warehouse.files import bytes_digest

# The name of a result's main frame.
ROWS = "rows"
# Where the metadata lists the parts of a main frame that is stored in parts.
PARTS = "parts"


@dataclass(frozen=True)
class Encoded:
    # By the end of the file's name: `.parquet` for the main frame, `.features.parquet` for another.
    files: dict[str, bytes | memoryview]
    metadata: dict[str, Any]
    rows: int | None
    # The hashes of the files that are already in their places, also by the end of their names.
    in_place: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Part:
    """Some rows of a long frame, as Parquet. A stored part can pass to its asset's next result without being read."""

    hash: str
    rows: int
    content: memoryview | Path

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Part:
        content = parquet_bytes(frame)
        return cls(bytes_digest(content), len(frame), content)


def parquet_bytes(frame: pd.DataFrame) -> memoryview:
    # pandas' own metadata and the chunking of a column vary with how a frame was made, and its bytes must not.
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata().combine_chunks()
    text = [column.name for column in table.schema if pa.types.is_large_string(column.type)]
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="lz4", use_dictionary=text, write_statistics=False)
    return memoryview(sink.getvalue())


def read_frames(
    files: Sequence[Path | memoryview], categories: Collection[str] = (), columns: list[str] | None = None
) -> pd.DataFrame:
    """The files' rows, one after another. `categories` are text columns that repeat few values, to be held small."""
    sources = [file if isinstance(file, Path) else pa.BufferReader(file) for file in files]
    tables = [pq.ParquetFile(source, read_dictionary=categories).read(columns, use_threads=False) for source in sources]
    return (
        pa.concat_tables(tables, promote_options="default").to_pandas(use_threads=False) if tables else pd.DataFrame()
    )


def read_parts(parts: Sequence[Part], columns: list[str] | None = None) -> pd.DataFrame:
    """The parts' rows, one after another."""
    return read_frames([part.content for part in parts], columns=columns)


def frame_suffix(name: str) -> str:
    return ".parquet" if name == ROWS else f".{name}.parquet"


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {each.name: hints[each.name] for each in fields(kind)}


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


def encode(result: Any) -> Encoded:
    """A result's files and metadata. One that is encoded already is given back."""
    if isinstance(result, Encoded):
        return result
    if isinstance(result, pd.DataFrame):
        return Encoded({frame_suffix(ROWS): parquet_bytes(result)}, {}, len(result))
    files: dict[str, bytes | memoryview] = {}
    in_place = {}
    metadata = {}
    rows = None
    kind: type = type(result)
    for name, hint in _field_types(kind).items():
        value = getattr(result, name)
        if hint is pd.DataFrame:
            files[frame_suffix(name)] = parquet_bytes(value)
            rows = len(value) if name == ROWS else rows
        elif hint == list[Part]:
            for part in value:
                if isinstance(part.content, Path):
                    in_place[frame_suffix(part.hash)] = part.hash
                else:
                    files[frame_suffix(part.hash)] = part.content
            metadata[PARTS] = [[part.hash, part.rows] for part in value]
            rows = sum(part.rows for part in value)
        elif "pickled" in get_args(hint):
            files[f".{name}.pickle"] = pickle.dumps(value, protocol=5)
        else:
            metadata[name] = _adapter(hint).dump_python(value, mode="json")
    return Encoded(files, metadata, rows, in_place)


def decode_field[Result](kind: type[Result], value: Any) -> Result:
    """A field from its JSON."""
    decoded: Result = _adapter(kind).validate_python(value)  # type: ignore[arg-type]
    return decoded


class _ReadOnUse:
    """Makes a dataclass read each of its files when the field is first used. Most stages use only some."""

    _readers: dict[str, Callable[[], Any]]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_readers", ()):
            raise AttributeError(name)
        return vars(self).setdefault(name, self._readers[name]())


@cache
def _reading_on_use(kind: type) -> type:
    return type(kind.__name__, (kind, _ReadOnUse), {})


def _unpickle(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)


def stored_parts(metadata: dict[str, Any], path_of: Callable[[str], Path]) -> list[Part]:
    """The parts that a result's metadata lists."""
    return [Part(hashed, rows, path_of(frame_suffix(hashed))) for hashed, rows in metadata[PARTS]]


def decode[Result](kind: type[Result], metadata: dict[str, Any], path_of: Callable[[str], Path]) -> Result:
    """The dataclass that was encoded. `path_of` gives a file from the end of its name."""
    result: Result = object.__new__(_reading_on_use(kind))  # type: ignore[arg-type]
    readers = vars(result)["_readers"] = {}
    for name, hint in _field_types(kind).items():  # type: ignore[arg-type]
        if hint is pd.DataFrame:
            readers[name] = partial(read_frames, [path_of(frame_suffix(name))])
        elif hint == list[Part]:
            vars(result)[name] = stored_parts(metadata, path_of)
        elif "pickled" in get_args(hint):
            readers[name] = partial(_unpickle, path_of(f".{name}.pickle"))
        # A field that other code did not store keeps its default.
        elif name in metadata:
            vars(result)[name] = decode_field(hint, metadata[name])
    return result
