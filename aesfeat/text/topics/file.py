"""The topic ratings file, and beside it the topic models that the ratings are for."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import Field
from safetensors import SafetensorError

from aesfeat.support.files import atomic_file, check_new_file, input_hash
from aesfeat.support.messages import AesfeatError, first_few
from aesfeat.support.settings import Settings
from aesfeat.support.state import State, from_bytes, to_bytes
from aesfeat.text.editable import read_editable, toml_text

FORMAT_VERSION = 1
HIGHEST_RATING = 5
HEADER = f"""\
# Topics found in each prompt's essays, with their ten top words. Edit each `rating`, then pass
# --topic-ratings FILE. 0: unrelated to the prompt; {HIGHEST_RATING}: very likely related.
#
# Every rating starts as the `automatic` one, a machine's suggestion from word similarity.
# Change nothing but `rating`, and keep `model_file` beside this file: the ratings mean nothing
# for any other topic model.

format_version = {FORMAT_VERSION}
"""
REDRAFT = "Restore it, or draft and rate a new file with `aesfeat topics`."


class _Topic(Settings):
    topic: int
    rating: int = Field(ge=0, le=HIGHEST_RATING, strict=True)
    automatic: int
    words: str


class _Prompt(Settings):
    text: str
    topics: tuple[_Topic, ...]


class _File(Settings):
    model_config = {**Settings.model_config, "protected_namespaces": ()}

    model_file: str
    model_sha256: str
    prompts: dict[str, _Prompt]


def model_path(path: Path) -> Path:
    return path.with_name(f"{path.stem}.model.safetensors")


def check_new_topics(path: Path) -> None:
    check_new_file(path)
    check_new_file(model_path(path))


def save_topics(rated: Mapping[str, State], path: Path) -> None:
    """Write each prompt's state: its `prompt` text, topic `model` and automatic `ratings`."""
    check_new_topics(path)
    models = to_bytes(rated)
    lines = [
        f"model_file = {toml_text(model_path(path).name)}",
        f'model_sha256 = "{hashlib.sha256(models).hexdigest()}"',
        *(line for prompt, state in rated.items() for line in _lines(prompt, state)),
    ]
    with atomic_file(path) as ratings, atomic_file(model_path(path)) as model:
        ratings.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")
        model.write_bytes(models)


def _lines(prompt: str, state: State) -> Iterator[str]:
    yield f"\n[prompts.{toml_text(prompt)}]\ntext = {toml_text(state['prompt'])}\ntopics = ["
    ratings, top_words = state["ratings"], state["model"]["top_words"]
    for topic in sorted(range(len(ratings)), key=lambda topic: -ratings[topic]):
        yield (
            f"  {{ topic = {topic:2}, rating = {ratings[topic]}, automatic = {ratings[topic]}, "
            f"words = {toml_text(' '.join(top_words[topic]))} }},"
        )
    yield "]"


def read_topics(path: Path) -> dict[str, State]:
    """Each prompt's state, with the ratings as edited."""
    file = read_editable(path, _File, FORMAT_VERSION, "topics")
    stored = _read_models(path, file)
    if strangers := [prompt for prompt in file.prompts if prompt not in stored]:
        raise AesfeatError(
            f"{path}: {file.model_file} has no prompt {first_few(strangers)}. {REDRAFT}"
        )
    return {
        prompt: {**stored[prompt], "ratings": _ratings(path, prompt, entry, stored[prompt])}
        for prompt, entry in file.prompts.items()
    }


def _read_models(path: Path, file: _File) -> dict[str, State]:
    models = path.parent / file.model_file
    if not models.is_file():
        raise AesfeatError(f"{path} rates the topic model {models}, which is missing. {REDRAFT}")
    if input_hash(models) != file.model_sha256:
        raise AesfeatError(f"{models} is not the topic model that {path} rates. {REDRAFT}")
    try:
        return from_bytes(models.read_bytes())
    except (SafetensorError, KeyError, ValueError) as error:
        raise AesfeatError(f"{models} holds no topic models. {REDRAFT}") from error


def _ratings(path: Path, prompt: str, entry: _Prompt, state: State) -> list[int]:
    top_words = state["model"]["top_words"]
    ratings: dict[int, int] = {}
    for topic in entry.topics:
        place = f"{path}: topic {topic.topic} of prompt {prompt!r}"
        if topic.topic in ratings:
            raise AesfeatError(f"{place} is listed twice. Keep one line for it.")
        if not 0 <= topic.topic < len(top_words) or topic.words.split() != top_words[topic.topic]:
            raise AesfeatError(f"{place} does not match the topic model's words. {REDRAFT}")
        ratings[topic.topic] = topic.rating
    if missing := [topic for topic in range(len(top_words)) if topic not in ratings]:
        raise AesfeatError(f"{path}: prompt {prompt!r} lacks topic {first_few(missing)}. {REDRAFT}")
    return [ratings[topic] for topic in range(len(top_words))]
