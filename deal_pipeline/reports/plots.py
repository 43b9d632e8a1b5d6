"""Plots, as addresses that hold the image."""

import base64
import io
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, wraps
from importlib import import_module
from typing import Any, Concatenate

import numpy as np
import pandas as pd

INK = "#1c2733"
ACCENT = "#1f5fa8"
MUTED = "#9aa5b1"
STYLE: Any = {
    "font.size": 10,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "deal-pipeline",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
SHOWN_FEATURES = 14
# shap draws on pyplot's one current figure.
_drawing = threading.Lock()


def plot[**Arguments](draw: Callable[Concatenate[Any, Arguments], None]) -> Callable[Arguments, str]:
    @wraps(draw)
    def image(*arguments: Arguments.args, **options: Arguments.kwargs) -> str:
        import matplotlib

        matplotlib.use("agg")
        from matplotlib import pyplot

        with _drawing, matplotlib.rc_context(STYLE):
            figure, axes = pyplot.subplots(figsize=(6.2, 4.2), layout="constrained")
            draw(axes, *arguments, **options)
            figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None, "Creator": None})
            pyplot.close(figure)
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()

    return image


def _as_per_cent(*axis: Any) -> None:
    for each in axis:
        each.set_major_formatter(lambda value, _: f"{100 * value:g}%")


@plot
def reliability(axes: Any, rows: pd.DataFrame) -> None:
    tenths = rows.groupby(np.ceil(10 * rows.probability.rank(pct=True)))
    forecast = tenths.probability.mean()
    realised = tenths.outcome.mean()
    axes.axline((0, 0), slope=1, color=MUTED, linestyle="--", label="Perfect")
    error = 1.96 * np.sqrt(realised * (1 - realised) / tenths.size())
    axes.errorbar(forecast, realised, error, fmt="o", color=ACCENT, label="A tenth of forecasts, with its 95% interval")
    axes.set(xlabel="Forecast", ylabel="Realised", xlim=(0, None), ylim=(0, None))
    _as_per_cent(axes.xaxis, axes.yaxis)
    axes.legend()


@plot
def precision_recall(axes: Any, outcome: pd.Series, scores: pd.DataFrame) -> None:
    """The first column is drawn in bold."""
    for place, (name, score) in enumerate(scores.items()):
        ranks = np.flatnonzero(outcome.to_numpy()[np.argsort(-score.to_numpy(), kind="stable")]) + 1
        hits = np.unique(np.linspace(min(5, len(ranks)), len(ranks), 150).astype(int))
        look = {"linewidth": 1} if place else {"linewidth": 2.5, "color": INK, "zorder": 3}
        axes.plot(hits / len(ranks), hits / ranks[hits - 1], label=name, **look)
    axes.axhline(outcome.mean(), color=MUTED, linestyle="--", label="base rate")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, None))
    _as_per_cent(axes.xaxis, axes.yaxis)
    axes.legend(ncols=2)


@cache
def _shap() -> Any:
    """The shap package, imported on a thread of its own.

    shap keeps the errors of its optional imports for good, and their tracebacks would keep all the importer's data.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(import_module, "shap").result()


def _explanation(contributions: pd.DataFrame, features: pd.DataFrame, labels: dict[str, str]) -> Any:
    names = list(contributions.abs().mean().nlargest(SHOWN_FEATURES).index)
    values = features.reindex(columns=names).apply(pd.to_numeric, errors="coerce").to_numpy(float)
    short = [label if len(label := labels.get(name, name)) < 48 else f"{label[:45]}..." for name in names]
    return _shap().Explanation(contributions[names].to_numpy(), data=values, feature_names=short)


def _smaller_text(axes: Any) -> None:
    for each in axes.figure.axes:
        each.tick_params(labelsize=9)
        for text in (*each.texts, each.xaxis.label, each.yaxis.label):
            text.set_fontsize(9)


@plot
def shap_bar(axes: Any, contributions: pd.DataFrame, features: pd.DataFrame, labels: dict[str, str]) -> None:
    shap = _shap()
    shap.plots.bar(_explanation(contributions, features, labels), max_display=SHOWN_FEATURES, ax=axes, show=False)
    axes.set_xlabel("Mean absolute SHAP value, in log-odds")
    _smaller_text(axes)


@plot
def shap_beeswarm(axes: Any, contributions: pd.DataFrame, features: pd.DataFrame, labels: dict[str, str]) -> None:
    shap = _shap()
    # shap jitters its points with NumPy's global generator.
    np.random.seed(0)
    explanation = _explanation(contributions, features, labels)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        # It warns as it finds no colour for a category, and then rightly draws it grey.
        shap.plots.beeswarm(explanation, max_display=SHOWN_FEATURES, ax=axes, show=False, plot_size=None, s=6)
    axes.set_xlabel("SHAP value, in log-odds")
    _smaller_text(axes)


@plot
def lines(axes: Any, curves: pd.DataFrame, x_label: str, y_label: str, as_per_cent: bool = True) -> None:
    for name, curve in curves.items():
        axes.plot(curve.dropna(), label=name, linewidth=1.4)
    axes.set(xlabel=x_label, ylabel=y_label)
    if isinstance(curves.index, pd.DatetimeIndex):
        axes.figure.autofmt_xdate()
    if as_per_cent:
        _as_per_cent(axes.yaxis)
    axes.legend()


@plot
def bars(axes: Any, values: pd.Series, x_label: str) -> None:
    values = values[values.abs().nlargest(SHOWN_FEATURES).index[::-1]]
    axes.barh(values.index, values, color=np.where(values > 0, "#c2412d", ACCENT))
    axes.set_xlabel(x_label)
    _smaller_text(axes)
