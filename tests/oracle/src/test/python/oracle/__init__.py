"""Writes seeded calls of the Java API, with the answers of NumPy or PyTorch."""
