"""Matching the prompts of new essays to what a model knows."""

from dataclasses import replace

from aesfeat.corpora.corpus import LONE_PROMPT, Corpus, Essay, Prompt
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.limits import check_essay_length
from aesfeat.corpora.names import name_key
from aesfeat.corpora.scale import Scale, as_stored
from aesfeat.models.trained import Trained
from aesfeat.scorers.base import CROSS_PROMPT
from aesfeat.support.messages import AesfeatError, first_few, notice


def with_model_prompts(model: Trained, corpus: Corpus) -> Corpus:
    """The corpus with each prompt's text and scale as the model will use them."""
    if list(corpus.prompts) == [LONE_PROMPT] and len(model.prompts) == 1:
        lone = corpus.prompts[LONE_PROMPT]
        if model.plan.protocol != CROSS_PROMPT or not lone.text:
            (name,) = model.prompts
            essays = tuple(replace(essay, prompt=name) for essay in corpus)
            corpus = replace(corpus, essays=essays, prompts={name: replace(lone, id=name)})
    crosses = model.plan.protocol == CROSS_PROMPT
    if not crosses and (new := [name for name in corpus.prompts if name not in model.prompts]):
        asked = "essays that name no prompt" if new == [LONE_PROMPT] else f"prompt {first_few(new)}"
        raise AesfeatError(
            f"This {model.plan.scorer.name} model knows prompt {first_few(model.prompts, 12)}, and "
            f"cannot score {asked}. Check the prompt column (--prompt-col). For prompts that a "
            "model has not seen, train one with --model pann."
        )
    corpus = _on_stored_scales(model, corpus)
    match = _any_prompt if crosses else _trained_prompt
    matched = replace(corpus, prompts={name: match(model, p) for name, p in corpus.prompts.items()})
    for name in model.plan.selection.names:
        if reason := model.plan.selection.unfed(name, matched):
            raise AesfeatError(f"The model uses {name}, and {reason}.")
    return matched


def lone_essay(text: str, prompt: str | Prompt | None) -> Corpus:
    if not isinstance(text, str):
        raise AesfeatError(
            f'An essay must be a str, not {type(text).__name__}. For a missing one, give "".'
        )
    check_essay_length(len(text), "The essay")
    if not isinstance(prompt, Prompt):
        prompt = Prompt(LONE_PROMPT if prompt is None else str(prompt))
    return Corpus((Essay("1", prompt.id, clean_essay(text)),), {prompt.id: prompt})


def _on_stored_scales(model: Trained, corpus: Corpus) -> Corpus:
    """Where the model holds the same levels best first, the ratings take its numbers."""
    prompts, ends = dict(corpus.prompts), {}
    for name, given in corpus.prompts.items():
        known = [p for p in (model.prompts.get(name), *model.prompts.values()) if p]
        if (scale := given.scale) and scale.levels:
            stored = as_stored(scale, list(dict.fromkeys(p.known_scale for p in known)))
            prompts[name] = replace(given, scale=stored)
            if name_key(stored.levels[0]) != name_key(scale.levels[0]):
                ends[name] = scale.minimum + scale.maximum

    def turned(essay: Essay) -> Essay:
        both = ends[essay.prompt]
        human, *raters = (None if x is None else both - x for x in (essay.human, *essay.raters))
        return replace(essay, human=human, raters=tuple(raters))

    essays = tuple(turned(essay) if essay.prompt in ends else essay for essay in corpus)
    return replace(corpus, essays=essays, prompts=prompts)


def _is_stated(scale: Scale | None) -> bool:
    return scale is not None and not scale.inferred


def _trained_prompt(model: Trained, given: Prompt) -> Prompt:
    known = model.prompts[given.id]
    if _is_stated(given.scale) and given.scale != known.scale:
        fix = "Give the same --target and --scale as in training."
        if known.known_scale.inferred:
            fix = "That was inferred from its ratings: train it again with --scale."
        raise AesfeatError(
            f"Prompt {given.id} has the scale {given.scale} here, and the model scores "
            f"{model.target} on {known.scale}. {fix}"
        )
    if known.text and given.text and given.text.split() != known.text.split():
        notice(
            f"Prompt {given.id} is worded differently from the one that the model was trained on. "
            "Its scores hold only if the assignment is the same."
        )
    handout = given.handout or ("" if given.text == known.text else given.text)
    scale = given.scale if _is_stated(given.scale) else known.scale
    return replace(known, scale=scale, rater_factor=given.rater_factor, handout=handout)


def _is_same_assignment(given: Prompt, known: Prompt) -> bool:
    """An ID such as 1 is soon used again, so other wording or another passage decides."""
    other_passage = given.source and known.source and given.source.split() != known.source.split()
    return given.text.split() in ([], known.text.split()) and not other_passage


def _any_prompt(model: Trained, given: Prompt) -> Prompt:
    known = model.prompts.get(given.id)
    if known and _is_same_assignment(given, known):
        scale = given.scale if _is_stated(given.scale) else known.scale
        given = given.filled_from(known)
        return replace(given, text=known.text, source=given.source or known.source, scale=scale)
    scales = {prompt.known_scale for prompt in model.prompts.values()}
    if len(scales) == 1 and not _is_stated(given.scale):
        (shared,) = scales
        seen = given.scale or shared
        if shared.minimum <= seen.minimum and seen.maximum <= shared.maximum:
            notice(f"New prompts with no stated scale take the model's, {shared}. See --scale.")
            return replace(given, scale=shared)
    return replace(given, scale=given.known_scale)
