"""What is worked out from forecasts and examples: metrics, audits, reasons, spreads and the backtest."""
