"""The featurizer contract, the cache, and extraction."""
