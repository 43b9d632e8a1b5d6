"""The partial-sigmoid paper's two comparisons, and the control that it lacks."""

from itertools import product
from typing import Any

from deal_pipeline.experiments.experiment import NETWORK_SEEDS, Design, Experiment, Sample
from deal_pipeline.settings.studies import Recipe, recipe

SELECTORS = ("none", "chi-square", "information-gain", "gbdt")
NS = (1, 2, 3, 5, 10)
NEURONS = (3, 5, 10)
# The paper forecasts from the bidder's accounts, and leaves out the deals that lack them.
WITH_ACCOUNTS = Sample("bidder_assets_musd", "whose bidder has accounts in raw/companies/")


def _network(neurons: int, n: int = 1) -> dict[str, Any]:
    return {"name": "network", "layers": [neurons], "output": "partial-sigmoid", "n": n}


def _recipe(model: Any, selector: str = "chi-square", sampler: str = "none") -> Recipe:
    return recipe(features="bidder", imputer="median", selector=selector, sampler=sampler, model=model)


def design(trials: int, has_sentiment: bool) -> Design:
    recipes = {f"selector: {name}": _recipe(_network(5), name, "random-under") for name in SELECTORS}
    recipes["logit"] = _recipe("logit")
    thresholds = {}
    for neurons, n in product(NEURONS, NS):
        recipes[f"{neurons} neurons / n = {n}"] = _recipe(_network(neurons, n))
        if n > 1:
            # The partial sigmoid divides the common class's odds by n, and so does this threshold.
            control = f"{neurons} neurons / plain sigmoid, threshold 1/{n + 1}"
            recipes[control] = _recipe(_network(neurons))
            thresholds[control] = 1 / (n + 1)
    notes = (
        "Selectors are compared on under-sampled rows with 5 neurons, as in the paper; `none` keeps all features.",
        "The other recipes use the chi-square selector. Each control is the n = 1 network with a lower threshold.",
        "As in the paper, the deals are resolved equity deals in which control passes.",
    )
    filters = dict.fromkeys(("control_only", "equity_only", "resolved_only"), True)
    return Design(recipes, filters, thresholds, notes, NETWORK_SEEDS, WITH_ACCOUNTS)


EXPERIMENT = Experiment(
    "partial-sigmoid",
    "Does a partial sigmoid find more failures than a moved threshold?",
    "completion",
    "g_mean",
    design,
)
