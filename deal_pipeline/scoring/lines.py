"""Scored rows as the command prints them."""

import pandas as pd

from deal_pipeline.studies import STUDIES


def in_lines(scored: pd.DataFrame) -> list[str]:
    """A line for each row, then its reasons, and the warnings last."""
    lines = []
    for row in scored.astype(object).fillna("").itertuples():
        who = f"{row.name} ({row.id})" if row.id else "Not read"
        if row.note:
            lines.append(f"{who}: no {row.study} forecast: {row.note}".replace("  ", " "))
            continue
        chance = f"{row.probability:.1%} chance of {STUDIES[row.study].event}, in the {row.band} band"
        lines.append(f"{who}: {chance}{' (simulated)' * row.is_simulated}; {row.missing_pct:.0f}% of inputs missing")
        lines += [f"  {reason}" for reason in row.reasons.split("; ")]
    return lines + [f"Warning: {warning}" for warning in scored.warning.dropna().unique()]
