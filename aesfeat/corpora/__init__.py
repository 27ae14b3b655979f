"""Files become a Corpus: essays, prompts, scales and labels."""
