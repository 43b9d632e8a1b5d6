"""The user's changes to single cells, which outlive every export."""

from deal_pipeline.schema.model import Column, Kind, Known, Table

CORRECTIONS = Table(
    "corrections",
    "One row per changed cell",
    ("table", "id", "column", "known_on"),
    (),
    (
        Column("table", Kind.TEXT, Known.EXPORT, "The table that holds the cell", required=True),
        Column("id", Kind.TEXT, Known.EXPORT, "A `deal_id`; or a company, then a year or a date", required=True),
        Column("column", Kind.TEXT, Known.EXPORT, "The cell's column, by its name in this dictionary", required=True),
        Column("value", Kind.TEXT, Known.EXPORT, "The right value; empty for a gap"),
        Column("known_on", Kind.DATE, Known.EXPORT, "When it became public; empty if it was always so"),
    ),
)
