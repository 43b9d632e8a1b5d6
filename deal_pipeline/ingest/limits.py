"""The largest input that is read, so that a larger one is refused before it fills the memory."""

from deal_pipeline.errors import PipelineError

MAX_FILE_MB = 1_000
MAX_UNPACKED_WORKBOOK_MB = 500
MAX_ROWS = 30_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 200_000_000
MAX_WORKBOOK_CELLS = 30_000_000


def refuse_past(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise PipelineError(f"it has {size:,} {unit}, and the limit is {limit:,}. Split it into smaller files")


def refuse_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    refuse_past(rows, MAX_ROWS, "rows")
    refuse_past(columns, MAX_COLUMNS, "columns")
    refuse_past(rows * columns, max_cells, "cells")
