"""What the user holds and watches today. It has no years, and no model sees it."""

from deal_pipeline.schema.model import Column, Kind, Known, Table

POSITIONS = Table(
    "positions",
    "One row per position or watched name",
    ("deal_id", "ticker"),
    (),
    (
        Column("deal_id", Kind.TEXT, Known.EXPORT, "The deal whose target it is; a row needs this or a ticker"),
        Column("ticker", Kind.TEXT, Known.EXPORT, "The company's ticker"),
        Column("shares", Kind.NUMBER, Known.EXPORT, "Shares held today, negative if short; empty for a watched name"),
        Column("cost", Kind.NUMBER, Known.EXPORT, "Dollars paid for one share, or received for a short one", low=0),
        Column("side", Kind.CATEGORY, Known.EXPORT, "For a file whose shares have no sign", choices=("long", "short")),
    ),
)
