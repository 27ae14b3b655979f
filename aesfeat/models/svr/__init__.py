"""The linear support vector regressor of Persing & Ng (2014)."""
