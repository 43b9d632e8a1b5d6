"""The page that lists each layout's headers, as Markdown."""

from deal_pipeline.ingest.layout import OWN_LAYOUT, Layout, layouts_of
from deal_pipeline.schema import TABLES
from deal_pipeline.settings.sources import Source

INTRODUCTION = """# Layouts

`python -m deal_pipeline.ingest.layout_docs` writes this page from the layouts. Headers match in any order and letter
case, and without their spaces or punctuation. [Bringing your own data](own-data.md) says what to know of each vendor.
"""


def _code(text: str) -> str:
    return "`" + " ".join(text.split()).replace("|", "\\|") + "`"


def _described(source: Source) -> str:
    if source.sql:
        return f"worked out as {_code(source.sql)}"
    return ", ".join(map(_code, source.headers)) + (", or the file's name" if source.in_file_name else "")


def _section(layout: Layout) -> list[str]:
    lines = [f"## {layout.table}: {layout.name}\n"]
    sources = layout.columns
    if layout.name == OWN_LAYOUT:
        sources = {name: Source(headers=source.headers[1:]) for name, source in sources.items() if source.headers[1:]}
        lines.append(
            f"Each column goes by its name in the [data dictionary](dictionary.md).{' Also:' * bool(sources)}\n"
        )
    if layout.where:
        lines.append(f"It reads the rows where {_code(layout.where)}.\n")
    if sources:
        rows = [f"| `{name}` | {_described(source)} |" for name, source in sources.items()]
        lines += ["| column | headers |", "|---|---|", *rows, ""]
    if layout.withheld:
        rows = [f"| {_code(header)} | {reason} |" for header, reason in layout.withheld.items()]
        lines += ["| withheld | why |", "|---|---|", *rows, ""]
    return lines


def layouts_page() -> str:
    sections = (_section(layout) for table in TABLES.values() for layout in layouts_of(table).values())
    return "\n".join([INTRODUCTION, *(line for section in sections for line in section)])


if __name__ == "__main__":
    print(layouts_page(), end="")
