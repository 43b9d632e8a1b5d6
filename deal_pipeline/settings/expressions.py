"""DuckDB expressions in settings and layouts: what each reads, and the connection that runs it."""

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

# `last_year.sale` is a cell of the same company's row for the period that ended a year earlier.
LAST_YEAR = "last_year"
# These reach other rows, which may be later ones, or columns that they do not name.
_REFUSED = {"SUBQUERY": "a subquery", "WINDOW": "a window", "STAR": "*", "POSITIONAL_REFERENCE": "a column's number"}
Input = tuple[str, ...]


def locked_connection() -> DuckDBPyConnection:
    """A connection that opens no file, loads no extension, and cannot be told otherwise."""
    import duckdb

    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


@cache
def _shared_connection() -> DuckDBPyConnection:
    return locked_connection()


def locked_cursor() -> DuckDBPyConnection:
    """A cursor of a locked connection, which is much quicker to open. What it registers is its own."""
    return _shared_connection().cursor()


def _nodes(tree: Any) -> Iterator[dict[str, Any]]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for branch in tree if isinstance(tree, list) else ():
        yield from _nodes(branch)


@cache
def inputs_of(sql: str) -> tuple[Input, ...]:
    """The columns that an expression reads, in lower case: `("sale",)` or `("last_year", "sale")`."""
    with locked_cursor() as cursor:
        ((serialised,),) = cursor.execute("SELECT json_serialize_sql(?)", [f"SELECT {sql}"]).fetchall()
    parsed = json.loads(serialised)
    if parsed["error"]:
        raise ValueError(
            f"{sql!r} is no DuckDB expression: {parsed['error_message']}. "
            'A header that has a space or is a word of SQL, such as "at", goes in double quotes'
        )
    query, *others = (statement["node"] for statement in parsed["statements"])
    if others or len(query.get("select_list", ())) != 1 or query["from_table"]["type"] != "EMPTY":
        raise ValueError(f"{sql!r} must be one expression, and not a query")
    inputs = []
    for node in _nodes(query):
        if refused := _REFUSED.get(node.get("class", "")):
            raise ValueError(f"{sql!r} uses {refused}. An expression reads the cells of one row, by name")
        if node.get("class") == "COLUMN_REF":
            inputs.append(tuple(name.lower() for name in node["column_names"]))
    if any(each[:-1] not in ((), (LAST_YEAR,)) for each in inputs):
        raise ValueError(f"{sql!r} has a name with a full stop. Put such a header in double quotes")
    return tuple(dict.fromkeys(inputs))


def checked(sql: str) -> str:
    """The expression, if it is allowed."""
    inputs_of(sql)
    return sql
