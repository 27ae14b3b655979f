"""From raw scores to a prompt's scale, with intervals."""
