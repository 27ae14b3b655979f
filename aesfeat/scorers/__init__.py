"""The scorer contract and the built-in scorers, each written as a plugin would be."""
