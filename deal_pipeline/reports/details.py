"""The data behind a detail page: named frames, in a script that the page loads. templates/details.js reads them."""

import json
from dataclasses import dataclass
from typing import Any

import pandas as pd

from deal_pipeline.reports.tables import plain_list
from deal_pipeline.warehouse.files import bytes_digest

Frames = dict[str, pd.DataFrame]


@dataclass(frozen=True)
class Script:
    # Under reports/. It holds the content's hash, so a page that is open during a run never mixes old and new.
    name: str
    content: bytes


def _column(values: pd.Series) -> dict[str, list[Any]]:
    if pd.api.types.is_numeric_dtype(values):
        return {"values": plain_list(values)}
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    return {"codes": codes.tolist(), "levels": plain_list(pd.Series(levels))}


def packed(frames: Frames) -> dict[str, Any]:
    """For JSON: each frame by its columns, with each distinct text or date held once."""
    return {name: {label: _column(values) for label, values in frame.items()} for name, frame in frames.items()}


def script_of(stem: str, frames: Frames) -> Script:
    text = json.dumps(packed(frames), separators=(",", ":"))
    # A browser reads JSON faster than the same data as code.
    content = f"receive(JSON.parse({json.dumps(text)}));".encode()
    return Script(f"details/{stem}-{bytes_digest(content)[:10]}.js", content)
