"""Each asset as a plain function. A stage builds what it needs first, and reuses what is up to date."""
