"""A small model-written, model-labelled corpus: it shows the workflow, not accuracy."""

from pathlib import Path

ESSAYS = Path(__file__).with_name("essays.csv")
PROMPTS = Path(__file__).with_name("prompts.csv")
