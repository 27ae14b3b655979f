"""Reasons to have a person look at an essay."""
