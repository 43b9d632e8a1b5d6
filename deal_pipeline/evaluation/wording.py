"""An input's label and value, as a reader would put them."""

from typing import Any

from deal_pipeline.features.catalogue import Feature

# The unit that ends a label, and how it is written with a value.
UNITS = {
    "%": "{}%",
    "$m": "${}m",
    "log10 of $m": "${}m",
    "log10 of $": "${}",
    "log10": "{}",
    "years": "{} years",
    "days": "{} days",
    "points": "{} points",
    "percentile in market": "percentile {} in market",
    "percentile in industry": "percentile {} in industry",
}
FLAG_WORDS = {"is", "has", "assumes"}


def _label_and_unit(feature: Feature) -> tuple[str, str]:
    label, _, unit = feature.label.rpartition(", ")
    return (label, unit) if label and unit in UNITS else (feature.label, "")


def plain_label(feature: Feature) -> str:
    """The label without its unit, which goes with the value, or its party, which the theme names."""
    return _label_and_unit(feature)[0].removeprefix("Target: ").removeprefix("Bidder: ")


def is_flag(name: str) -> bool:
    return not FLAG_WORDS.isdisjoint(name.split("_"))


def _number(value: float) -> str:
    """About three significant digits, and never an exponent."""
    decimals = 0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2 if abs(value) >= 0.1 else 4
    text = f"{value:z,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


def plain_value(name: str, feature: Feature, value: Any) -> str | None:
    """A value with its unit: an amount for its logarithm, and a word for a flag. None if it is missing."""
    if value is None or value != value:
        return None
    if isinstance(value, str):
        return value
    if value in (0, 1) and is_flag(name):
        return "yes" if value else "no"
    if name == "log_largest_deal" and value == 0:
        return "none"
    unit = _label_and_unit(feature)[1]
    if unit.startswith("log10"):
        value = 10.0**value
    if "percentile" in feature.label:
        value = round(value)
    number = f"{value:,.2f}" if unit == "log10 of $" and value >= 0.1 else _number(value)
    return UNITS.get(unit, "{}").format(number)


def plain_values(name: str, feature: Feature, values: list[Any]) -> list[str | None]:
    """`plain_value` of each value."""
    words = {value: plain_value(name, feature, value) for value in set(values)}
    return [words[value] for value in values]


def plain_percentiles(percentiles: dict[str, float]) -> str | None:
    """An input's percentiles by their labels, the furthest from the middle first: "3 in market, 12 in industry"."""
    known = [(value, label.split()[-1]) for label, value in percentiles.items() if value == value]
    known.sort(key=lambda each: -abs(each[0] - 50))
    return ", ".join(f"{value:.0f} in {among}" for value, among in known) or None
