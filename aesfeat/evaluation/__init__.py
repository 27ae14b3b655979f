"""Protocols, ablation, comparison and what a run writes."""
