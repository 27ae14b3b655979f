"""Protocols, metrics, ablation, comparison and explanation: numbers only."""
