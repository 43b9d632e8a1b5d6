"""Each experiment's answer to its own question, from one year's leaderboard."""

from collections.abc import Callable

import pandas as pd

from deal_pipeline.evaluation.metrics import LABELS
from deal_pipeline.experiments.experiment import Design, Experiment


def _is_surely_above(upper: pd.Series, lower: pd.Series, metric: str) -> bool:
    """Whether two recipes' intervals do not meet: those of their paired gaps to the best, or their own."""
    return any(upper[f"{figure}_low"] > lower[f"{figure}_high"] for figure in ("gap", metric))


def _contest(challengers: pd.DataFrame, holders: pd.DataFrame, metric: str) -> str:
    """Whether the best of some recipes beats the best of others. Both frames are rows of one board, best first."""
    if challengers.empty or holders.empty:
        return "Not tested, as this run lacks the recipes for it."
    challenger = challengers.iloc[0]
    holder = holders.iloc[0]
    if _is_surely_above(challenger, holder, metric):
        verdict = "Yes, beyond noise"
    elif _is_surely_above(holder, challenger, metric):
        verdict = "No, it is worse"
    else:
        verdict = "No clear difference"
    return (
        f"{verdict}. The best of {len(challengers)}, “{challenger.recipe}”, has a {LABELS[metric]} of "
        f"{challenger[metric]:.3f}, against {holder[metric]:.3f} for “{holder.recipe}”, the best of {len(holders)}."
    )


def _best(board: pd.DataFrame, design: Design, metric: str) -> list[str]:
    best = board.iloc[0]
    tied = int(board.within_noise.sum()) - 1
    return [
        f"“{best.recipe}” is best, with a {LABELS[metric]} of {best[metric]:.3f}; "
        f"{tied} of the other {len(board) - 1} are within noise of it."
    ]


def _best_steps(board: pd.DataFrame, design: Design, metric: str) -> list[str]:
    lines = _best(board, design, metric)
    kinds = ("imputer", "sampler", "model")
    steps = pd.DataFrame(
        {kind: [getattr(design.recipes[name], kind)["name"] for name in board.recipe] for kind in kinds}
    )
    # Only some models run with no imputer, so those recipes would tilt the means.
    grid = steps.assign(figure=board[metric].to_numpy())[steps.imputer != "none"]
    for kind in kinds if len(grid) else ():
        means = grid.groupby(kind).figure.mean().sort_values(ascending=False)
        lines.append(f"By {kind}, on average: {', '.join(f'{name} {mean:.3f}' for name, mean in means.items())}.")
    return lines


def _networks(board: pd.DataFrame, design: Design, metric: str) -> list[str]:
    is_network = board.recipe.str.startswith("framework")
    is_plain = board.recipe.str.startswith("framework 1")
    return [
        "Does a network beat a logit? " + _contest(board[is_network], board[~is_network], metric),
        "Does sentiment help a network? " + _contest(board[is_network & ~is_plain], board[is_plain], metric),
    ]


def _partial_sigmoid(board: pd.DataFrame, design: Design, metric: str) -> list[str]:
    is_partial = [design.recipes[name].model.get("n", 1) > 1 for name in board.recipe]
    controls = board[board.recipe.isin(list(design.thresholds))]
    return [_contest(board[is_partial], controls, metric)]


ANSWERS: dict[str, Callable[[pd.DataFrame, Design, str], list[str]]] = {
    "activist-grid": _best_steps,
    "deal-networks": _networks,
    "partial-sigmoid": _partial_sigmoid,
}


def answer(experiment: Experiment, design: Design, board: pd.DataFrame) -> list[str]:
    """The answer's sentences. An experiment with no answer of its own names its best recipe."""
    return ANSWERS.get(experiment.name, _best)(board, design, experiment.ranked_by)
