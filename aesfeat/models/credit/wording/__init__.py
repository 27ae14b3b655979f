"""Model-written examples of sentences that say nothing, and of ones that say something."""

from importlib.resources import files


def lines(name: str) -> list[str]:
    return (files(__name__) / f"{name}.txt").read_text(encoding="utf-8").splitlines()
