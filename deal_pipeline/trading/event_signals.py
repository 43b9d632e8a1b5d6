import pandas as pd

EVENT_SIGNALS = []


def event_signals(deals, asked, market):
    return pd.DataFrame(index=asked.index)
