"""The featurizer contract, its cache, and one module for each featurizer."""
