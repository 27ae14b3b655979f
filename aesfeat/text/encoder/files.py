"""Finding, checking and fingerprinting an encoder's files."""

from functools import cache
from pathlib import Path

from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError
from aesfeat.support.files import file_hash
from aesfeat.support.state import digest

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
TOKENIZER_FILES = ("tokenizer.json", "vocab.txt", "vocab.json", "*.model")
DOWNLOADED = ["config.json", "model*.safetensors*", "*token*.json", "merges.txt", *TOKENIZER_FILES]
RENAMED_ON_THE_HUB = {"bert-base-uncased": "google-bert/bert-base-uncased"}


@cache
def encoder_folder(name: str) -> Path:
    """The folder of a local encoder, or of one from the Hugging Face Hub, downloaded once."""
    path = Path(name).expanduser()
    if not path.is_dir():
        if path.is_absolute() or name.startswith(".") or name.count("/") > 1 or path.exists():
            raise AesfeatError(f"--encoder {name} is not a folder. Check the path.")
        path = _from_hub(RENAMED_ON_THE_HUB.get(name, name))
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


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and not _missing(Path(config).parent):
            return Path(config).parent
        notice(f"Downloading the encoder {name}. This happens once.")
        return Path(snapshot_download(name, allow_patterns=DOWNLOADED))
    except Exception as error:  # The hub's client raises many unrelated types.
        raise AesfeatError(
            f"The encoder {name!r} is not a folder and could not be downloaded "
            f"({type(error).__name__}). Give a folder that holds it with --encoder DIR, or leave "
            "`bert` and the other encoder features out: --features surface,ngrams for svr, "
            "--features surface for pann."
        ) from error


def encoder_fingerprint(folder: Path) -> str:
    """A hash of the weights, the architecture and the vocabulary."""
    files = [
        folder / "config.json",
        _tokenizer_file(folder),
        *sorted(folder.glob("model*.safetensors")),
    ]
    return digest([file_hash(path) for path in files if path])
