"""Which companies have left the market since their last snapshot."""

import pandas as pd

from deal_pipeline.features.companies import SNAPSHOT_HOLDS_DAYS, snapshot_links
from deal_pipeline.features.cross_section import CrossSection
from deal_pipeline.features.market import YEAR
from deal_pipeline.features.prices import PRICE_HOLDS_DAYS
from deal_pipeline.features.ratios import public_on
from deal_pipeline.features.repricing import DAY, series_on
from deal_pipeline.ingest.entities import parties
from deal_pipeline.ingest.kinds import offers
from deal_pipeline.schema.news import USER

# Shares that are silent for longer are no longer listed, rather than halted.
SILENT_DAYS = 14
# Prices tell who is listed only if they cover this share of the companies. Others may hold just the days of a deal.
BROAD_COVER = 0.5
# A file's last close may come this long after the day on which the company went.
LAST_CLOSES = PRICE_HOLDS_DAYS * DAY


def _last_close_within(days: int, rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    on = pd.Series(section.priced_on, rows.index, dtype="datetime64[us]")
    series = series_on(rows, section.priced_on, days, section.market).to_numpy()
    return section.market.closes.last_close(series, on, days).traded_on


def _last_close_on(rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    """The day of each company's last close since about its snapshot. NaT for all unless the prices are broad."""
    if section.companies.return_since_pct.notna().mean() < BROAD_COVER:
        return pd.Series(index=rows.index, dtype="datetime64[us]")
    own = _last_close_within(SNAPSHOT_HOLDS_DAYS, rows, section)
    # A price file may spell the name anew, and keep the ticker.
    by_ticker = _last_close_within(SILENT_DAYS, rows.assign(name=None), section)
    return by_ticker.fillna(own.where(own >= public_on(rows) - LAST_CLOSES))


def _bought_on(rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    """When the last offer for each company completed, among those known by the day."""
    deals = offers(section.market.deals)
    deals = deals[(deals.status == "completed") & (deals.outcome_known_on <= section.day)]
    ended_on = deals.resolved_on.fillna(deals.outcome_known_on)
    deals = deals[ended_on > public_on(rows).min()]
    links = snapshot_links(rows, parties(deals, "target", deals.announced_on), section.market)
    return ended_on[links.right].groupby(links.left.to_numpy()).max().reindex(rows.index)


def _deregistered_on(rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    """When each company deregistered within a year of a merger proxy or tender offer. Others are mostly for bonds."""
    sale_kinds = ["definitive-proxy", "tender-offer"]
    last = section.last_events(rows, [*sale_kinds, "deregistration"], public_on(rows).min() - YEAR)
    sale_on = last[sale_kinds].max(axis=1)
    return last.deregistration.where(last.deregistration.between(sale_on, sale_on + YEAR))


def _stated_gone_on(rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    """When each company left, by the user's own events."""
    return section.last_events(rows, ["delisting", "deregistration"], public_on(rows).min(), USER).max(axis=1)


def departures(rows: pd.DataFrame, section: CrossSection) -> pd.Series:
    """For each of some `latest` rows, why its company is gone by the section's day, or NaN.

    Shares that go on trading outweigh a deal or a filing, which may be for a stake, a bond or a change of exchange.
    """
    snapshot_on = public_on(rows)
    last_close_on = _last_close_on(rows, section)
    reasons = pd.Series(index=rows.index, dtype="str")
    reasons[snapshot_on < section.day - SNAPSHOT_HOLDS_DAYS * DAY] = "its last snapshot is too old"
    reasons[last_close_on < section.priced_on - SILENT_DAYS * DAY] = "its shares have stopped trading"
    endings = {
        "it has been delisted": _stated_gone_on(rows, section),
        "it has deregistered after a merger": _deregistered_on(rows, section),
        "it has been bought": _bought_on(rows, section),
    }
    for reason, gone_on in endings.items():
        reasons[(gone_on > snapshot_on) & ~(last_close_on > gone_on + LAST_CLOSES)] = reason
    return reasons
