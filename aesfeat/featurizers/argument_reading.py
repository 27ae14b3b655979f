"""The argument reader as a cached step, which featurizers, scorers and feedback share."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy import sparse

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Batch, Featurizer, Matrix
from aesfeat.featurizers.cache import as_stored
from aesfeat.featurizers.features import Features, measure_ahead
from aesfeat.featurizers.selection import Selection
from aesfeat.support.context import in_context
from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.settings import Settings as BaseSettings
from aesfeat.support.state import State
from aesfeat.support.workspace import Workspace
from aesfeat.text.argument.elements import LEVELS, TYPES, Reading
from aesfeat.text.argument.genre import as_a_class
from aesfeat.text.argument.phrases import MOST_PHRASES, phrases_of
from aesfeat.text.argument.reader import SHIPPED, Reader, chosen_reader, stored_reader
from aesfeat.text.encoder import Encoder

PARTS = (2, 1, len(TYPES) + 1, 1, len(LEVELS))
"""The numbers that a row keeps for each phrase: the arrays of a `Reading`, side by side."""
NEURONS_START = 1 + MOST_PHRASES * sum(PARTS)


class ArgumentReading(Featurizer):
    """One pass of the encoder. A row holds `argues`, then each phrase, then the pooled neurons."""

    name = "argument-reading"
    # It learns nothing. Its state is the reader, so that a saved model keeps the one that it had.
    learns_from = "text"
    reads_prompt = False
    needs_encoder = True

    class Settings(BaseSettings):
        reader: Path | None = None

    def fit(self, batch: Batch) -> State:
        return stored_reader(self.settings.reader or SHIPPED)

    def columns(self, batch: Batch, state: State) -> Sequence[str]:
        return _numbered(NEURONS_START + 2 * state["neurons"])

    def measure(self, batch: Batch, state: State) -> Matrix:
        reader = batch.fitted[self.name].derive(Reader)
        encoder, rows = reader.encoder(batch.encoder), []
        for text in batch.texts:
            found = reader.read(phrases := phrases_of(text, encoder))
            table = np.c_[found.spans, found.words, found.types, found.opens, found.levels]
            padded = np.pad(table, ((0, MOST_PHRASES - len(table)), (0, 0)))
            row = np.r_[found.argues, padded.ravel(), phrases.neurons.ravel()]
            rows.append(sparse.csr_matrix(row, dtype=np.float32))
        return sparse.vstack(rows, "csr")

    def cache_tag(self, encoder: Encoder) -> str:
        shipped = input_hash(SHIPPED) if SHIPPED.exists() else ""
        return f"{encoder.device.partition(':')[0]} {encoder.arithmetic} {shipped}"


@cache
def _numbered(count: int) -> list[str]:
    return list(map(str, range(count)))


def readings_in(rows: Matrix) -> list[Reading]:
    """From the block of `ArgumentReading`."""
    found = []
    for row in rows:
        numbers = row.toarray()[0, :NEURONS_START]
        table = numbers[1:].reshape(MOST_PHRASES, -1)
        parts = np.hsplit(table[table[:, 1] > 0], np.cumsum(PARTS)[:-1])
        spans, words, types, opens, levels = parts
        places = spans.astype(int), words[:, 0].astype(int)
        found.append(Reading(*places, types, opens[:, 0], levels, float(numbers[0])))
    return found


def neurons_in(rows: Matrix) -> np.ndarray:
    """As the featurizer `neurons` gives them, but of the text without its line breaks."""
    return rows[:, NEURONS_START:].toarray()


@in_context()
def read_arguments(
    corpus: Corpus, workspace: Workspace | None = None, encoder: Encoder | None = None
) -> dict[str, Reading]:
    """By ID, for each essay that is not empty. Nothing where the reader is off or has no encoder.

    A model's `encoder` is used if it is the reader's own, and otherwise only for its device.
    """
    if not (path := chosen_reader()) or not (written := corpus.written()):
        return {}
    workspace, step, fitted = (
        workspace or Workspace(),
        ArgumentReading(),
        as_stored(stored_reader(path)),
    )
    offered = encoder or Encoder(fitted.state["encoder"], workspace.device, workspace.precision)
    try:
        encoder = fitted.derive(Reader).encoder(offered)
    except AesfeatError as error:
        notice(f"The essays' arguments are not read. {error}")
        return {}
    selection = Selection.of([step.name], lambda _: step)
    features = Features(selection, encoder, workspace, fitted={(step.name, None): fitted})
    measure_ahead(features, written, label="Reading arguments")
    found: dict[str, Reading] = {}
    for part in written.by_prompt().values():
        readings = as_a_class(readings_in(features.block(step.name, part).values))
        found.update(zip(part.ids, readings, strict=True))
    return found
