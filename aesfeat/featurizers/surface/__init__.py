"""Measures of length, vocabulary, mechanics, grammar, cohesion and readability."""

from aesfeat.featurizers.surface.featurizer import Surface

__all__ = ["Surface"]
