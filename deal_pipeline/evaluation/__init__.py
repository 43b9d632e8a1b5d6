"""How good the forecasts are, and how to read them: metrics, drift, reasons and screens."""
