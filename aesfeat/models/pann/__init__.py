"""The prompt-aware neural network of Jiang et al. (2023)."""
