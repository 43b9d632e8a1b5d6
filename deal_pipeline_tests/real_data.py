"""Vendors' exports cannot be passed on, so tests that read them skip where they are absent."""

from pathlib import Path

import pytest

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="the real vendor exports are absent")
