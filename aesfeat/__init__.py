"""Automated essay scoring."""
