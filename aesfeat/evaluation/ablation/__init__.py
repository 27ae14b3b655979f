"""Ablation studies: what each feature block, or each part of a scorer, is worth."""
