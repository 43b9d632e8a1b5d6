"""The torch code. It runs only in torch workers, and takes and returns NumPy arrays."""
