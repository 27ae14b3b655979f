"""A teacher's rubric."""
