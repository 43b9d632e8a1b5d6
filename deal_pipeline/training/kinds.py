"""How the training of each kind of study is guarded against hindsight in vendors' files."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from typing import TYPE_CHECKING

import pandas as pd

from deal_pipeline.features.market import Market
from deal_pipeline.studies.kinds import OF_COMPANIES, OF_DEALS, WITH_DEAL_SHEET, StudyKind
from deal_pipeline.training.audit import audit
from deal_pipeline.training.gaps import with_gaps_hidden
from deal_pipeline.training.matches import deal_matches, event_matches
from deal_pipeline.training.plan import Plan
from deal_pipeline.training.survivors import price_cover

if TYPE_CHECKING:
    from deal_pipeline.training.examples import Cases

# The fewest rows with a bid that an audit against bids takes.
MIN_BIDS = 10


class Guards(ABC):
    """Each kind reports its match rates. The other guards are off unless the kind has its own."""

    @abstractmethod
    def matches(self, examples: pd.DataFrame, market: Market) -> pd.DataFrame:
        """How often rows find their company in the other tables."""

    def with_cover(self, examples: pd.DataFrame, market: Market) -> pd.DataFrame:
        """The examples, with what the leak audit must know of how other tables cover them."""
        return examples

    def other_leaks(self, plan: Plan, features: pd.DataFrame, labelled: pd.DataFrame) -> dict[str, str]:
        """Each feature that gives away some later event other than the outcome, with the reason."""
        return {}

    def without_telling_gaps(
        self, features: pd.DataFrame, telling: Collection[str], cases: Cases, rows: pd.DataFrame, seed: int
    ) -> pd.DataFrame:
        """The features of some training rows, with no gap in a `telling` column that shows the row's future."""
        return features


class DealGuards(Guards):
    """Files of prices may lack the targets that were bought."""

    def matches(self, examples: pd.DataFrame, market: Market) -> pd.DataFrame:
        return deal_matches(examples, market)

    def with_cover(self, examples: pd.DataFrame, market: Market) -> pd.DataFrame:
        return examples.join(price_cover(examples, market))


class CompanyGuards(Guards):
    """Vendors neglect firms that were bought. A column that shows who was is tainted for any question."""

    def matches(self, examples: pd.DataFrame, market: Market) -> pd.DataFrame:
        return event_matches(market)

    def other_leaks(self, plan: Plan, features: pd.DataFrame, labelled: pd.DataFrame) -> dict[str, str]:
        got_bid = labelled.rival_after_days.notna()
        if got_bid.sum() < MIN_BIDS or (got_bid == labelled.outcome).all():
            return {}
        by_bids = audit(features, got_bid, labelled.year, plan.users_features)
        return {name: f"with a later bid as the event, {why}" for name, why in by_bids.items()}

    def without_telling_gaps(
        self, features: pd.DataFrame, telling: Collection[str], cases: Cases, rows: pd.DataFrame, seed: int
    ) -> pd.DataFrame:
        sizes = cases.features_of(rows, ["market_cap_musd"]).market_cap_musd
        return with_gaps_hidden(features, telling, sizes, seed)


GUARDS: dict[StudyKind, Guards] = {
    OF_COMPANIES: CompanyGuards(),
    OF_DEALS: DealGuards(),
    WITH_DEAL_SHEET: DealGuards(),
}
