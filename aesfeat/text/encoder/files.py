"""Finding, checking and fingerprinting an encoder's files."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from functools import cache, reduce
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.state import digest

DEFAULT_ENCODER = "FacebookAI/roberta-base"
TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
DOWNLOADED = ["config.json", "model*.safetensors*", "*token*.json", "merges.txt", *TOKENIZER_FILES]
RENAMED_ON_THE_HUB = {"bert-base-uncased": "google-bert/bert-base-uncased"}
LIKE_BERT = ("bert", "distilbert", "roberta", "xlm-roberta")
"""Architectures whose layers are BERT's own, in which each token sees every other."""
WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
PICKLED_WEIGHTS = "pytorch_model*.bin"
AS_IN_BERT = {
    "LayerNorm.gamma": "LayerNorm.weight",
    "LayerNorm.beta": "LayerNorm.bias",
    "transformer.layer": "encoder.layer",
    "q_lin": "self.query",
    "k_lin": "self.key",
    "v_lin": "self.value",
    "out_lin": "output.dense",
    "sa_layer_norm": "attention.output.LayerNorm",
    "ffn.lin1": "intermediate.dense",
    "ffn.lin2": "output.dense",
    "output_layer_norm": "output.LayerNorm",
}
"""The oldest files and DistilBERT have other names for the same parameters."""


def located(encoder: str | Path) -> str:
    """A folder's whole path, which holds from any working directory; or a Hub name."""
    folder = Path(encoder).expanduser()
    return str(folder.absolute() if folder.is_dir() else encoder)


@cache
def encoder_folder(name: str) -> Path:
    """The folder of a local encoder, or of `NAME[@REVISION]` on the Hub, downloaded once."""
    path = Path(name).expanduser()
    if not path.is_dir():
        if path.is_absolute() or name.startswith(".") or name.count("/") > 1 or path.exists():
            raise AesfeatError(f"The encoder {name} is not a folder. Check the path.")
        path = _from_hub(name)
    missing = _missing(path)
    if missing == WEIGHTS and any(path.glob(PICKLED_WEIGHTS)):
        raise _only_pickled(name, path)
    if missing:
        raise AesfeatError(
            f"The encoder folder {path} has no {missing}. If a copy or download was cut short, "
            "repeat it; or save both the model and its tokenizer there with save_pretrained()."
        )
    if needed := _tokenizer_needs(path):
        raise AesfeatError(f"The encoder {name} has no tokenizer.json. {needed}")
    return path


def _missing(folder: Path) -> str | None:
    for name in ("config.json", *_weight_files(folder)):
        if not (folder / name).is_file():
            return name
    return None if _tokenizer_file(folder) else "tokenizer.json"


def _weight_files(folder: Path) -> list[str]:
    """Those that the model needs, whether or not they have arrived."""
    is_sharded = (folder / SHARD_INDEX).is_file() or any(folder.glob("model-*.safetensors"))
    if (folder / WEIGHTS).is_file() or not is_sharded:
        return [WEIGHTS]
    try:
        return sorted(set(json.loads((folder / SHARD_INDEX).read_bytes())["weight_map"].values()))
    except (OSError, ValueError, KeyError):  # If it is there but damaged, loading will say so.
        return [SHARD_INDEX]


def _only_pickled(name: str, folder: Path) -> AesfeatError:
    return AesfeatError(
        f"The encoder {name} has its weights only in a .bin file, a pickle that aesfeat does not "
        "open.",
        "If you trust it, load the model and its tokenizer with transformers, call "
        f"save_pretrained(DIR) on both, and give {option('encoder', 'DIR')}.",
        _tokenizer_needs(folder),
    )


def _tokenizer_needs(folder: Path) -> str:
    """What to install first, if anything. transformers would ask for tiktoken, which is no help."""
    if (file := _tokenizer_file(folder)) and file.suffix == ".model":
        try:
            import_module("sentencepiece")
            import_module("google.protobuf")
        except ImportError:
            return f"Reading its {file.name} needs `pip install sentencepiece protobuf`."
    return ""


def _tokenizer_file(folder: Path) -> Path | None:
    return next((path for name in TOKENIZER_FILES for path in sorted(folder.glob(name))), None)


def _repository(name: str) -> dict[str, Any]:
    repository, _, revision = name.partition("@")
    return {"repo_id": RENAMED_ON_THE_HUB.get(repository, repository), "revision": revision or None}


def _snapshot(name: str) -> Path | None:
    """The folder of a download, finished or not."""
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(filename="config.json", **_repository(name))
    return Path(config).parent if isinstance(config, str) else None


