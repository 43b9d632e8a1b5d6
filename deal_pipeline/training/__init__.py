"""From examples to forecasts: folds, the leak audit, recipes and the blend."""
