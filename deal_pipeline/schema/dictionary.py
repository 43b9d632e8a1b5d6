"""The data dictionary, as Markdown."""

from deal_pipeline.schema import TABLES, Column
from deal_pipeline.schema.corrections import CORRECTIONS
from deal_pipeline.schema.positions import POSITIONS

INTRODUCTION = """# Data dictionary

`make dictionary` writes this page from the schemas. A file whose headers are these names needs no settings.

`_on` is a date, `_musd` millions of dollars, `_usd` dollars, and `_pct` runs from 0 to 100. "Known at" says when
a value becomes public; a column known at `export` is rewritten by vendors, so it only serves to match rows.
One known at `next-spring` is first used with the next year's snapshot. Models never learn from the gaps of a column
that is marked "gaps hidden"; [studies](studies.md#late-figures-and-their-gaps) says why.
"""


def _row(column: Column) -> str:
    bounds = (f"{word} {bound:g}" for word, bound in (("from", column.low), ("to", column.high)) if bound is not None)
    values = ", ".join(column.choices) or " ".join([column.kind, *bounds])
    known = f"{column.known}, gaps hidden" if column.has_telling_gaps else column.known
    return f"| `{column.name}`{' (required)' * column.required} | {values} | {known} | {column.description} |"


def dictionary() -> str:
    lines = [INTRODUCTION]
    for table in (*TABLES.values(), CORRECTIONS, POSITIONS):
        lines += [
            f"## {table.name}\n",
            f"{table.grain}.\n",
            "| column | values | known at | meaning |",
            "|---|---|---|---|",
        ]
        lines += [*map(_row, table.columns), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    print(dictionary(), end="")
