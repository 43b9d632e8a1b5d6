"""A deal's most similar past deals."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from deal_pipeline.features.terms import deal_terms, line_of_business
from deal_pipeline.trading.precedents import ERA, MISMATCHES, PRECEDENTS, precedents
from deal_pipeline_tests.features.markets import deal, market_of
from deal_pipeline_tests.homes import made_up_deals


def test_the_nearest_in_terms_come_first_and_none_that_had_not_ended():
    def past(number, ended="2020-06-01", **terms):
        return deal(number, f"Target {number}", "2020-01-01", "completed", ended, **{"value_musd": 100} | terms)

    rows = [deal(0, "Asked", "2021-01-01", value_musd=100), past(1, is_hostile=1), past(2, value_musd=900), past(3)]
    deals = market_of(deals=[*rows, past(4, ended="2021-01-02")]).deals
    assert precedents(deals, deals.announced_on).query("deal == 0").other.tolist() == [3, 2, 1]


@settings(max_examples=5)
@given(st.integers(0, 99))
def test_each_deal_has_as_many_precedents_as_had_ended_by_its_day(seed):
    deals = market_of(deals=made_up_deals(130, seed=seed)).deals
    pairs = precedents(deals, deals.announced_on)
    assert (deals.ending_known_on[pairs.other].to_numpy() <= deals.announced_on[pairs.deal].to_numpy()).all()
    ended = pd.Series(deals.ending_known_on.sort_values().searchsorted(deals.announced_on, "right"))
    assert (
        pairs.deal.value_counts().reindex(deals.index, fill_value=0).tolist() == ended.clip(upper=PRECEDENTS).tolist()
    )


@settings(max_examples=5)
@given(st.integers(0, 99))
def test_the_precedents_are_those_that_comparing_every_pair_gives(seed):
    random = np.random.default_rng(seed)
    deals = market_of(deals=made_up_deals(40, seed=seed)).deals
    deals = deals.assign(
        value_musd=10 ** random.uniform(1, 4, len(deals)),
        is_tender_offer=random.choice([0.0, 1.0], len(deals)),
        is_hostile=random.choice([0.0, 1.0], len(deals), p=[0.9, 0.1]),
    )
    terms = deal_terms(deals).assign(industry=line_of_business(deals), era=(deals.announced_on - pd.Timestamp(0)) / ERA)
    found = precedents(deals, deals.announced_on).groupby("deal").other.agg(list)
    for label, own in terms.sample(20, random_state=seed).iterrows():
        ended = terms[deals.ending_known_on <= deals.announced_on[label]].drop(index=label, errors="ignore")
        distance = (ended.log_value - own.log_value) ** 2 + (ended.era - own.era) ** 2
        for name, cost in MISMATCHES.items():
            distance += cost * ((ended[name] != own[name]) & (ended[name].notna() | pd.notna(own[name])))
        assert found.get(label, []) == distance.nsmallest(PRECEDENTS).index.tolist()
