"""Walk-forward forecasts of deal failure, rumours, activism and takeovers."""
