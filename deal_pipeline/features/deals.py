"""Features of a deal's target, which a rumour has too, and of an announced deal."""

import pandas as pd

from deal_pipeline.features.catalogue import ERA, Catalogue, Feature, themed
from deal_pipeline.features.companies import COMPANY_FEATURES, latest_snapshot
from deal_pipeline.features.earlier_events import EARLIER_EVENTS, earlier_events
from deal_pipeline.features.events import is_covered
from deal_pipeline.features.history import (
    BID_HISTORY,
    BIDDER_RECORD,
    CAMPAIGN_HISTORY,
    LOOK_BACK_YEARS,
    bid_history,
    bidder_record,
    campaign_history,
    largest_completed,
    other_deals,
    rival_bids,
)
from deal_pipeline.features.market import Market
from deal_pipeline.features.prices import OFFER_PRICING, RUN_UP, Closes, listed_targets, offer_pricing
from deal_pipeline.features.ratios import safe_divide
from deal_pipeline.features.sentiment import SENTIMENT, SENTIMENT_HOLDS_DAYS, sentiment_window
from deal_pipeline.features.terms import TERMS, deal_terms, line_of_business, log_value
from deal_pipeline.features.timelines import count_before
from deal_pipeline.ingest.entities import link, name_keys, parties
from deal_pipeline.ingest.kinds import offers
from deal_pipeline.schema.news import HEADLINES

# An industry's failure rate is shrunk as if it had this many more deals at the market's rate.
PRIOR_DEALS = 30
FROM_TARGET_SNAPSHOT = [
    "market_cap_musd_in_year",
    "return_1y_pct_in_year",
    "volatility_180d_pct_in_year",
    "institutional_pct",
    "insider_pct",
    "tobins_q_in_industry",
    "ebitda_margin_pct_in_industry",
    "net_debt_to_ebitda_in_industry",
]
# The partial-sigmoid paper forecasts from the bidder's accounts.
FROM_BIDDER_SNAPSHOT = [
    "market_cap_musd", "assets_musd", "last_year_assets_musd", "capex_musd", "dividends_to_equity",
    "revenue_musd", "roe_pct", "roic_pct", "assets_to_equity", "price_to_book", "price_to_earnings", "tobins_q",
    "current_ratio", "ebitda_margin_pct", "sales_to_assets", "sales_growth_pct", "fcf_yield_pct",
    "net_debt_to_market_cap", "interest_cover", "return_1y_pct", "volatility_180d_pct", "insider_pct",
    "market_cap_musd_in_year", "tobins_q_in_industry",
]  # fmt: skip


def _from_snapshot(role: str, names: list[str]) -> Catalogue:
    owner = role.capitalize()
    return {
        f"{role}_{name}": Feature(f"{owner}: {COMPANY_FEATURES[name].label}", f"{owner}'s accounts") for name in names
    }


TARGET_ACCOUNTS = _from_snapshot("target", FROM_TARGET_SNAPSHOT)
BIDDER_ACCOUNTS = _from_snapshot("bidder", FROM_BIDDER_SNAPSHOT)
TARGET_FEATURES: Catalogue = {
    **themed(
        "Industry",
        industry="Target's line of business",
        target_country="Target's country",
        industry_share_pct="Industry's share of the last year's deals, %",
        industry_failure_rate="Industry's failure rate in 5 years, over the market's",
    ),
    **BID_HISTORY,
    **CAMPAIGN_HISTORY,
    **TARGET_ACCOUNTS,
    **RUN_UP,
    **SENTIMENT,
}
DEAL_FEATURES: Catalogue = {
    **TERMS,
    **TARGET_FEATURES,
    **BIDDER_RECORD,
    **BIDDER_ACCOUNTS,
    **OFFER_PRICING,
    **EARLIER_EVENTS,
    **themed(ERA, deal_year="Year of the deal"),
    **themed(
        "Earlier bids",
        is_repeat_bid="This bidder has bid for this target before",
        rival_bids="Other bidders' bids in the last 120 days",
    ),
    **themed(
        "Bidder",
        bidder_is_activist="Bidder has run activist campaigns",
        log_largest_deal="Bidder's largest earlier deal, log10 of $m",
    ),
    **themed(
        "Terms",
        value_to_bidder="Deal value over the bidder's market value",
        log_value_to_largest="Deal value over the bidder's largest earlier deal, log10",
    ),
}


def _industry_activity(industry: pd.Series, as_of: pd.Series, deals: pd.DataFrame) -> pd.DataFrame:
    lines = line_of_business(deals)
    everyone = pd.Series(0, deals.index)

    def counts(dates: pd.Series, days: int) -> tuple[pd.Series, pd.Series]:
        market = count_before(everyone, dates, pd.Series(0, as_of.index), as_of, days)
        return count_before(lines, dates, industry, as_of, days), market

    failed, all_failed = counts(deals.outcome_known_on.where(deals.status == "failed"), 1826)
    ended, all_ended = counts(deals.outcome_known_on, 1826)
    rate = safe_divide(all_failed, all_ended)
    return pd.DataFrame(
        {
            "industry_share_pct": 100 * safe_divide(*counts(deals.announced_on, 365)),
            "industry_failure_rate": safe_divide((failed + PRIOR_DEALS * rate) / (ended + PRIOR_DEALS), rate),
        }
    )


