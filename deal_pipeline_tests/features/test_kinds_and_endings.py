"""What kind of deal a row is, whether it repeats another, and how it ended."""

import pandas as pd
import pytest

from deal_pipeline.features.history import bids
from deal_pipeline.ingest.kinds import all_bidders
from deal_pipeline.settings.studies import CompletionSettings
from deal_pipeline.studies import completion
from deal_pipeline_tests.features.markets import deal, market_of


@pytest.mark.parametrize(
    ("target", "terms", "kind"),
    [
        ("Alder Inc", {"form": "merger"}, "takeover"),
        ("Alder Inc", {"stake_before_pct": 30, "stake_sought_pct": 30}, "takeover"),
        ("Alder Inc", {"form": "acquisition", "stake_after_pct": 19.9}, "stake"),
        ("Alder Inc", {"stake_sought_pct": 9.9}, "stake"),
        ("Alder Inc", {"form": "acquisition", "stake_before_pct": 80, "stake_after_pct": 100}, "remaining stake"),
        ("Alder Inc", {"form": "joint venture"}, "joint venture"),
        ("Alder Inc", {"form": "spin-off"}, "spin-off"),
        ("Alder Inc", {"form": "recapitalisation"}, "recapitalisation"),
        ("Alder Inc", {"form": "merger", "bidder_name": "Creditors"}, "recapitalisation"),
        ("Alder Inc", {"form": "other"}, "other"),
        ("Alder Acquisition Corp II", {}, "blank-cheque merger"),
        ("Alder Inc", {"bidder_name": "Birch Acquisition Corp", "has_stock": 1}, "blank-cheque merger"),
        ("Alder Inc", {"bidder_name": "Birch Acquisition Corp", "offer_price_usd": 9}, "takeover"),
        ("Alder Municipal Income Trust", {"target_sic": "6726"}, "fund merger"),
        ("Alder Inc", {"bidder_name": "Alder Holdings Inc"}, "reorganisation"),
        ("Alder Inc", {"bidder_name": "Alder Holdings LLC", "has_cash": 1}, "takeover"),
    ],
)
def test_only_a_takeover_is_a_bid_for_control(target, terms, kind):
    deals = market_of(deals=[deal(1, target, "2020-01-02", **terms)]).deals
    assert (deals.kind[0], len(bids(deals))) == (kind, int(kind == "takeover"))


def test_a_deal_under_a_sponsor_and_its_vehicle_is_one_deal():
    market = market_of(
        deals=[
            deal(1, "Club", "2020-01-02", bidder_name="Alpha Partners", value_musd=900),
            deal(2, "Club", "2020-01-02", bidder_name="Fortress Parent LLC", value_musd=900, offer_price_usd=60),
            deal(3, "Prize", "2020-01-02", bidder_name="X", offer_price_usd=10),
            deal(4, "Prize", "2020-01-02", bidder_name="Y", offer_price_usd=11),
        ]
    )
    assert bids(market.deals).deal_id.tolist() == ["2", "3", "4"]
    assert all_bidders(market.deals)[1] == "Alpha Partners; Fortress Parent LLC"
    asked = completion.candidates(market.deals, market, CompletionSettings(decision_lag_days=30))
    assert asked.reasons.notna().tolist() == [True, False, False, False]
    assert asked.rows.rival_bids.tolist()[1:] == [0, 1, 1]


FIRST = deal(1, "A", "2020-01-01", "failed", "2020-03-01", bidder_name="X", offer_price_usd=10)


def later(announced, status="pending", resolved=None, bidder="Y", offer=12, **terms):
    return deal(2, "A", announced, status, resolved, bidder_name=bidder, offer_price_usd=offer, **terms)


@pytest.mark.parametrize(
    ("other", "ending", "known_on"),
    [
        (later("2020-02-01", "completed", "2020-06-01"), "outbid", "2020-03-01"),
        (later("2020-02-01", "failed", "2020-09-01"), "outbid", "2020-03-01"),
        (later("2020-03-04", bidder="X"), "outbid", "2020-03-04"),
        (later("2020-02-01", "failed", "2020-02-15"), "broke", "2020-03-08"),
        (later("2020-03-01", bidder="X", offer=8), "broke", "2020-03-08"),
        (later("2020-02-01", form="stake"), "broke", "2020-03-08"),
        (later("2021-01-01"), "broke", "2020-03-08"),
    ],
    ids=["rival", "rival that fails later", "raised", "rival gone", "price cut", "a stake", "next year's bid"],
)
def test_a_failed_deal_was_outbid_or_broke(other, ending, known_on):
    first = market_of(deals=[FIRST, other]).deals.iloc[0]
    assert (first.ending, first.ending_known_on) == (ending, pd.Timestamp(known_on))


def test_a_deal_has_not_broken_while_a_rival_may_still_be_announced():
    assert pd.isna(market_of("2020-03-07", deals=[FIRST]).deals.ending[0])
    assert market_of("2020-03-08", deals=[FIRST]).deals.ending[0] == "broke"
