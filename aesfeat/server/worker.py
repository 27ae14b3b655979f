"""What runs in a worker process, which holds every model and answers one request at a time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import aesfeat
from aesfeat import AesfeatError, Corpus, Essay, Model, Prompt
from aesfeat.server.errors import log_failure
from aesfeat.support.context import quietly

Json = dict[str, Any]
Loaders = Mapping[str, Callable[[], Model]]
FIRST_ESSAY = (
    "Many people beleive that a school should teach more than facts. In my opinion they is right, "
    "because pupils who ask questions learn to think for themselves. For example, our class built "
    "a garden last year, and we measured what grew in it.\n\nHowever, some say that this takes "
    "too much time. In conclusion, an hour outside is worth a day of copying from the board."
)
"""Its slips make the checkers load."""

_models: dict[str, Model] = {}


def load(loaders: Loaders) -> tuple[list[Json], list[str]]:
    """Load the models and use each once. Gives what they are, and the notices of loading."""
    belong_to_server()
    with quietly() as context:
        _models.update({name: loader() for name, loader in loaders.items()})
    described = [_described(name, bundle) for name, bundle in _models.items()]
    for model in described:
        essays = [Essay(prompt["id"], prompt["id"], FIRST_ESSAY) for prompt in model["prompts"]]
        _answer("feedback", model["name"], essays, {})
    return described, context.notices


def answer(kind: str, model: str, essays: list[Essay], new: Mapping[str, list[Prompt]]) -> Json:
    """`kind` is `scores` or `feedback`, and `new` has each target's new prompts."""
    try:
        return _answer(kind, model, essays, new)
    except Exception as error:
        if isinstance(error, AesfeatError) and not error.__cause__:
            raise
        log_failure(error.__cause__ or error)  # A plugin's crash is not the client's to see.
        raise ChildProcessError from None


def _answer(kind: str, model: str, essays: list[Essay], new: Mapping[str, list[Prompt]]) -> Json:
    from aesfeat.corpora.formats.cleaning import clean_essay
    from aesfeat.outputs.concerns import concerns
    from aesfeat.outputs.run_files import score_table

    bundle, cleaned = _models[model], [replace(e, text=clean_essay(e.text)) for e in essays]
    traits = {}
    for target, known in bundle.prompts_by_target.items():
        prompts = {essay.prompt: Prompt(essay.prompt) for essay in essays} | known
        prompts |= {prompt.id: prompt for prompt in new.get(target, ())}
        traits[target] = Corpus((), prompts, target).with_essays(cleaned)
    with quietly() as context:
        results = aesfeat.score(Corpus.of(traits), bundle)
        if kind == "feedback":
            found = [one.as_dict() for one in aesfeat.feedback(results, bundle)]
        else:
            header, rows = score_table(results)
            found = [dict(zip(header, row, strict=True)) for row in rows]
            urgent = {one.id: {"passages": one.passages} for one in concerns(results)}
            found = [row | urgent.get(row["id"], {}) for row in found]
    return {kind: found, "notices": context.notices}


def _described(name: str, bundle: Model) -> Json:
    prompts: dict[str, Json] = {}
    for target, model in bundle.trained.items():
        for prompt in model.prompts.values():
            blank = {"id": prompt.id, "text": prompt.text, "scales": {}}
            prompts.setdefault(prompt.id, blank)["scales"][target] = str(prompt.scale)
    kind = {"scorer": model.plan.scorer.name, "protocol": model.plan.protocol}
    return {
        "name": name,
        **kind,
        "targets": list(bundle.trained),
        "prompts": list(prompts.values()),
    }


def belong_to_server() -> None:
    """End with the server, and leave it the signals that may be sent to all its processes."""

    def end_with_server() -> None:
        if server := multiprocessing.parent_process():
            server.join()
            os._exit(1)

    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)
    threading.Thread(target=end_with_server, daemon=True).start()
