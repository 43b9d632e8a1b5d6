"""The book: what each position gains if its deal completes, and loses if it breaks, from the latest close."""

from dataclasses import dataclass

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.ingest.entities import parties
from deal_pipeline.ingest.positions import Positions
from deal_pipeline.schema.markets import HOME_MARKET
from deal_pipeline.trading.arbitrage import OF_THE_OFFER
from deal_pipeline.trading.watching import bids_by, companies_of, deals_of, names_of

OPEN = "open"
PROBABLY_OVER = "probably over"
ENDED = "ended"
NO_DEAL = "no open deal"
NO_MATCH = "no match"
QUOTE_TYPES = {
    "deal_id": "str",
    "priced_on": "datetime64[us]",
    **dict.fromkeys(("price_usd", "offer_usd", "break_price_usd", "spread_pct", "expected_return_pct"), "float64"),
    **dict.fromkeys(("failure_probability", "break_probability"), "float64"),
    **dict.fromkeys(("price_note", "probably_over"), "str"),
}
FIGURES = ["value_usd", "gain_if_completed_usd", "loss_if_broken_usd", "expected_gain_usd"]
# A cost further above the price than this is the whole position's, and not one share's.
MAX_COST_MULTIPLE = 20
# A ticker is not taken to mean a deal that ended longer ago.
RECENTLY = pd.Timedelta(days=365)


@dataclass(frozen=True)
class Book:
    # One row for each row of the files. A figure that cannot be given is missing, and the `note` says why.
    rows: pd.DataFrame
    # Each way to name a held or watched company.
    names: pd.DataFrame
    # The ids of those companies, and of their deals and rumours.
    watched: list[str]
    notes: list[str]


def _chosen_deals(positions: pd.DataFrame, deals: pd.DataFrame, quotes: pd.DataFrame, market: Market) -> pd.Series:
    """Each position's `deal_id`: its own, or else its ticker's likeliest open bid, or else the last to have ended."""
    offers = deals[deals.announced_on.notna() & deals.same_deal_as.isna()].join(quotes, on="deal_id")
    ended_on = offers.resolved_on.fillna(offers.outcome_known_on)
    offers = offers.assign(
        has_ended=offers.status != "pending",
        is_over=offers.probably_over.notna(),
        is_unpriced=offers.spread_pct.isna(),
        age=market.as_of - ended_on,
    )
    offers = offers[~offers.has_ended | (offers.age <= RECENTLY)]
    order = ["has_ended", "is_over", "is_unpriced", "failure_probability", "age", "deal_id"]
    by_ticker = offers.sort_values(order).drop_duplicates("position").set_index("position").deal_id
    first_listing = market.deals.same_deal_as.fillna(market.deals.deal_id).set_axis(market.deals.deal_id)
    return positions.deal_id.map(first_listing).astype("str").fillna(by_ticker)


def _states(deal: pd.DataFrame, is_known_company: pd.Series) -> pd.Series:
    return pd.Series(NO_MATCH, deal.index, dtype="str").case_when(
        [
            (deal.probably_over.notna(), PROBABLY_OVER),
            (deal.status == "pending", OPEN),
            (deal.status.notna() & (deal.status != "rumoured"), ENDED),
            (deal.status.notna() | is_known_company, NO_DEAL),
        ]
    )


def _figures(positions: pd.DataFrame, deal: pd.DataFrame, is_open: pd.Series) -> pd.DataFrame:
    """Dollars from the latest close. A loss is positive, so a short position's is negative."""
    is_sound = deal.spread_pct.notna() | deal.price_note.str.contains("|".join(OF_THE_OFFER))
    price = deal.price_usd.where(is_open & is_sound)
    offer = deal.offer_usd.where(is_open & deal.spread_pct.notna())
    break_price = deal.break_price_usd.where(deal.break_price_usd < price)
    shares = positions.shares
    figures = {
        "price_usd": price,
        "priced_on": deal.priced_on.where(price.notna()),
        "offer_usd": offer,
        "break_price_usd": break_price,
        "value_usd": shares * price,
        "gain_if_completed_usd": shares * (offer - price),
        "loss_if_broken_usd": shares * (price - break_price),
        "expected_gain_usd": shares * price * deal.expected_return_pct / 100,
        "gain_on_cost_usd": (shares * (price - positions.cost)).mask(positions.cost > MAX_COST_MULTIPLE * price),
    }
    return pd.DataFrame(figures)


def _security(tickers: pd.Series) -> pd.Series:
    """One spelling of each ticker, with its exchange."""
    named = parties(pd.DataFrame({"ticker": tickers, "name": None, "company_id": None}))
    return named.ticker + " " + named.exchange.fillna(HOME_MARKET)


def _words(text: str, applies: pd.Series) -> pd.Series:
    return pd.Series(text, applies.index, dtype="str")[applies]


