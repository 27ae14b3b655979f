"""Agreement, error and fairness statistics on plain arrays."""
