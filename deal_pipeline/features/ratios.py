"""Company ratios: the activist paper's 46 variables (its Table 1), and a few more."""

import re
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd

from deal_pipeline.features.catalogue import Catalogue, themed
from deal_pipeline.schema import Known
from deal_pipeline.schema.companies import COMPANIES, RETURN_HORIZONS
from deal_pipeline.schema.dating import year_end

# Accounts come out a little earlier or later each year, so last year's may be only this old.
LAST_YEARS_AGE = pd.Timedelta(days=300)

PAPER_VARIABLES: Catalogue = {
    **themed(
        "Governance",
        has_dual_class="Dual-class voting",
        ceo_tenure_years="CEO's tenure, years",
        has_female_ceo="Female CEO",
        board_size="Board size",
        has_classified_board="Classified board",
        has_poison_pill="Poison pill",
        buyback_yield_pct="Buyback yield, %",
        payout_ratio_pct="Dividend payout, %",
        fcf_to_executive_pay="Free cash flow to last year's executive pay",
        fcf_to_board_pay="Free cash flow to last year's board pay",
    ),
    **themed(
        "Ownership",
        free_float_pct="Free float, %",
        institutional_pct="Institutional ownership, %",
        insider_pct="Insider ownership, %",
    ),
    **themed(
        "Technical",
        turnover_pct="Daily share turnover, %",
        **{f"rsi_{days}d": f"{days}-day RSI" for days in (14, 30)},
        **{f"volatility_{days}d_pct": f"{days}-day volatility, %" for days in (30, 90, 180)},
    ),
    **themed(
        "Returns",
        **{
            f"return_{span}_pct": f"{span[0]}-{'month' if 'm' in span else 'year'} return, %"
            for span in RETURN_HORIZONS
        },
    ),
    **themed(
        "Valuation",
        roe_pct="Return on equity, %",
        roic_pct="Return on invested capital, %",
        assets_to_equity="Assets to equity",
        eps="Earnings per share",
        price_to_earnings="Price to earnings",
        ev_to_sales="EV to sales",
        tobins_q="Tobin's Q",
        price_to_book="Price to book",
        ev_to_ebitda="EV to EBITDA",
        ev_to_assets="EV to assets",
    ),
    **themed(
        "Operations",
        fcf_to_capex="Free cash flow to capex",
        current_ratio="Current ratio",
        ebitda_margin_pct="EBITDA margin, %",
        sales_to_assets="Sales to assets",
        employee_growth_pct="Employee growth, %",
        fcf_yield_pct="Free cash flow yield, %",
        sales_growth_pct="Sales growth, %",
        interest_cover="Interest cover",
        cash_conversion_days="Cash conversion cycle, days",
        net_debt_to_ebitda="Net debt to EBITDA",
    ),
}
CHANGES = {
    "institutional_change": "institutional_pct",
    "insider_change": "insider_pct",
    "free_float_change": "free_float_pct",
    "board_size_change": "board_size",
    "turnover_change": "turnover_pct",
}
RATIOS: Catalogue = {
    **PAPER_VARIABLES,
    **themed(
        "Size",
        market_cap_musd="Market value, $m",
        revenue_musd="Revenue, $m",
        assets_musd="Assets, $m",
        last_year_assets_musd="Last year's assets, $m",
        capex_musd="Capital expenditure, $m",
        years_listed="Years listed",
    ),
    **themed(
        "Valuation",
        earnings_yield_pct="Earnings yield, %",
        net_debt_to_market_cap="Net debt to market value",
        sales_to_market_cap="Sales to market value",
    ),
    **themed("Operations", operating_margin_pct="Operating margin, %", capex_to_sales="Capex to sales"),
    **themed(
        "Governance",
        dividend_yield_pct="Dividend yield, %",
        dividends_to_equity="Dividends to equity",
        pay_to_market_cap_pct="Last year's executive pay to market value, %",
    ),
    **themed(
        "Changes",
        margin_change="Change in operating margin, points",
        institutional_change="Change in institutional ownership, points",
        insider_change="Change in insider ownership, points",
        free_float_change="Change in free float, points",
        board_size_change="Change in board size",
        turnover_change="Change in share turnover, points",
    ),
}
CLASS_OR_PUNCTUATION = re.compile(r"[\s,-]+\(?(class|cl) [a-c]\)?$|[\s.,&'()/-]", re.ASCII)
IDENTITY = ["year", "published_on", "ticker", "name", "company_id", "cik", "sector", "industry"]
PUBLISHED_LATE = [column.name for column in COMPANIES.columns if column.known is Known.NEXT_SPRING]
# The ratios that are missing wherever one of the columns with telling gaps is.
WITH_TELLING_GAPS = [
    *(column.name for column in COMPANIES.columns if column.has_telling_gaps and column.name in RATIOS),
    "board_size_change",
    "buyback_yield_pct",
    "fcf_to_executive_pay",
    "fcf_to_board_pay",
    "pay_to_market_cap_pct",
]


