"""Files as users save them, read into the declared tables."""
