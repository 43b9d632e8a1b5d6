"""Scikit-learn style steps over pandas frames. Nothing here knows of deals."""
