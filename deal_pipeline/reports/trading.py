"""The deal sheet's page and the backtest's."""

from dataclasses import replace
from datetime import date
from typing import Any

import pandas as pd

from deal_pipeline.evaluation.screens import endings
from deal_pipeline.reports import listings, plots
from deal_pipeline.reports.pages import detail_links, render
from deal_pipeline.reports.tables import DisplayColumn, Listing
from deal_pipeline.trading.backtest import Backtest

CHECK = [
    DisplayColumn("day", "Days open", "count"),
    DisplayColumn("deals", "Deals", "count"),
    DisplayColumn("realised_rate", "Failed", "share"),
    DisplayColumn("mean_forecast", "Mean forecast", "share"),
    DisplayColumn("roc_auc", "ROC AUC", "metric"),
    DisplayColumn("day_0_roc_auc", "ROC AUC, first forecast", "metric"),
    DisplayColumn("brier", "Brier", "metric"),
    DisplayColumn("day_0_brier", "Brier, first forecast", "metric"),
    DisplayColumn("close_error_days", "Close date off by, days", "count"),
    DisplayColumn("usual_given_day_error_days", "Median of as-old deals off by", "count", "That median has hindsight"),
    DisplayColumn("in_range", "Closed in range", "share", "The range is meant to hold 80%"),
]
PROBABLY_OVER = [
    DisplayColumn("name", "Target", "words"),
    DisplayColumn("target_ticker", "Ticker", "ticker"),
    DisplayColumn("bidder_name", "Bidder", "words"),
    DisplayColumn("days_pending", "Days open", "count"),
    DisplayColumn("probably_over", "Evidence", "words"),
    DisplayColumn("deal_id", "Deal"),
]
STRATEGIES = [
    DisplayColumn("strategy", "Strategy"),
    DisplayColumn("deals", "Deals", "count"),
    DisplayColumn("annual_return_pct", "Return a year", "pct"),
    DisplayColumn("max_drawdown_pct", "Deepest drawdown", "pct"),
    DisplayColumn("sharpe", "Sharpe ratio", "number"),
    DisplayColumn("annual_return_without_splits_pct", "Return a year, without possible splits", "pct"),
]
MARKET = [
    DisplayColumn("forecast", "Forecast"),
    DisplayColumn("roc_auc", "ROC AUC", "metric"),
    DisplayColumn("brier", "Brier", "metric"),
    DisplayColumn("deals", "Deals", "count"),
    DisplayColumn("failed", "Failed", "count"),
]
TRADES = [
    DisplayColumn("name", "Target", "words"),
    DisplayColumn("target_ticker", "Ticker", "ticker"),
    DisplayColumn("bought_on", "Bought", "date"),
    DisplayColumn("sold_on", "Sold", "date"),
    DisplayColumn("ending", "Ending"),
    DisplayColumn("completion_probability", "Our completion", "share", "By the first forecast"),
    DisplayColumn("implied_completion", "Market-implied completion", "share", "On the day of purchase"),
    DisplayColumn("expected_return_pct", "Expected return", "pct"),
    DisplayColumn("return_pct", "Return before costs", "pct"),
    DisplayColumn(
        "hedged_return_pct", "Hedged", "pct", "With the bidder's shares sold short, at the first exchange ratio"
    ),
    DisplayColumn("note", "Note", "words"),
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