def _downloaded(name: str) -> Path | None:
    folder = _snapshot(name)
    return folder if folder and not _missing(folder) else None


def _from_hub(name: str) -> Path:
    try:
        if folder := _downloaded(name):
            return folder
        notice(f"Downloading the encoder {name}. This happens once.")
        offered = _download(name)
    except Exception as error:  # The hub's client raises many unrelated types.
        raise _not_downloaded(name, _cause(error)) from error
    folder = _snapshot(name)
    missing = _missing(folder) if folder else "config.json"
    if folder and not missing:
        return folder
    if missing in offered:
        raise _not_downloaded(name, "the connection failed")
    if folder and missing == WEIGHTS and any(Path(file).match(PICKLED_WEIGHTS) for file in offered):
        raise _only_pickled(name, folder)
    raise AesfeatError(
        f"{name} on the Hub has no {missing}.", f"Choose another {option('encoder')}."
    )


def _download(name: str) -> list[str]:
    """Returns all that the repository offers. `snapshot_download` fails on some mirrors."""
    from huggingface_hub import constants, hf_hub_download, model_info

    # The client has timeouts for files, and none for this.
    listing = model_info(timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT, **_repository(name))
    offered = [file.rfilename for file in listing.siblings or []]
    wanted = [file for file in offered if any(fnmatchcase(file, each) for each in DOWNLOADED)]
    # The weights come last, so that a folder which has them is whole.
    with _over_plain_http():
        for file in sorted(wanted, key=lambda file: file.endswith(".safetensors")):
            hf_hub_download(filename=file, **_repository(name))
    return offered


@contextmanager
def _over_plain_http() -> Iterator[None]:
    """The client would hand large files to Xet, a library that its timeouts do not reach."""
    from huggingface_hub import constants

    before = constants.HF_HUB_DISABLE_XET
    constants.HF_HUB_DISABLE_XET = True
    try:
        yield
    finally:
        constants.HF_HUB_DISABLE_XET = before


def _cause(error: Exception) -> str:
    kind = type(error).__name__
    is_silence = "Timeout" in kind or "Timeout" in type(error.__cause__).__name__
    return "the Hub stopped answering" if is_silence else kind


def _not_downloaded(name: str, cause: str) -> AesfeatError:
    with suppress(ValueError, OSError):  # The name or the cache may be what failed.
        if (folder := _snapshot(name)) and (missing := _missing(folder)):
            return AesfeatError(
                f"The download of the encoder {name} is unfinished: {missing} has not arrived "
                f"({cause}). Run again with a network and enough disk space to fetch the rest."
            )
    return AesfeatError(
        f"The encoder {name!r} is not a folder and could not be downloaded ({cause}). Check the "
        "name and the network, and run again.",
        f"Or give a folder that holds it with {option('encoder', 'DIR')}.",
        "Or leave the features that need an encoder out: "
        f"{option('features', 'surface,ngrams')} for svr, "
        f"{option('features', 'surface')} for pann.",
    )


def hub_revision(name: str) -> str | None:
    """The commit of an encoder from the Hub, whose cache names each snapshot by it."""
    folder = encoder_folder(name)
    is_snapshot = folder.parent.name == "snapshots" and not Path(name).expanduser().is_dir()
    return folder.name if is_snapshot else None


def at_revision(name: str, revision: str | None, fingerprint: str) -> str:
    """The name that loads that revision. A download with the same files serves as well."""
    if not revision:
        return name
    if (folder := _downloaded(name)) and fingerprint == fingerprint_of(folder):
        return name
    return f"{name.partition('@')[0]}@{revision}"


def weights_in(folder: Path) -> Callable[[str], np.ndarray]:
    """Gives in float32 the parameter whose name in BERT ends as asked, without PyTorch."""
    import_module("ml_dtypes")  # It teaches NumPy bfloat16.
    files = [safe_open(path, "np") for path in sorted(folder.glob("model*.safetensors"))]
    stored = {
        reduce(lambda key, names: key.replace(*names), AS_IN_BERT.items(), key): (file, key)
        for file in files
        for key in file.keys()  # noqa: SIM118
    }

    def weight(name: str) -> np.ndarray:
        for usual, (file, key) in stored.items():
            if usual.endswith(name):
                return file.get_tensor(key).astype(np.float32, copy=False)
        raise KeyError(f"its weights lack {name}")

    return weight


def fingerprint_of(folder: Path, *, with_config: bool = True) -> str:
    """A hash of the architecture, the vocabulary and the weights."""
    config = folder / "config.json" if with_config else None
    files = [config, _tokenizer_file(folder), *sorted(folder.glob("model*.safetensors"))]
    return digest([input_hash(path) for path in files if path])
