"""A seeded market of made-up companies and deals, whose true probabilities are known."""
