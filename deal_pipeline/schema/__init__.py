"""The input tables."""

from deal_pipeline.schema.companies import COMPANIES
from deal_pipeline.schema.corrections import CORRECTIONS
from deal_pipeline.schema.deals import DEALS
from deal_pipeline.schema.events import CAMPAIGNS, PRICES, SENTIMENT
from deal_pipeline.schema.model import Column, Kind, Known, Table
from deal_pipeline.schema.news import EVENTS, NEWS
from deal_pipeline.schema.positions import POSITIONS

TABLES = {table.name: table for table in (DEALS, COMPANIES, CAMPAIGNS, SENTIMENT, PRICES, NEWS, EVENTS)}
# The folders under raw/ that are read.
FOLDERS = (*TABLES, CORRECTIONS.name, POSITIONS.name)

__all__ = [
    "CAMPAIGNS",
    "COMPANIES",
    "DEALS",
    "EVENTS",
    "FOLDERS",
    "NEWS",
    "PRICES",
    "SENTIMENT",
    "TABLES",
    "Column",
    "Kind",
    "Known",
    "Table",
]
