"""What a feature is called in a report."""

from dataclasses import dataclass

from deal_pipeline.schema import Known, Table

# The theme of a feature that is the same for all of a year's rows.
ERA = "Era"


@dataclass(frozen=True)
class Feature:
    label: str
    theme: str
    # For a percentile or rank, the company ratio that it ranks.
    ratio: str | None = None


Catalogue = dict[str, Feature]


def themed(theme: str, **labels: str) -> Catalogue:
    return {name: Feature(label, theme) for name, label in labels.items()}


def users_features(table: Table, known: tuple[Known, ...], lag_days: int = 0) -> Catalogue:
    """The user's own columns that are known by a study's as-of date."""
    return {
        column.name: Feature(column.description, "Your columns")
        for column in table.columns
        if column.is_users and column.known in known and column.known_after_days <= lag_days
    }
