"""The workflows that score nothing: looking at a corpus, its features, and this machine."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from aesfeat.corpora.corpus import Corpus
from aesfeat.featurizers.base import Featurizer
from aesfeat.featurizers.builtin.rated_topics import write_topics
from aesfeat.featurizers.cache import cache_sizes, prune_cache
from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.encoder_vector import STOP_LAYER
from aesfeat.featurizers.extract import MATRICES, fitted_features, write_matrices
from aesfeat.models.recipe import registries
from aesfeat.models.set_aside import describe_parts, found_parts
from aesfeat.outputs.render import render as render
from aesfeat.scorers.base import Scorer
from aesfeat.support.context import in_context
from aesfeat.support.messages import AesfeatError
from aesfeat.support.settings import Component
from aesfeat.text.encoder import DEFAULT_ENCODER, Encoder
from aesfeat.text.encoder.checkup import Checkup, check_up, describe_device
from aesfeat.workflows.config import Config
from aesfeat.workflows.inputs import Inputs


class Extracted(NamedTuple):
    """One featurizer's entries in the manifest, and the work that the cache did not save."""

    files: list[dict[str, Any]]
    new_fits: int
    new_rows: int


@in_context()
def inspect(config: Config) -> Corpus:
    """The corpus, whose `decisions` also say what will be set aside."""
    corpus = Inputs(config).essays()
    set_aside = describe_parts(found_parts(corpus).values())
    return replace(corpus, decisions=(*corpus.decisions, *filter(None, [set_aside])))


def extract(config: Config) -> dict[str, Extracted]:
    """Write feature matrices for the first target, and say what each featurizer gave."""
    with in_context() as context:
        inputs, before = Inputs(config), context.work.copy()
        MATRICES.check(inputs.out, inputs.paths)
        corpus, recipe = replace(inputs.essays(), others={}), inputs.recipe
        features = fitted_features(
            corpus, config.features, inputs.catalog, recipe.encoder, recipe.seed, inputs.workspace
        )
        with MATRICES.writing(inputs.out, inputs.paths) as staging:
            files = write_matrices(features, corpus, staging, config.format)["files"]
    work = context.work - before
    return {
        name: Extracted(
            [file for file in files if file["featurizer"] == name],
            work["fitted", name],
            max((work["measured", step] for step in features.cached_steps([name])), default=0),
        )
        for name in features.selection.names
    }


@in_context()
def topics(config: Config) -> dict[str, list[int]]:
    """Draft ratings of each prompt's topics, to edit."""
    inputs = Inputs(config)
    catalog = inputs.catalog
    return write_topics(
        inputs.essays(),
        inputs.out,
        seed=config.seed or 0,
        workspace=inputs.workspace,
        rated_topics=catalog.featurizer("rated-topics"),
        ri=catalog.featurizer("ri"),
    )


def components(config: Config) -> dict[str, dict[str, list[str]]]:
    """For each kind of component, each one's title and the lines that describe it."""
    found: dict[str, dict[str, list[str]]] = {}
    for registry in registries(Catalog(config.plugin)):
        own = found[registry.kind] = {}
        for name in registry.names():
            try:
                kind = registry[name]
                own[f"{name} (version {kind.version})"] = list(filter(None, _description(kind)))
            except AesfeatError as error:  # One broken plugin must not hide the others.
                own[name] = [str(error)]
    return found


def _description(kind: type[Component]) -> Iterator[str]:
    yield kind.summary()
    if issubclass(kind, Featurizer):
        facts = {
            f"learns from {kind.learns_from}": kind.learns_from != "nothing",
            "fitted for each prompt": kind.per_prompt,
            "crosses prompts": kind.crosses_prompts and not kind.per_prompt,
            "needs prompt text": kind.needs_prompt_text,
            "needs the encoder": kind.needs_encoder,
        }
        yield ", ".join(fact for fact, holds in facts.items() if holds).capitalize()
    elif issubclass(kind, Scorer):
        yield f"By default {kind.default_protocol}, on {','.join(kind.default_features)}"
    for name, field in kind.Settings.model_fields.items():
        default = json.dumps(field.get_default(call_default_factory=True), default=str)
        value = "(required)" if field.is_required() else default
        yield f"{kind.name}.{name} = {value}   {' '.join((field.description or '').split())}"


def cache(
    config: Config, *, unused_days: float | None = None, most_bytes: float | None = None
) -> tuple[int, dict[str, int]]:
    """Drop what is older or larger than these limits. Gives the bytes freed, and those left."""
    folder, is_limited = Inputs(config).workspace.cache, (unused_days, most_bytes) != (None, None)
    freed = prune_cache(folder, unused_days=unused_days, most_bytes=most_bytes) if is_limited else 0
    return freed, cache_sizes(folder)


@in_context()
def doctor(config: Config) -> tuple[Encoder, str, Checkup]:
    """The encoder as a run would use it, its device in words, and its results and speed."""
    workspace = Inputs(config).workspace
    encoder = Encoder(config.encoder or DEFAULT_ENCODER, workspace.device, workspace.precision)
    return encoder, describe_device(encoder.device), check_up(encoder, STOP_LAYER)
