"""A stage's result as files and metadata, and back.

A result is a frame or a dataclass. Each frame in it is a Parquet file, each field marked `Annotated[..., "pickled"]`
is a pickle, and the other fields are JSON in the manifest.
"""

import pickle
from collections.abc import Callable, Collection
from dataclasses import dataclass, fields
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, get_args, get_type_hints

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter

Result = TypeVar("Result")
# The name of a result's main frame.
ROWS = "rows"


@dataclass(frozen=True)
class Encoded:
    # By the end of the file's name: `.parquet` for the main frame, `.features.parquet` for another.
    files: dict[str, bytes | memoryview]
    metadata: dict[str, Any]
    rows: int | None


def parquet_bytes(frame: pd.DataFrame) -> memoryview:
    # pandas' own metadata and the chunking of a column vary with how a frame was made, and its bytes must not.
    table = pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata().combine_chunks()
    text = [field.name for field in table.schema if pa.types.is_large_string(field.type)]
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="lz4", use_dictionary=text, write_statistics=False)
    return memoryview(sink.getvalue())


def read_frames(paths: list[Path], categories: Collection[str] = ()) -> pd.DataFrame:
    """The files' rows, one after another. `categories` are text columns that repeat few values, to be held small."""
    tables = [pq.ParquetFile(path, read_dictionary=categories).read(use_threads=False) for path in paths]
    return (
        pa.concat_tables(tables, promote_options="default").to_pandas(use_threads=False) if tables else pd.DataFrame()
    )


def frame_suffix(name: str) -> str:
    return ".parquet" if name == ROWS else f".{name}.parquet"


@cache
def _field_types(kind: type) -> dict[str, Any]:
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


@cache
def _adapter(hint: Any) -> TypeAdapter[Any]:
    return TypeAdapter(hint)


def encode(result: Any) -> Encoded:
    if isinstance(result, pd.DataFrame):
        return Encoded({frame_suffix(ROWS): parquet_bytes(result)}, {}, len(result))
    files: dict[str, bytes | memoryview] = {}
    metadata = {}
    kind: type = type(result)
    for name, hint in _field_types(kind).items():
        value = getattr(result, name)
        if hint is pd.DataFrame:
            files[frame_suffix(name)] = parquet_bytes(value)
        elif "pickled" in get_args(hint):
            files[f".{name}.pickle"] = pickle.dumps(value)
        else:
            metadata[name] = _adapter(hint).dump_python(value, mode="json")
    return Encoded(files, metadata, len(result.rows) if hasattr(result, ROWS) else None)


def decode_field(kind: type[Result], value: Any) -> Result:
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
    return pickle.loads(path.read_bytes())


def decode(kind: type[Result], metadata: dict[str, Any], path_of: Callable[[str], Path]) -> Result:
    """The dataclass that was encoded. `path_of` gives a file from the end of its name."""
    result: Result = object.__new__(_reading_on_use(kind))  # type: ignore[arg-type]
    readers = vars(result)["_readers"] = {}
    for name, hint in _field_types(kind).items():  # type: ignore[arg-type]
        if hint is pd.DataFrame:
            readers[name] = partial(read_frames, [path_of(frame_suffix(name))])
        elif "pickled" in get_args(hint):
            readers[name] = partial(_unpickle, path_of(f".{name}.pickle"))
        else:
            vars(result)[name] = decode_field(hint, metadata[name])
    return result
