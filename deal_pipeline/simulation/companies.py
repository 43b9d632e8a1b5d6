"""Listed companies: their hidden traits, what a snapshot shows of them, and who comes for them."""

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from deal_pipeline.schema.companies import RETURN_HORIZONS
from deal_pipeline.simulation.names import Numbers, identities

# How much of each trait carries over to the next year.
PERSISTENCE = {"size": 0.98, "value": 0.8, "quality": 0.8, "returns": 0.5, "insiders": 0.97, "risk": 0.85}
GAP_SHARES = {"ceo_tenure_years": 0.15, "executive_pay_musd": 0.2, "board_pay_musd": 0.25, "price_to_earnings": 0.25}


def new_firms(numbers: Numbers, random: Generator) -> pd.DataFrame:
    traits = {trait: random.normal(size=len(numbers)) for trait in PERSISTENCE}
    return identities(numbers).assign(**traits, last_campaign_year=0, busy_until=pd.Timestamp(1900, 1, 1))


def a_year_older(firms: pd.DataFrame, random: Generator) -> pd.DataFrame:
    return firms.assign(
        **{
            trait: kept * firms[trait] + np.sqrt(1 - kept**2) * random.normal(size=len(firms))
            for trait, kept in PERSISTENCE.items()
        }
    )


def campaign_chance(firms: pd.DataFrame, year: int) -> pd.Series:
    cheap_and_lagging = -0.45 * firms.value - 0.5 * firms.returns + 0.25 * ((firms.value < 0) & (firms.quality < 0))
    known_target = 0.9 * (year - firms.last_campaign_year < 4)
    return expit(-3.65 + cheap_and_lagging - 0.45 * firms.insiders - 0.15 * firms["size"] ** 2 + known_target)


def bid_chance(firms: pd.DataFrame, year: int) -> pd.Series:
    in_play = 0.8 * (year - firms.last_campaign_year < 2)
    return expit(-3.5 - 0.55 * firms["size"] - 0.4 * firms.value - 0.3 * firms.insiders + firms.bid_effect + in_play)


