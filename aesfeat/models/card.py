"""The card that tells a person what a saved model is."""

from collections.abc import Mapping
from typing import Any

from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.trained import Trained
from aesfeat.support import VERSION
from aesfeat.support.errors import first_few, harmless


def model_card(model: Trained) -> str:
    plan = model.plan
    essays = sum(len(regressor.trained_on) for regressor in model.regressors.values())
    prompts = [f"{_as_text(p.id)} (scale {_as_text(p.scale)})" for p in model.prompts.values()]
    reach = "any prompt, given its scale" if plan.protocol == CROSS_PROMPT else "these prompts only"
    unmeasured = f"not measured. `aesfeat score CORPUS --model {plan.scorer.name}` measures it"
    return f"""# An aesfeat {plan.scorer.name} model

- Predicts: {_as_text(model.target)}
- Trained on: {essays:,} rated essays, by aesfeat {VERSION} with seed {plan.seed}
- Prompts: {first_few(prompts, 30)}
- Scores essays on: {reach}
- Features: {", ".join(map(_as_text, plan.selection.names))}
- Encoder: {_as_text(plan.encoder) if plan.selection.needs_encoder else "none"}
- Agreement with the ratings: {_agreement(model.agreement) if model.agreement else unmeasured}.

Use it with `aesfeat score CORPUS --model THIS_FOLDER --out DIR`.

The folder holds the prompts, and words and short phrases from the training essays, but no whole
essay.
"""


def _agreement(measured: Mapping[str, Any]) -> str:
    qwk = "undefined" if measured["qwk"] is None else f"{measured['qwk']:.3f}"
    if ends := measured["interval"]:
        qwk += f" (95% interval {ends[0]:.3f} to {ends[1]:.3f})"
    return (
        f"QWK {qwk} on {measured['n']:,} essays, each scored by a model that had not seen its "
        f"rating ({measured['protocol']}, adapt {measured['adapt']}; the mean over prompts)"
    )


def _as_text(name: object) -> str:
    """Names come from users' files, and are neither Markdown nor a terminal's commands."""
    return f"`{' '.join(harmless(name).replace('`', ' ').split())}`"
