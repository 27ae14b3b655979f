"""A prompt's components and their keywords: drafting, matching and the editable file."""
