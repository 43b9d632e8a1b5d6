"""The deal sheet's page and the backtest's."""

from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from deal_pipeline.evaluation.screens import endings
from deal_pipeline.reports import listings, plots
from deal_pipeline.reports.pages import detail_links, render
from deal_pipeline.reports.tables import Listing, Shown
from deal_pipeline.trading.backtest import Backtest

CHECK = [
    *(Shown("day", "Days open", "count"), Shown("deals", "Deals", "count"), Shown("realised_rate", "Failed", "share")),
    Shown("mean_forecast", "Mean forecast", "share"),
    *(Shown("roc_auc", "ROC AUC", "metric"), Shown("day_0_roc_auc", "ROC AUC, first forecast", "metric")),
    *(Shown("brier", "Brier", "metric"), Shown("day_0_brier", "Brier, first forecast", "metric")),
    Shown("close_error_days", "Close date off by, days", "count"),
    Shown("usual_given_day_error_days", "Median of as-old deals off by", "count", "That median has hindsight"),
    Shown("in_range", "Closed in range", "share", "The range is meant to hold 80%"),
]
PROBABLY_OVER = [
    Shown("name", "Target", "words"),
    Shown("target_ticker", "Ticker", "ticker"),
    Shown("bidder_name", "Bidder", "words"),
    Shown("days_pending", "Days open", "count"),
    Shown("probably_over", "Evidence", "words"),
    Shown("deal_id", "Deal"),
]
STRATEGIES = [
    *(
        Shown("strategy", "Strategy"),
        Shown("deals", "Deals", "count"),
        Shown("annual_return_pct", "Return a year", "pct"),
    ),
    *(Shown("max_drawdown_pct", "Deepest drawdown", "pct"), Shown("sharpe", "Sharpe ratio", "number")),
    Shown("annual_return_without_splits_pct", "Return a year, without possible splits", "pct"),
]
MARKET = [
    *(Shown("forecast", "Forecast"), Shown("roc_auc", "ROC AUC", "metric"), Shown("brier", "Brier", "metric")),
    *(Shown("deals", "Deals", "count"), Shown("failed", "Failed", "count")),
]
TRADES = [
    Shown("name", "Target", "words"),
    Shown("target_ticker", "Ticker", "ticker"),
    Shown("bought_on", "Bought", "date"),
    Shown("sold_on", "Sold", "date"),
    Shown("ending", "Ending"),
    Shown("completion_probability", "Our completion", "share", "By the first forecast"),
    Shown("implied_completion", "Market-implied completion", "share", "On the day of purchase"),
    Shown("expected_return_pct", "Expected return", "pct"),
    Shown("return_pct", "Return before costs", "pct"),
    Shown("hedged_return_pct", "Hedged", "pct", "With the bidder's shares sold short, at the first exchange ratio"),
    Shown("note", "Note", "words"),
]


def deal_sheet_page(sheet: pd.DataFrame, check: pd.DataFrame, data_end: date, today: date, is_simulated: bool) -> bytes:
    is_over = sheet.probably_over.notna()
    live = sheet[~is_over]
    counts = {"pending": len(sheet), "priced": int(live.expected_return_pct.count()), "over": int(is_over.sum())}
    return render(
        "deal_sheet",
        "deal_sheet",
        is_simulated,
        data_end=data_end,
        today=today,
        sheet=listings.deal_sheet(live),
        probably_over=replace(listings.deal_sheet(sheet[is_over]), columns=PROBABLY_OVER),
        check=Listing(check, CHECK, empty="The files lack the end dates to check it."),
        **counts,
    )


def backtest_page(backtest: Backtest, cost_bps: float, is_simulated: bool) -> bytes:
    summary = backtest.rows
    trades = backtest.trades
    equity = backtest.curves.set_index("day")
    values: dict[str, Any] = {
        "summary": Listing(summary, STRATEGIES),
        "market": Listing(backtest.against_market, MARKET, empty="Too few deals have both forecasts."),
        "on_final_terms": backtest.against_market.final_terms.sum() > 0,
        "trades": Listing(
            trades.assign(
                name=trades.target_name, ending=endings(trades), completion_probability=1 - trades.probability
            ),
            TRADES,
            detail_links("completion", trades.year, trades.deal_id),
            12,
        ),
        "equity": plots.lines(equity - 1, "", "Return since the start"),
        "drawdown": plots.lines(equity / equity.cummax().clip(lower=1) - 1, "", "Fall from the peak"),
        "period": pd.Series(equity.index[[0, -1]]).tolist(),
    }
    return render("backtest", "backtest", is_simulated, counts=summary.iloc[0], cost_bps=cost_bps, **values)
