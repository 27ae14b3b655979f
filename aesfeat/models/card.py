"""The card that tells a person what a saved model is."""

from aesfeat.models.base import CROSS_PROMPT
from aesfeat.models.model import Model
from aesfeat.support.errors import some
from aesfeat.support.version import VERSION


def model_card(model: Model) -> str:
    plan = model.plan
    essays = sum(len(regressor.trained_on) for regressor in model.regressors.values())
    prompts = [f"{prompt.id} (scale {prompt.scale})" for prompt in model.prompts.values()]
    reach = "any prompt, given its scale" if plan.protocol == CROSS_PROMPT else "these prompts only"
    return f"""# An aesfeat {plan.scorer.name} model

- Predicts: {model.target}
- Trained on: {essays:,} rated essays, by aesfeat {VERSION} with seed {plan.seed}
- Prompts: {some(prompts, 30)}
- Scores essays on: {reach}
- Features: {", ".join(plan.selection.names)}
- Encoder: {plan.encoder if plan.selection.needs_encoder else "none"}

Use it with `aesfeat score CORPUS --model THIS_FOLDER --out DIR`.

The folder holds the prompts, and words and short phrases from the training essays, but no whole
essay. It says nothing of accuracy: `aesfeat score CORPUS --model {plan.scorer.name}` measures that.
"""
