"""Results for a few model-written essays, as feedback takes them."""

from aesfeat import Corpus, Essay, Prompt, Results, Scale, Score


def results_of(*texts, task="", source="", scale=None, labels=None, **fields):
    prompt = Prompt("p", task, source, scale or Scale(1, 6))
    essays = tuple(Essay(f"e{n}", "p", t, labels=labels or {}) for n, t in enumerate(texts, 1))
    scores = tuple(Score(essay.id, "p", 3.0, 3.2, **fields) for essay in essays)
    return Results(Corpus(essays, {"p": prompt}), scores)
