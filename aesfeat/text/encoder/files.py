"""Finding, checking and fingerprinting an encoder's files."""

from functools import cache
from pathlib import Path
from typing import Any

from aesfeat.support.files import input_hash
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.state import digest

DEFAULT_ENCODER = "FacebookAI/roberta-base"
TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
DOWNLOADED = ["config.json", "model*.safetensors*", "*token*.json", "merges.txt", *TOKENIZER_FILES]
RENAMED_ON_THE_HUB = {"bert-base-uncased": "google-bert/bert-base-uncased"}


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
            raise AesfeatError(f"--encoder {name} is not a folder. Check the path.")
        path = _from_hub(name)
    if missing := _missing(path):
        raise AesfeatError(
            f"The encoder folder {path} has no {missing}. "
            "Save both the model and its tokenizer there with save_pretrained()."
        )
    return path


def _missing(folder: Path) -> str | None:
    if not (folder / "config.json").is_file():
        return "config.json"
    if not any(folder.glob("model*.safetensors")):
        return "model.safetensors"
    return None if _tokenizer_file(folder) else "tokenizer.json"


def _tokenizer_file(folder: Path) -> Path | None:
    return next((path for name in TOKENIZER_FILES for path in sorted(folder.glob(name))), None)


def _repository(name: str) -> dict[str, Any]:
    repository, _, revision = name.partition("@")
    return {"repo_id": RENAMED_ON_THE_HUB.get(repository, repository), "revision": revision or None}


def _downloaded(name: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(filename="config.json", **_repository(name))
    whole = isinstance(config, str) and not _missing(Path(config).parent)
    return Path(config).parent if whole else None


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download

    try:
        if folder := _downloaded(name):
            return folder
        notice(f"Downloading the encoder {name}. This happens once.")
        return Path(snapshot_download(allow_patterns=DOWNLOADED, **_repository(name)))
    except Exception as error:  # The hub's client raises many unrelated types.
        raise AesfeatError(
            f"The encoder {name!r} is not a folder and could not be downloaded "
            f"({type(error).__name__}). Give a folder that holds it with --encoder DIR, or leave "
            "the features that need an encoder out: --features surface,ngrams for svr, "
            "--features surface for pann."
        ) from error


def hub_revision(name: str) -> str | None:
    """The commit of an encoder from the Hub, whose cache names each snapshot by it."""
    folder = encoder_folder(name)
    is_snapshot = folder.parent.name == "snapshots" and not Path(name).expanduser().is_dir()
    return folder.name if is_snapshot else None


def at_revision(name: str, revision: str | None, fingerprint: str) -> str:
    """The name that loads that revision. A download with the same files serves as well."""
    if not revision or ((folder := _downloaded(name)) and fingerprint == fingerprint_of(folder)):
        return name
    return f"{name.partition('@')[0]}@{revision}"


def fingerprint_of(folder: Path, *, with_config: bool = True) -> str:
    """A hash of the architecture, the vocabulary and the weights."""
    config = folder / "config.json" if with_config else None
    files = [config, _tokenizer_file(folder), *sorted(folder.glob("model*.safetensors"))]
    return digest([input_hash(path) for path in files if path])
