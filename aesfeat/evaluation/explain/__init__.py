"""Why an essay got its score: as data, as text for the terminal, and as a page."""
