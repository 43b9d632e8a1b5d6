"""Dated facts about a company: campaigns, sentiment and prices."""

from deal_pipeline.schema.model import Column, Kind, Known, Table

COMPANY = (
    Column("ticker", Kind.TEXT, Known.EXPORT, "Company's ticker; a row needs a ticker, name or identifier"),
    Column("name", Kind.TEXT, Known.EXPORT, "Company name"),
    Column("company_id", Kind.TEXT, Known.EXPORT, "Identifiers that the other tables share"),
)
COMPANY_KEY = tuple(column.name for column in COMPANY)
# An empty end may mean "not yet" or "not recorded", so a campaign or a stake lapses after this many days.
LAPSE_DAYS = {"ended_on": 1095, "stake_ended_on": 1826}

CAMPAIGNS = Table(
    "campaigns",
    "One row per activist campaign",
    (*COMPANY_KEY, "activist", "started_on"),
    ("started_on",),
    (
        *COMPANY,
        Column("activist", Kind.TEXT, Known.EXPORT, "Activist's name"),
        Column("started_on", Kind.DATE, Known.START, "Public start", required=True),
        Column("stake_pct", Kind.NUMBER, Known.START, "Activist's stake at the start", low=0, high=100),
        Column("ended_on", Kind.DATE, Known.RESOLUTION, "End of the campaign; empty while it runs"),
        Column("stake_ended_on", Kind.DATE, Known.RESOLUTION, "When the activist sold out"),
    ),
)

SENTIMENT = Table(
    "sentiment",
    "One row per company and day",
    (*COMPANY_KEY, "scored_on"),
    ("scored_on",),
    (
        *COMPANY,
        Column("scored_on", Kind.DATE, Known.DAY_END, "Day of the score", required=True),
        Column("score", Kind.NUMBER, Known.DAY_END, "Sentiment", required=True, low=-1, high=1),
    ),
    is_daily=True,
)

PRICES = Table(
    "prices",
    "One row per security and trading day",
    (*COMPANY_KEY, "traded_on"),
    ("traded_on",),
    (
        *COMPANY,
        Column("traded_on", Kind.DATE, Known.DAY_END, "Trading day", required=True),
        Column("close_usd", Kind.NUMBER, Known.DAY_END, "Closing price, as traded", required=True, low=0),
        Column(
            "split_factor", Kind.NUMBER, Known.DAY_END, "New shares for each old one, on a split's first day", low=0
        ),
        Column("volume_shares", Kind.NUMBER, Known.DAY_END, "Shares traded on the day", low=0),
        Column("adjusted_close", Kind.NUMBER, Known.EXPORT, "Close adjusted for later splits; it serves to find them"),
        Column("currency", Kind.TEXT, Known.EXPORT, "The close's currency; empty where the file does not say"),
    ),
    is_daily=True,
)
