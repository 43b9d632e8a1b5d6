"""What a desk trades on: today's odds, spreads, the deal sheet and the backtest."""
