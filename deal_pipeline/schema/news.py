"""Headlines, and the typed events that come from them, from filings and from the user."""

from deal_pipeline.schema.events import COMPANY, COMPANY_KEY
from deal_pipeline.schema.model import Column, Kind, Known, Table

# Where an event came from.
FILINGS = "filings"
HEADLINES = "headlines"
USER = "user"
SPLIT = "split"

NEWS = Table(
    "news",
    "One row per headline and company",
    (*COMPANY_KEY, "published_at", "headline"),
    ("counts_on",),
    (
        *COMPANY,
        Column("published_at", Kind.TIME, Known.DAY_END, "Time of publication, on the market's clock", required=True),
        Column("counts_on", Kind.DATE, Known.DAY_END, "The first trading day to close after it", is_derived=True),
        Column("headline", Kind.TEXT, Known.DAY_END, "The headline", required=True),
        Column("score", Kind.NUMBER, Known.DAY_END, "Sentiment; worked out where it is empty", low=-1, high=1),
    ),
    is_daily=True,
    # A copy comes up to three days after its story, and each counts from the next day that the market is open.
    overlap_days=14,
)

EVENTS = Table(
    "events",
    "One row per dated event and company",
    (*COMPANY_KEY, "cik", "occurred_on", "kind", "note"),
    ("occurred_on",),
    (
        *COMPANY,
        Column("cik", Kind.TEXT, Known.EXPORT, "The company's number at the SEC"),
        Column("occurred_on", Kind.DATE, Known.DAY_END, "The day that it became public", required=True),
        Column("kind", Kind.TEXT, Known.DAY_END, "What happened: one of the known kinds, or your own", required=True),
        Column("value", Kind.NUMBER, Known.DAY_END, "A figure, such as a split's new shares for each old one"),
        Column("note", Kind.TEXT, Known.DAY_END, "The form, the headline, or your own words"),
        Column("source", Kind.TEXT, Known.DAY_END, "`filings`, `headlines` or `user`", is_derived=True),
    ),
    is_daily=True,
)
