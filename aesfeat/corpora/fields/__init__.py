"""A table's columns become IDs, prompts, ratings and scales."""
