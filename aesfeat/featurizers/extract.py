"""Feature matrices for their own sake, outside any protocol."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Block, Featurizer
from aesfeat.featurizers.catalog import AllSettings, Catalog
from aesfeat.featurizers.features import Features
from aesfeat.featurizers.fitting import fit_features, measure_ahead
from aesfeat.featurizers.matrices import FORMATS, MATRICES, write_matrices
from aesfeat.featurizers.selection import check_some_text, select
from aesfeat.support.context import in_context
from aesfeat.support.files import check_writable
from aesfeat.support.messages import unknown
from aesfeat.support.workspace import Workspace
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER


@in_context()
def extract(
    corpus: Corpus,
    folder: str | Path,
    features: Sequence[str | Featurizer] | None = None,
    *,
    format: str = "parquet",
    settings: AllSettings | None = None,
    encoder: str | Path | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
) -> dict[str, Any]:
    """Write the featurizers' matrices (by default, all that can be fed). Gives the manifest."""
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    MATRICES.check(Path(folder), corpus.sources)
    catalog = Catalog((), settings, features=features or ())
    fitted = fitted_features(corpus, features, catalog, encoder, seed, workspace or Workspace())
    with MATRICES.writing(Path(folder), corpus.sources) as staging:
        return write_matrices(fitted, corpus, staging, format)


@in_context()
def fitted_features(
    corpus: Corpus,
    features: Sequence[str | Featurizer] | None,
    catalog: Catalog,
    encoder: str | Path | None,
    seed: int,
    workspace: Workspace,
) -> Features:
    """The featurizers (by default, all that the corpus can feed), fitted on the whole corpus."""
    check_some_text(corpus)
    every = list(catalog.registry.names())
    selection = select(features, every, catalog.featurizer, corpus, across_prompts=False)
    catalog.check_settings(list(selection.featurizers.values()))
    check_writable(workspace.cache)
    reader = Encoder(str(encoder or DEFAULT_ENCODER), workspace.device, workspace.precision)
    if selection.needs_encoder:
        reader.check()
    fitted = fit_features(Features(selection, reader, workspace, seed), corpus, corpus.rated())
    measure_ahead(fitted, corpus)
    return fitted


@in_context()
def featurize(
    corpus: Corpus,
    features: Sequence[str | Featurizer],
    *,
    settings: AllSettings | None = None,
    encoder: str | Path | None = None,
    seed: int = 0,
    workspace: Workspace | None = None,
) -> dict[str, dict[str, Block]]:
    """For each prompt, each featurizer's block: a row for each essay that is not empty, in order.

    Columns chosen with ratings, such as those of `ngrams`, are not safe to cross-validate on.
    """
    catalog = Catalog((), settings, features=features)
    fitted = fitted_features(corpus, features, catalog, encoder, seed, workspace or Workspace())
    parts = corpus.written().by_prompt()
    return {prompt: fitted.blocks(part) for prompt, part in parts.items()}