def safe_divide(numerator: pd.Series, denominator: pd.Series) -> pd.Series:
    """The ratio, or NaN unless the denominator is positive: over a loss, the most debt would rank as the least."""
    return numerator / denominator.where(denominator > 0)


def public_on(snapshots: pd.DataFrame) -> pd.Series:
    """The day on which each snapshot became public."""
    return snapshots.published_on.fillna(year_end(snapshots.year))


def in_order_of_publication(companies: pd.DataFrame) -> pd.DataFrame:
    """The snapshots, each with its `public_on`. Of two that came out together, the later period's is last."""
    dated = companies.assign(public_on=public_on(companies))
    return dated.sort_values(["public_on", "period_ended_on"], na_position="first")


def last_of_each_year(companies: pd.DataFrame) -> pd.DataFrame:
    """Each ticker's last snapshot of each year."""
    return in_order_of_publication(companies).drop_duplicates(["year", "ticker"], keep="last")


@lru_cache(maxsize=500_000)
def _without_class(name: str) -> str:
    return CLASS_OR_PUNCTUATION.sub("", name.lower())


def share_class_groups(companies: pd.DataFrame) -> pd.Series:
    """Equal for the share classes of one company in one year."""
    name = companies.name.map(_without_class, na_action="ignore").astype("str")
    return companies.year.astype("str") + " " + name.fillna("ticker " + companies.ticker)


def is_described(companies: pd.DataFrame, users_columns: list[str]) -> pd.Series:
    """Whether each row says what its company is. One that does not may be a fund that has taken the ticker."""
    sizes = ["market_cap_musd", "revenue_musd", "total_assets_musd", "net_income_musd"]
    return companies[[*sizes, "sector", "industry", *users_columns]].notna().any(axis=1)


def one_row_a_company(companies: pd.DataFrame, users_columns: list[str]) -> pd.DataFrame:
    """Each company's last snapshot of each year, for its most traded share class."""
    described = is_described(companies, users_columns)
    companies = last_of_each_year(companies[described | ~described.groupby(companies.year).transform("any")])
    ordered = companies.sort_values(["public_on", "volume_30d_shares", "ticker"], ascending=[False, False, True])
    return ordered[~share_class_groups(ordered).duplicated()].sort_values(["year", "ticker"]).reset_index(drop=True)


def _assets(c: pd.DataFrame) -> pd.Series:
    # Negative equity turns the sign of both ratios.
    from_book = safe_divide(c.market_cap_musd, c.price_to_book.abs()) * c.assets_to_equity.abs()
    return c.total_assets_musd.fillna(safe_divide(c.revenue_musd, c.sales_to_assets)).fillna(from_book)


def _turnover(c: pd.DataFrame) -> pd.Series:
    return 100 * safe_divide(c.volume_30d_shares, c.shares_outstanding)


def _year_before(companies: pd.DataFrame, history: pd.DataFrame) -> pd.DataFrame:
    """The figures of each company's snapshot of about a year before, or a row of gaps."""
    asked = companies[["ticker"]].assign(public_on=public_on(companies) - LAST_YEARS_AGE).sort_values("public_on")
    earlier = in_order_of_publication(history[history.ticker.isin(asked.ticker)])
    earlier = earlier.assign(assets_musd=_assets(earlier), turnover_pct=_turnover(earlier))
    found = pd.merge_asof(asked, earlier, on="public_on", by="ticker", tolerance=pd.Timedelta(days=365))
    return found.set_axis(asked.index).reindex(companies.index)