def _campaign_history(targets: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.DataFrame:
    links = link(targets, parties(market.campaigns, on=market.campaigns.started_on))
    history = campaign_history(links, as_of, market)
    # Gaps before the campaigns begin would stand in for the era, and be shown as a reason about activists.
    filled = history.fillna({"years_since_campaign": LOOK_BACK_YEARS}).fillna(0)
    return filled.mask(market.has_stopped("campaigns", as_of), history, axis=0)


def _sentiment(targets: pd.DataFrame, as_of: pd.Series, lag_days: int, market: Market) -> pd.DataFrame:
    """The sentiment window. Once the sources' last scores have worn off, its mean is missing and not neutral."""
    window = sentiment_window(targets, as_of, lag_days, market.sentiment_scores, market.headline_scores)
    last_heard = as_of - pd.Timedelta(days=SENTIMENT_HOLDS_DAYS)
    has_user_scores = market.is_recorded("sentiment", last_heard)
    has_headlines = is_covered(HEADLINES, last_heard, last_heard, market)
    has_begun = market.has_stopped("sentiment", last_heard) | (last_heard > market.busy_days(HEADLINES).min())
    is_unknown = has_begun & ~has_user_scores & ~has_headlines
    return window.assign(**{name: window[name].mask(is_unknown) for name in SENTIMENT})


def target_features(
    deals: pd.DataFrame, first_news: pd.Series, lag_days: int, closes: Closes, market: Market
) -> pd.DataFrame:
    as_of = first_news + pd.Timedelta(days=lag_days)
    targets = parties(deals, "target", as_of)
    industry = line_of_business(deals)
    parts = [
        pd.DataFrame({"industry": industry, "target_country": deals.target_country}),
        _industry_activity(industry, as_of, market.deals).mask(market.has_stopped("deals", as_of), axis=0),
        bid_history(other_deals(deals, "target", as_of, offers(market.deals)), as_of, market),
        _campaign_history(targets, as_of, market),
        latest_snapshot(deals, "target", first_news, market, FROM_TARGET_SNAPSHOT).add_prefix("target_"),
        closes.run_up_pct(first_news).rename("run_up_pct"),
        _sentiment(targets, as_of, lag_days, market),
    ]
    return pd.concat(parts, axis=1)


def deal_features(deals: pd.DataFrame, lag_days: int, market: Market) -> pd.DataFrame:
    announced = deals.announced_on
    as_of = announced + pd.Timedelta(days=lag_days)
    by_bidder = other_deals(deals, "bidder", as_of, market.deals)
    for_target = other_deals(deals, "target", as_of, market.deals)
    repeats = by_bidder.merge(for_target, on=["left", "right"])
    other_offers = for_target[for_target.right.isin(offers(market.deals).index)]
    accounts = latest_snapshot(deals, "bidder", announced, market, FROM_BIDDER_SNAPSHOT)
    closes = Closes(listed_targets(deals, announced, market), announced, market.closes)
    terms = deal_terms(deals)
    largest = log_value(largest_completed(by_bidder, as_of, market))
    has_stopped = market.has_stopped("deals", as_of)
    is_repeat = pd.Series(deals.index.isin(repeats.left), deals.index, dtype=float)
    extras = {
        "deal_year": announced.dt.year,
        "log_largest_deal": largest.mask(largest.isna() & ~has_stopped, 0),
        "log_value_to_largest": terms.log_value - largest,
        "is_repeat_bid": is_repeat.mask(has_stopped & (is_repeat == 0)),
        "rival_bids": rival_bids(deals, other_offers, as_of, market),
        "bidder_is_activist": _bidder_is_activist(deals, as_of, market),
        "value_to_bidder": safe_divide(deals.value_musd, accounts.market_cap_musd),
    }
    parts = [
        terms,
        target_features(deals, announced, lag_days, closes, market),
        bidder_record(by_bidder, as_of, market),
        accounts.add_prefix("bidder_"),
        pd.DataFrame(extras),
        offer_pricing(deals, lag_days, closes, market),
        earlier_events(parties(deals, "target", as_of), as_of, market),
    ]
    return pd.concat(parts, axis=1)


def _bidder_is_activist(deals: pd.DataFrame, as_of: pd.Series, market: Market) -> pd.Series:
    campaigns = market.campaigns
    activists = name_keys(campaigns.activist)
    first_campaign = campaigns.started_on.groupby(activists).min().reindex(name_keys(deals.bidder_name))
    is_activist = first_campaign.set_axis(deals.index) <= as_of
    return is_activist.astype(float).mask(market.has_stopped("campaigns", as_of) & ~is_activist)