def _notes_on_the_match(
    rows: pd.DataFrame, given: pd.DataFrame, deals: pd.DataFrame, market: Market
) -> list[pd.Series]:
    """What each position was taken to mean, where that is not plain."""
    pending = market.deals[(market.deals.status == "pending") & market.deals.same_deal_as.isna()]
    others = deals[deals.deal_id.isin(pending.deal_id) & (deals.deal_id != deals.position.map(rows.deal_id))]
    bids = (others.deal_id + " by " + others.bidder_name.fillna("an unnamed bidder")).groupby(others.position)
    security = _security(given.ticker)
    is_other_security = security.notna() & (security != _security(rows.target_ticker))
    is_unknown_id = given.deal_id.notna() & ~given.deal_id.isin(market.deals.deal_id)
    files = given.file.where(given.shares.notna()).groupby(rows.deal_id).transform("nunique")
    return [
        ("no deal has the id " + given.deal_id)[is_unknown_id],
        ("no company or recent deal has the ticker " + given.ticker)[rows.state == NO_MATCH],
        ("taken as the deal's target, " + rows.target_ticker)[is_other_security],
        "another bid is open: " + bids.agg(", ".join).astype("str"),
        _words("several files hold this deal, and all count", (files > 1) & given.shares.notna()),
    ]


def _notes_on_the_deal(rows: pd.DataFrame, deal: pd.DataFrame, is_on_sheet: pd.Series) -> list[pd.Series]:
    """Why a figure is missing, or what it assumes."""
    is_open = rows.state == OPEN
    ending = deal.ending.fillna(deal.status).replace("unknown", "ended, with no stated outcome")
    day = (" on " + deal.resolved_on.dt.strftime("%Y-%m-%d").astype("str")).fillna("")
    lacks_break_price = rows.price_usd.notna() & rows.break_price_usd.isna()
    is_in_shares = (deal.has_stock == 1) | deal.exchange_ratio.notna()
    return [
        (ending + day)[rows.state == ENDED],
        deal.probably_over,
        _words("only rumoured", deal.status == "rumoured"),
        _words("the deal sheet is out of date: run the study completion", is_open & ~is_on_sheet),
        deal.price_note[is_open],
        _words("no break price below the price", lacks_break_price & ~deal.price_note.str.contains("break price")),
        _words("the deal has no odds", is_open & is_on_sheet & deal.failure_probability.isna()),
        _words("paid in shares, so the gain moves with the bidder's price", is_in_shares & rows.offer_usd.notna()),
        _words("the cost is too high to be one share's", rows.cost > MAX_COST_MULTIPLE * rows.price_usd),
    ]


def book_of(positions: Positions, sheet: pd.DataFrame, market: Market) -> Book:
    """The positions on the deal `sheet`'s prices and odds, the largest loss on a break first."""
    given = positions.rows
    names = names_of(given, market)
    deals = deals_of(names, market)
    companies = companies_of(names, market)
    quotes = sheet.reindex(columns=list(QUOTE_TYPES)).astype(QUOTE_TYPES).set_index("deal_id")
    chosen = _chosen_deals(given, deals, quotes, market)
    deal = chosen.to_frame("deal_id").join(market.deals.set_index("deal_id").join(quotes), on="deal_id")
    company = companies.drop_duplicates("position").set_index("position").reindex(given.index)
    state = _states(deal, company.ticker.notna() | given.index.isin(deals.position))
    rows = given.assign(
        deal_id=chosen.fillna(given.deal_id),
        ticker=given.ticker.fillna(deal.target_ticker),
        name=deal.target_name.fillna(company.name).fillna(given.ticker).fillna(given.deal_id),
        target_ticker=deal.target_ticker,
        bidder_name=deal.bidder_name,
        state=state,
        **deal[["failure_probability", "break_probability"]].where(state == OPEN),
        **_figures(given, deal, state == OPEN),
    )
    notes = [
        *_notes_on_the_deal(rows, deal, chosen.isin(quotes.index)),
        *_notes_on_the_match(rows, given, deals, market),
        "it is the bidder for " + bids_by(names, market) + ", and no hedge is valued",
    ]
    rows["note"] = pd.concat(notes).dropna().groupby(level=0).agg("; ".join).reindex(rows.index).astype("str")
    rows = rows.sort_values("loss_if_broken_usd", key=abs, ascending=False, kind="stable")
    rows = rows.sort_values("shares", key=pd.Series.isna, kind="stable").drop(columns="target_ticker")
    return Book(rows, names, sorted({*deals.deal_id, *companies.ticker.dropna()}), positions.notes)


def held(rows: pd.DataFrame) -> pd.DataFrame:
    """The book's positions, without the names that are only watched."""
    return rows[rows.shares.notna()]


def totals(rows: pd.DataFrame) -> pd.DataFrame:
    """For each of the `FIGURES`: its `total`, missing if no position has it, and the positions `counted`."""
    figures = held(rows)[FIGURES]
    return pd.DataFrame({"total": figures.sum(min_count=1), "counted": figures.count()})


def exposures(rows: pd.DataFrame) -> pd.DataFrame:
    """One row a deal, with its lots netted. `worst_usd` is its loss in the worse of the two endings, largest first."""
    by_deal = held(rows).groupby("deal_id")
    net = by_deal[["shares", *FIGURES]].sum(min_count=1).join(by_deal[["name", "ticker", "break_probability"]].first())
    worst = net.loss_if_broken_usd.where(net.shares > 0, -net.gain_if_completed_usd)
    return net.assign(worst_usd=worst)[worst > 0].sort_values("worst_usd", ascending=False).reset_index()