def _meaningful_vendor_ratios(c: pd.DataFrame) -> dict[str, pd.Series]:
    """The ratios that files give ready-made, with NaN where their denominator is negative, as `over` has it."""
    has_negative_equity = (c.assets_to_equity < 0) | (c.price_to_book < 0)
    has_negative_sales = c.revenue_musd < 0
    is_meaningless = {
        "price_to_earnings": c.price_to_earnings <= 0,
        "payout_ratio_pct": c.payout_ratio_pct < 0,
        "price_to_book": c.price_to_book <= 0,
        "assets_to_equity": c.assets_to_equity <= 0,
        "roe_pct": has_negative_equity,
        "ev_to_sales": has_negative_sales,
        "ebitda_margin_pct": has_negative_sales,
        "operating_margin_pct": has_negative_sales,
    }
    return {name: c[name].mask(where) for name, where in is_meaningless.items()}


def company_ratios(companies: pd.DataFrame, history: pd.DataFrame, users_columns: list[str]) -> pd.DataFrame:
    """One row a company and year, from its last snapshot of the year. `history` holds the earlier snapshots."""
    return ratios_of(one_row_a_company(companies, users_columns), history, users_columns)


def ratios_of(c: pd.DataFrame, history: pd.DataFrame, users_columns: list[str]) -> pd.DataFrame:
    """The ratios of each of the snapshots `c`, indexed like them."""
    before = _year_before(c, history)
    assets = _assets(c)
    c = c.assign(**before[PUBLISHED_LATE], **_meaningful_vendor_ratios(c))
    c = c.assign(
        buyback_yield_pct=100 * safe_divide(c.buybacks_musd, c.market_cap_musd),
        fcf_to_executive_pay=safe_divide(c.free_cash_flow_musd, c.executive_pay_musd),
        fcf_to_board_pay=safe_divide(c.free_cash_flow_musd, c.board_pay_musd),
        pay_to_market_cap_pct=100 * safe_divide(c.executive_pay_musd, c.market_cap_musd),
        turnover_pct=_turnover(c),
        ev_to_ebitda=safe_divide(c.enterprise_value_musd, c.ebitda_musd),
        ev_to_assets=safe_divide(c.enterprise_value_musd, assets),
        fcf_to_capex=safe_divide(c.free_cash_flow_musd, c.capex_musd.abs()),
        current_ratio=safe_divide(c.current_assets_musd, c.current_liabilities_musd),
        interest_cover=safe_divide(c.ebit_musd, c.interest_expense_musd),
        net_debt_to_ebitda=safe_divide(c.net_debt_musd, c.ebitda_musd),
        assets_musd=assets,
        capex_musd=c.capex_musd.abs(),
        # A listing date after the snapshot is a later relisting.
        years_listed=(public_on(c).dt.year - c.listed_on.dt.year).astype(float).where(lambda years: years >= 0),
        earnings_yield_pct=100 * safe_divide(c.net_income_musd, c.market_cap_musd),
        net_debt_to_market_cap=safe_divide(c.net_debt_musd, c.market_cap_musd),
        sales_to_market_cap=safe_divide(c.revenue_musd, c.market_cap_musd),
        capex_to_sales=safe_divide(c.capex_musd.abs(), c.revenue_musd),
        dividend_yield_pct=100 * safe_divide(c.dividends_musd, c.market_cap_musd),
        dividends_to_equity=safe_divide(c.dividends_musd, safe_divide(assets, c.assets_to_equity)),
        margin_change=c.operating_margin_pct - c.operating_margin_1y_ago_pct,
        # A young firm repeats its return since listing in each longer horizon.
        **{
            f"return_{longer}_pct": c[f"return_{longer}_pct"].mask(
                c[f"return_{longer}_pct"] == c[f"return_{shorter}_pct"]
            )
            for shorter, longer in pairwise(RETURN_HORIZONS)
        },
    )
    changes = {name: c[source] - before[source] for name, source in CHANGES.items()}
    c = c.assign(last_year_assets_musd=before.assets_musd, **changes)
    ratios = c[list(RATIOS)].replace([np.inf, -np.inf], np.nan)
    return pd.concat([c[[*IDENTITY, *users_columns]], ratios], axis=1)