def snapshot(firms: pd.DataFrame, year: int, random: Generator) -> pd.DataFrame:
    def noisy(trait: pd.Series | float, noise: float = 0.4) -> pd.Series:
        return pd.Series(trait + noise * random.normal(size=len(firms)), firms.index)

    cap = np.exp(7.3 + 1.4 * firms["size"])
    sales_multiple = np.exp(0.7 + 0.6 * noisy(firms.value))
    margin = 14 + 9 * noisy(firms.quality)
    revenue = cap / sales_multiple
    assets = cap / np.exp(0.4 + 0.5 * noisy(firms.value))
    profit = revenue * (margin - 6) / 130
    debt = assets * noisy(0.2, 0.15)
    insiders = 60 * expit(-2.3 + 1.1 * noisy(firms.insiders, 0.2))
    market = random.normal(0.05, 0.1)
    figures = {
        "market_cap_musd": cap,
        "enterprise_value_musd": cap + debt,
        "net_debt_musd": debt,
        "revenue_musd": revenue,
        "total_assets_musd": assets,
        "ebitda_musd": revenue * margin / 100,
        "ebit_musd": revenue * (margin - 4) / 100,
        "net_income_musd": profit,
        "free_cash_flow_musd": profit * noisy(1),
        "capex_musd": -revenue * np.exp(noisy(-3)),
        "interest_expense_musd": 0.05 * debt.clip(lower=0),
        "current_assets_musd": assets * np.exp(noisy(-1)),
        "current_liabilities_musd": assets * np.exp(noisy(-1.7)),
        "dividends_musd": (0.3 * profit * noisy(1, 1)).clip(lower=0),
        "buybacks_musd": (0.01 * cap * noisy(0.5, 1)).clip(lower=0),
        "payout_ratio_pct": noisy(25, 20).clip(lower=0),
        "ebitda_margin_pct": margin,
        "operating_margin_pct": margin - 4,
        "operating_margin_1y_ago_pct": noisy(margin - 4, 3),
        "roe_pct": 10 + 10 * noisy(firms.quality),
        "roic_pct": 7 + 6 * noisy(firms.quality),
        "eps": 40 * profit / cap,
        "price_to_earnings": (cap / profit).where(profit > 0),
        "price_to_book": 2 * cap / assets,
        "tobins_q": (cap + debt) / assets,
        "ev_to_sales": (cap + debt) / revenue,
        "assets_to_equity": np.exp(noisy(0.7, 0.2)),
        "sales_to_assets": revenue / assets,
        "sales_growth_pct": 6 + 8 * noisy(0.5 * firms.returns, 0.8),
        "employee_growth_pct": noisy(3, 8),
        "fcf_yield_pct": 100 * profit / cap * noisy(1),
        "cash_conversion_days": noisy(60, 35),
        "insider_pct": insiders,
        "free_float_pct": 100 - insiders * np.exp(noisy(0, 0.1)),
        "institutional_pct": noisy(78 + 6 * firms["size"] - 0.7 * insiders, 8).clip(1, 110),
        "board_size": noisy(9 + firms["size"], 1.2).round().clip(lower=3),
        "ceo_tenure_years": np.exp(noisy(1.6 + 0.3 * firms.insiders, 0.7)),
        "executive_pay_musd": np.exp(noisy(2.5 + 0.6 * firms["size"])),
        "board_pay_musd": np.exp(noisy(0.4 + 0.4 * firms["size"])),
        "has_dual_class": 1.0 * (firms.insiders > 1.3),
        "has_classified_board": 1.0 * (firms.number % 5 < 2),
        "has_female_ceo": 1.0 * (firms.number % 13 == 0),
        "has_poison_pill": 1.0 * (firms.number % 29 == 0),
        "shares_outstanding": cap * 25_000,
        "volume_30d_shares": cap * 200 * np.exp(noisy(0.3 * firms.risk)),
        **{f"rsi_{days}d": 100 * expit(noisy(0.1 * firms.returns)) for days in (14, 30)},
        **{f"volatility_{days}d_pct": 35 * np.exp(0.35 * noisy(firms.risk)) for days in (30, 90, 180)},
        **{
            f"return_{span}_pct": 100 * np.expm1(market + 0.08 * (place + 1) * noisy(firms.returns, 0.7))
            for place, span in enumerate(RETURN_HORIZONS)
        },
    }
    values = pd.DataFrame(figures).round(3)
    # Vendors cover small companies less well.
    shares = np.outer(np.exp(-0.3 * firms["size"]), [GAP_SHARES.get(name, 0.03) for name in values])
    values = values.mask(random.random(values.shape) < shares)
    return pd.concat([firms[["ticker", "name", "sector", "industry"]].assign(year=year), values], axis=1)


def days_in(year: int, count: int, random: Generator) -> pd.Series:
    days = pd.bdate_range(f"{year}-01-02", f"{year}-12-31", unit="us")
    return pd.Series(days[random.integers(len(days), size=count)])


def campaigns(targets: pd.DataFrame, year: int, random: Generator) -> pd.DataFrame:
    count = len(targets)
    started = days_in(year, count, random)
    ended = started + pd.to_timedelta(random.integers(40, 420, count), "D")
    return pd.DataFrame(
        {
            "ticker": targets.ticker.to_numpy(),
            "name": targets.name.to_numpy(),
            "activist": identities(random.integers(2_400_000, 2_400_040, count)).name.str.split().str[0] + " Value",
            "started_on": started,
            "stake_pct": random.uniform(1, 12, count).round(1),
            "ended_on": ended,
            "stake_ended_on": ended + pd.to_timedelta(random.integers(0, 700, count), "D"),
        }
    )
