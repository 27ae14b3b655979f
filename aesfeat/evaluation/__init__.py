"""Protocols, metrics, ablation and comparison: numbers only."""
