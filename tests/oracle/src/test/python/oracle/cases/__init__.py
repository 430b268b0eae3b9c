"""The cases, by family of ops. Each module lists its writers in WRITERS."""
