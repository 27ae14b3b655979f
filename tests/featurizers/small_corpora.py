"""Corpora of a few sentences, for values that can be worked out by hand."""

from aesfeat import Corpus, Essay, Prompt, featurize

# The words lie at the ends of four axes, so they are of unit length and their mean is zero.
AXES = [("cat", "stone"), ("dog", "sand"), ("fish", "clay"), ("bird", "mud")]


def corpus_of(prompt, *texts, source=""):
    essays = tuple(Essay(str(number), "p", text) for number, text in enumerate(texts))
    return Corpus(essays, {"p": Prompt("p", prompt, source)})


def write_axis_vectors(path):
    lines = [
        " ".join([word, *(str(sign * (cell == axis)) for cell in range(4))])
        for axis, pair in enumerate(AXES)
        for word, sign in zip(pair, (1, -1), strict=True)
    ]
    path.write_text("\n".join(lines) + "\n")
    return path


def block_of(corpus, name, own=None, *, others=None, **options):
    """A featurizer's block for one prompt's essays, with its `own` and `others`' settings."""
    settings = {name: own or {}, **(others or {})}
    (blocks,) = featurize(corpus, [name], settings=settings, **options).values()
    return blocks[name]


def named_rows(corpus, name, own=None, **options):
    block = block_of(corpus, name, own, **options)
    return [dict(zip(block.columns, row, strict=True)) for row in block.dense().tolist()]
