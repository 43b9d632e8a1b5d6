"""What the front page and a run's summary say of tables that have fallen behind."""

from datetime import date

from deal_pipeline.ingest.tables import ValidTable

EFFECTS = {
    "deals": "Deals shown as pending may have ended, and later bids are not known",
    "companies": "The lists of companies rest on that snapshot",
    "campaigns": "Later campaigns are not known",
    "sentiment": "Later deals have no sentiment",
    "prices": "Later deals have no spread",
    "news": "Later deals have no headlines",
    "events": "Later filings and events are not known",
}


def warnings_of(name: str, table: ValidTable, as_of: date) -> list[str]:
    """A table's warnings. They give no age, so they stay true on later days."""
    warnings = []
    if table.coverage and table.is_stale(as_of):
        effect = EFFECTS.get(name, "Later rows are not known")
        warnings.append(
            f"The {name} table is stale: it ends on {table.coverage[1]}. {effect}. Add a newer export to raw/{name}/"
        )
    if table.lost_columns:
        warnings.append(
            f"The newest snapshot, of {table.years[-1]}, has lost columns that the one before had: "
            f"{', '.join(table.lost_columns)}. Its forecasts are made without them. Check that export's headers"
        )
    return warnings
