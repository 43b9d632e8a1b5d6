"""The five input tables."""

from deal_pipeline.schema.companies import COMPANIES
from deal_pipeline.schema.deals import DEALS
from deal_pipeline.schema.events import CAMPAIGNS, PRICES, SENTIMENT
from deal_pipeline.schema.model import Column, Kind, Known, Table

TABLES = {table.name: table for table in (DEALS, COMPANIES, CAMPAIGNS, SENTIMENT, PRICES)}

__all__ = ["CAMPAIGNS", "COMPANIES", "DEALS", "PRICES", "SENTIMENT", "TABLES", "Column", "Kind", "Known", "Table"]
