"""Deals and rumours of deals."""

from deal_pipeline.schema.model import CURRENCY, Column, Kind, Known, Table

STATUSES = ("completed", "failed", "pending", "rumoured", "unknown")
ENDINGS = ("completed", "outbid", "broke")
# The target's holders are offered something for their shares. Only a takeover is a bid for control.
OFFER_KINDS = ("takeover", "remaining stake", "blank-cheque merger", "fund merger")
OTHER_KINDS = (
    "stake",
    "assets",
    "buyback",
    "joint venture",
    "spin-off",
    "recapitalisation",
    "reorganisation",
    "sale process",
    "other",
)
KINDS = OFFER_KINDS + OTHER_KINDS
FORMS = ("acquisition", "merger", "buyout", "management buyout", *KINDS)


def _identity(name: str, description: str, required: bool = False) -> Column:
    return Column(name, Kind.TEXT, Known.EXPORT, description, required)


def _term(name: str, kind: Kind, description: str, low: float | None = None, high: float | None = None) -> Column:
    return Column(name, kind, Known.ANNOUNCEMENT, description, low=low, high=high)


def _derived(name: str, kind: Kind, known: Known, description: str, choices: tuple[str, ...] = ()) -> Column:
    return Column(name, kind, known, f"Derived: {description}", choices=choices, is_derived=True)


DEALS = Table(
    "deals",
    "One row per announced or rumoured deal",
    ("deal_id",),
    ("announced_on", "rumoured_on"),
    (
        _identity("deal_id", "The file's deal number, or a stable one made from the parties and date"),
        _identity("target_name", "Target's name", required=True),
        _identity("target_ticker", "Target's ticker"),
        _identity("target_id", "Target's identifiers, such as an ISIN"),
        _identity("target_cik", "Target's number at the SEC"),
        _term("bidder_name", Kind.TEXT, "Bidder's name"),
        _term("bidder_ticker", Kind.TEXT, "Bidder's ticker"),
        _term("bidder_id", Kind.TEXT, "Bidder's identifiers"),
        Column("status", Kind.CATEGORY, Known.RESOLUTION, "Where the deal stands", True, choices=STATUSES),
        Column("rumoured_on", Kind.DATE, Known.RUMOUR, "First rumour"),
        Column("announced_on", Kind.DATE, Known.ANNOUNCEMENT, "Announcement; only a rumour may lack it"),
        Column("resolved_on", Kind.DATE, Known.RESOLUTION, "Completion or withdrawal"),
        Column(
            "outcome_known_on",
            Kind.DATE,
            Known.RESOLUTION,
            "Derived: the end date, or a fixed time after announcement where the file lacks end dates",
        ),
        _derived(
            "ending",
            Kind.CATEGORY,
            Known.RESOLUTION,
            "a failed deal was `outbid` if a higher or rival bid replaced it, and otherwise `broke`",
            ENDINGS,
        ),
        _derived("ending_known_on", Kind.DATE, Known.RESOLUTION, "when the ending could first be told"),
        Column(
            "presumed_on",
            Kind.DATE,
            Known.RESOLUTION,
            "When a deal is taken to be over, if it or its file lacks end dates",
        ),
        Column("rumour_source", Kind.CATEGORY, Known.RUMOUR, "Where the rumour came from"),
        Column("target_sic", Kind.TEXT, Known.RUMOUR, "Target's primary four-digit SIC code"),
        Column("target_industry", Kind.CATEGORY, Known.RUMOUR, "Target's industry"),
        Column("target_country", Kind.CATEGORY, Known.RUMOUR, "Target's country"),
        _term("bidder_industry", Kind.CATEGORY, "Bidder's industry"),
        _term("bidder_country", Kind.CATEGORY, "Bidder's country"),
        Column("form", Kind.CATEGORY, Known.ANNOUNCEMENT, "Form of the deal", choices=FORMS),
        _derived("kind", Kind.CATEGORY, Known.ANNOUNCEMENT, "from the form, the stakes and the names", KINDS),
        _derived("same_deal_as", Kind.TEXT, Known.ANNOUNCEMENT, "the deal that this row lists again"),
        CURRENCY,
        _derived("offer_currency", Kind.TEXT, Known.ANNOUNCEMENT, "the offer's own currency, where the file shows it"),
        _term("value_musd", Kind.NUMBER, "Deal value", 0),
        _term("offer_price_usd", Kind.NUMBER, "Value offered per share, cash and stock together", 0),
        _term("first_offer_price_usd", Kind.NUMBER, "The first offer per share, where it was changed later", 0),
        Column("has_final_terms", Kind.FLAG, Known.EXPORT, "The offer is the last one made, and the first is unknown"),
        _term("cash_per_share_usd", Kind.NUMBER, "Cash part of an offer that has an exchange ratio", 0),
        _term("exchange_ratio", Kind.NUMBER, "Bidder's shares offered per target share", 0),
        _term("premium_pct", Kind.NUMBER, "Offer over the price before the announcement", -100),
        _term("has_cash", Kind.FLAG, "Paid at least partly in cash"),
        _term("has_stock", Kind.FLAG, "Paid at least partly in shares"),
        _term("assumes_debt", Kind.FLAG, "The bidder takes on the target's liabilities"),
        _term("has_contingent_pay", Kind.FLAG, "Part of the price is deferred or an earn-out"),
        _term("stake_before_pct", Kind.NUMBER, "Bidder's stake before the deal", 0, 100),
        _term("stake_sought_pct", Kind.NUMBER, "Stake that the deal would add", 0, 100),
        _term("stake_after_pct", Kind.NUMBER, "Stake if the deal completes as announced", 0, 100),
        _term("is_hostile", Kind.FLAG, "Hostile or unsolicited when first received"),
        _term("is_tender_offer", Kind.FLAG, "Made as a tender offer"),
        _term("is_auction", Kind.FLAG, "Came out of an auction"),
    ),
)
