import subprocess
import sys

FIRST_PLOT = """
import gc, weakref
import pandas as pd
from deal_pipeline.reports.plots import shap_bar
rows = pd.DataFrame({"size": [0.1, -0.2], "debt": [0.3, 0.0]})
shap_bar(rows, rows, {})
left = weakref.ref(rows)
del rows
gc.collect()
assert left() is None
"""


def test_a_process_does_not_keep_the_rows_of_its_first_shap_plot():
    subprocess.run([sys.executable, "-c", FIRST_PLOT], check=True)
