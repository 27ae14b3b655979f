"""Corpora of a few sentences, for values that can be worked out by hand."""

from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.featurizers.extract import featurize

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


def named_rows(corpus, *featurizers, **options):
    """The first featurizer's rows, each as a dict."""
    block = next(iter(featurize(corpus, featurizers, **options)["p"].values()))
    return [dict(zip(block.columns, row, strict=True)) for row in block.dense().tolist()]
