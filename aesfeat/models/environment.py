"""What moves scores from outside aesfeat: the encoder's files and arithmetic, and libraries."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from typing import Any

from aesfeat.featurizers.features import Features
from aesfeat.support.messages import notice, option
from aesfeat.support.workspace import ONNX_INT8, native_precisions
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import at_revision, encoder_folder, fingerprint_of, hub_revision
from aesfeat.text.lexicon import WORD_LISTS

LIBRARIES = (
    *("gensim", "libsvm-official", "numpy", "onnxruntime", "scikit-learn", "scipy"),
    *("tokenizers", "torch", "transformers", *WORD_LISTS),
)

_installed = cache(version)


def library_versions(names: Iterable[str]) -> dict[str, str]:
    return {name: _installed(name) for name in sorted(names)}


def libraries_of(features: Features) -> dict[str, str]:
    """Those whose upgrade may change a saved model's scores."""
    is_rounded = features.selection.needs_encoder and features.encoder.arithmetic == ONNX_INT8
    return library_versions([*WORD_LISTS, *["onnxruntime"] * is_rounded])


def notice_other_libraries(recorded: Mapping[str, str], owner: str) -> None:
    here = library_versions(recorded.keys() & set(LIBRARIES))
    if other := [f"{n} {recorded[n]} (here {here[n]})" for n in here if here[n] != recorded[n]]:
        notice(
            f"{owner} was made with {', '.join(other)}, so scores may differ slightly. "
            "Install those versions to get them exactly."
        )


def encoder_record(features: Features) -> dict[str, Any] | None:
    if not features.selection.needs_encoder:
        return None
    encoder = features.encoder
    return {
        "fingerprint": encoder.fingerprint,
        "weights": fingerprint_of(encoder_folder(encoder.name), with_config=False),
        "revision": hub_revision(encoder.name),
        "device": encoder.device,
        "precision": encoder.arithmetic,
    }


def as_recorded(
    encoder: Encoder, recorded: Mapping[str, Any], owner: str, *, moved: bool
) -> Encoder:
    """The encoder at its recorded revision, unless the user `moved` it, and precision."""
    if not moved:
        name = at_revision(encoder.name, recorded.get("revision"), recorded["fingerprint"])
        encoder = replace(encoder, name=name)
    precision = recorded.get("precision")
    # None is forced on hardware that would emulate it, many times slower.
    if encoder.requested_precision == "auto" and precision in native_precisions(encoder.device):
        encoder = replace(encoder, requested_precision=precision)
    elif precision not in (ONNX_INT8, "bfloat16"):  # PyTorch's int8 is further from these.
        encoder = encoder.in_pytorch()
    if precision not in (None, encoder.arithmetic):
        notice(
            f"{owner} was made with the encoder in {precision}, and here it runs in "
            f"{encoder.arithmetic}, so raw scores may differ slightly.",
            _way_to(str(precision), encoder.device),
        )
    return encoder


def _way_to(precision: str, device: str) -> str:
    """Only options that this machine accepts."""
    options = option("precision", precision)
    if precision.startswith("int8"):
        from aesfeat.text.encoder.cpu_kernels import has_eight_bit

        if precision != ONNX_INT8 and not has_eight_bit():
            return "This machine's PyTorch cannot work in int8."
        if device != "cpu":
            options = f"{option('device', 'cpu')} {options}"
    return f"Use {options} to avoid that."


def has_recorded_weights(encoder: Encoder, recorded: Mapping[str, Any], owner: str) -> bool:
    """Saving an encoder again rewrites its config.json, so that alone gets only a notice."""
    if encoder.fingerprint == recorded["fingerprint"]:
        return True
    if fingerprint_of(encoder_folder(encoder.name), with_config=False) != recorded.get("weights"):
        return False
    notice(
        f"{owner} was made with the weights of {encoder.name} under another config.json. "
        "Scores hold unless the architecture's settings were edited."
    )
    return True
