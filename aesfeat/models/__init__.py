"""Scorers, tuning, calibration, flags, and saving and loading."""
