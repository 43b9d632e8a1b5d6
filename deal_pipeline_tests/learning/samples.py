import numpy as np
import pandas as pd
from scipy.special import expit


def sample(rows=400, seed=0, gaps=0.0):
    """Three related numbers, noise, a flag, a category and a sequence. The outcome follows `signal`."""
    random = np.random.default_rng(seed)
    signal = random.normal(size=rows)
    X = pd.DataFrame(
        {
            "signal": signal,
            "echo": signal + random.normal(0, 0.3, rows),
            "scaled": 100 * (signal + random.normal(0, 0.3, rows)),
            "noise": random.normal(size=rows),
            "flag": (random.random(rows) < 0.3).astype(float),
            "kind": pd.Series(random.choice(["a", "b", "c"], rows), dtype="str"),
        }
    )
    days = pd.DataFrame(random.normal(size=(rows, 10)), columns=[f"mood@{day}" for day in range(-10, 0)])
    return X.mask(random.random(X.shape) < gaps).join(days), (random.random(rows) < expit(2 * signal - 2)).astype(int)
