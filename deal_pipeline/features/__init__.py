"""Point-in-time features: each uses only what was known on its row's as-of date."""
