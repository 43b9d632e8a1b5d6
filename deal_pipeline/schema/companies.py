"""Company snapshots."""

from deal_pipeline.schema.model import CURRENCY, Column, Kind, Known, Table

RETURN_HORIZONS = ("3m", "6m", "1y", "2y", "3y", "4y", "5y")


def _number(name: str, description: str, low: float | None = None, high: float | None = None) -> Column:
    return Column(name, Kind.NUMBER, Known.SNAPSHOT, description, low=low, high=high)


def _governance(name: str, kind: Kind, description: str, known: Known = Known.SNAPSHOT) -> Column:
    """A column that vendors take from the proxy statement of the next spring."""
    return Column(name, kind, known, description, low=0 if kind is Kind.NUMBER else None, has_telling_gaps=True)


COMPANIES = Table(
    "companies",
    "One row per listed security and day of publication",
    ("year", "ticker", "published_on", "period_ended_on"),
    ("year",),
    (
        Column(
            "year",
            Kind.INTEGER,
            Known.SNAPSHOT,
            "Year of publication; a row needs it or a date",
            low=1900,
            high=2200,
        ),
        Column("period_ended_on", Kind.DATE, Known.SNAPSHOT, "Last day of the period that the accounts are for"),
        Column("published_on", Kind.DATE, Known.SNAPSHOT, "When the snapshot became public; empty means 31 December"),
        Column(
            "restated_from",
            Kind.DATE,
            Known.SNAPSHOT,
            "The day of the snapshot that a correction restates",
            is_derived=True,
        ),
        Column("ticker", Kind.TEXT, Known.EXPORT, "Ticker", required=True),
        Column("name", Kind.TEXT, Known.EXPORT, "Company name"),
        Column("company_id", Kind.TEXT, Known.EXPORT, "Identifiers that the other tables share"),
        Column("cik", Kind.TEXT, Known.EXPORT, "The company's number at the SEC"),
        Column("sector", Kind.CATEGORY, Known.SNAPSHOT, "Industry, level 2"),
        Column("industry", Kind.CATEGORY, Known.SNAPSHOT, "Industry, level 3"),
        Column("listed_on", Kind.DATE, Known.SNAPSHOT, "First listing"),
        CURRENCY,
        _number("market_cap_musd", "Market value", 0),
        _number("enterprise_value_musd", "Enterprise value"),
        _governance("has_dual_class", Kind.FLAG, "Dual-class voting"),
        _governance("has_female_ceo", Kind.FLAG, "Female CEO"),
        _governance("has_classified_board", Kind.FLAG, "Classified board"),
        _governance("has_poison_pill", Kind.FLAG, "Poison pill"),
        _governance("ceo_tenure_years", Kind.NUMBER, "CEO's tenure"),
        _governance("board_size", Kind.NUMBER, "Board size"),
        _governance("executive_pay_musd", Kind.NUMBER, "Total pay of executives for the year", Known.NEXT_SPRING),
        _governance("board_pay_musd", Kind.NUMBER, "Total pay of the board for the year", Known.NEXT_SPRING),
        Column("buybacks_musd", Kind.NUMBER, Known.SNAPSHOT, "Shares bought back, 12 months", has_telling_gaps=True),
        _number("dividends_musd", "Dividends to common shareholders, 12 months"),
        _number("payout_ratio_pct", "Dividend payout ratio"),
        _number("free_float_pct", "Free float", 0, 100),
        _number("institutional_pct", "Institutional ownership; lent shares can take it past 100", 0),
        _number("insider_pct", "Insider ownership", 0, 100),
        _number("shares_outstanding", "Shares outstanding", 0),
        _number("volume_30d_shares", "Average daily volume, 30 days", 0),
        *(_number(f"rsi_{days}d", f"Relative strength index, {days} days", 0, 100) for days in (14, 30)),
        *(_number(f"volatility_{days}d_pct", f"Volatility, {days} days", 0) for days in (30, 90, 180)),
        *(_number(f"return_{span}_pct", f"Total return, {span}", -100) for span in RETURN_HORIZONS),
        _number("revenue_musd", "Revenue, 12 months"),
        _number("ebitda_musd", "EBITDA, 12 months"),
        _number("ebit_musd", "EBIT, 12 months"),
        _number("net_income_musd", "Net income, 12 months"),
        _number("free_cash_flow_musd", "Free cash flow, 12 months"),
        _number("capex_musd", "Capital expenditure, 12 months; either sign"),
        _number("interest_expense_musd", "Interest expense, 12 months"),
        _number("net_debt_musd", "Net debt"),
        _number("current_assets_musd", "Current assets", 0),
        _number("current_liabilities_musd", "Current liabilities", 0),
        _number("total_assets_musd", "Total assets; worked out from ratios where absent", 0),
        _number("roe_pct", "Return on equity"),
        _number("roic_pct", "Return on invested capital"),
        _number("assets_to_equity", "Assets to equity"),
        _number("eps", "Earnings per share"),
        _number("price_to_earnings", "Price to earnings"),
        _number("price_to_book", "Price to book"),
        _number("ev_to_sales", "Enterprise value to sales"),
        _number("tobins_q", "Tobin's Q"),
        _number("ebitda_margin_pct", "EBITDA margin"),
        _number("operating_margin_pct", "Operating margin"),
        _number("operating_margin_1y_ago_pct", "Operating margin a year earlier"),
        _number("sales_to_assets", "Sales to assets"),
        _number("sales_growth_pct", "Sales growth"),
        _number("employee_growth_pct", "Employee growth"),
        _number("fcf_yield_pct", "Free cash flow yield"),
        _number("cash_conversion_days", "Cash conversion cycle"),
    ),
)
