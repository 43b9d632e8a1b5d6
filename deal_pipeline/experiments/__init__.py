"""The papers' comparisons, as lists of recipes."""

from deal_pipeline.experiments import activist_grid, deal_networks, partial_sigmoid

EXPERIMENTS = {each.EXPERIMENT.name: each.EXPERIMENT for each in (activist_grid, deal_networks, partial_sigmoid)}
