"""A non-linear scorer: kernel ridge regression stacked with randomised trees."""
