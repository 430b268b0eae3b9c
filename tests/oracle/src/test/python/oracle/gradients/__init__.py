"""Cases for the gradient of each op."""
