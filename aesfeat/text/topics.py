"""LDA topic models, and the file in which a person rates their topics.

gensim learns them, and a few arrays are all that measuring needs.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import Field
from safetensors import SafetensorError

from aesfeat.support.files import atomic_file, check_new_file, input_hash
from aesfeat.support.messages import AesfeatError, command, first_few
from aesfeat.support.settings import Settings
from aesfeat.support.state import State, from_bytes, to_bytes
from aesfeat.text.editable import read_editable, toml_text
from aesfeat.text.vectors import Words

# MALLET's priors, which Persing and Ng used.
ALPHA_SUM = 50.0
BETA = 0.01
MOST_WORDS = 5_000
TOP_WORDS = 10
# With gensim's default of 2,000, most of many topics die in the first update.
ESSAYS_AN_UPDATE = 128
ITERATIONS = 50
SETTLED_WITHIN = 1e-3
NEGLIGIBLE = 1e-12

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


# gensim's small float32 products now and then warn of invalid values while giving finite ones.
# A real NaN would reach the mixtures, which are checked.
@np.errstate(invalid="ignore")
def learn_topics(essays: Sequence[Words], topics: int, passes: int, seed: int) -> State:
    from gensim.models import LdaModel

    words = _vocabulary(essays)
    if not words:
        nothing = np.zeros((0, topics), dtype=np.float32)
        return {"words": [], "weights": nothing, "top_words": [[] for _ in range(topics)]}
    ids = {word: number for number, word in enumerate(words)}
    model = LdaModel(
        [sorted(Counter(ids[word] for word in essay if word in ids).items()) for essay in essays],
        num_topics=topics,
        id2word=dict(enumerate(words)),
        alpha=ALPHA_SUM / topics,
        eta=BETA,
        passes=passes,
        chunksize=ESSAYS_AN_UPDATE,
        iterations=ITERATIONS,
        eval_every=None,
        random_state=seed % 2**32,
        dtype=np.float32,
    )
    # Only a word's relative weights matter, and at this scale none is slow or lost in float32.
    logs = model.state.get_Elogbeta().T.astype(float)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    top = np.argsort(-model.get_topics(), axis=1, kind="stable")[:, :TOP_WORDS]
    return {
        "words": words,
        "weights": np.where(weights < NEGLIGIBLE, 0, weights).astype(np.float32, order="C"),
        "top_words": [[words[number] for number in topic] for topic in top],
    }


def _vocabulary(essays: Sequence[Words]) -> list[str]:
    """The words that most essays use. One that only one essay uses can link nothing."""
    users = Counter(word for essay in essays for word in set(essay))
    ranked = sorted(users, key=lambda word: (-users[word], word))
    return ([word for word in ranked if users[word] > 1] or ranked)[:MOST_WORDS]


def mixtures(model: State, essays: Sequence[Words]) -> np.ndarray:
    """The share of each essay's known words that each topic accounts for; zeros if it has none."""
    ids = {word: number for number, word in enumerate(model["words"])}
    shares = np.zeros((len(essays), model["weights"].shape[1]), dtype=np.float32)
    for row, essay in enumerate(essays):
        if counts := Counter(ids[word] for word in essay if word in ids):
            weights = model["weights"][list(counts)].astype(float)
            shares[row] = _mixture(weights, np.array(list(counts.values()), dtype=float))
    return shares


def _mixture(weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Variational inference from an even start, where gensim's starts at random.

    The prior is left out of the result, or short essays would all look evenly mixed.
    """
    from scipy.special import digamma

    topics = weights.shape[1]
    assigned = np.full(topics, counts.sum() / topics)
    for _ in range(ITERATIONS):
        pull = np.exp(digamma(assigned + ALPHA_SUM / topics))
        previous, assigned = assigned, pull * ((counts / (weights @ pull)) @ weights)
        if np.abs(assigned - previous).sum() < SETTLED_WITHIN * counts.sum():
            break
    return assigned / counts.sum()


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
        raise _spoilt(f"{path}: {file.model_file} has no prompt {first_few(strangers)}.")
    return {
        prompt: {**stored[prompt], "ratings": _ratings(path, prompt, entry, stored[prompt])}
        for prompt, entry in file.prompts.items()
    }


def _read_models(path: Path, file: _File) -> dict[str, State]:
    models = path.parent / file.model_file
    if not models.is_file():
        raise _spoilt(f"{path} rates the topic model {models}, which is missing.")
    if input_hash(models) != file.model_sha256:
        raise _spoilt(f"{models} is not the topic model that {path} rates.")
    try:
        return from_bytes(models.read_bytes())
    except (SafetensorError, KeyError, ValueError) as error:
        raise _spoilt(f"{models} holds no topic models.") from error


def _ratings(path: Path, prompt: str, entry: _Prompt, state: State) -> list[int]:
    top_words = state["model"]["top_words"]
    ratings: dict[int, int] = {}
    for topic in entry.topics:
        place = f"{path}: topic {topic.topic} of prompt {prompt!r}"
        if topic.topic in ratings:
            raise AesfeatError(f"{place} is listed twice. Keep one line for it.")
        if not 0 <= topic.topic < len(top_words) or topic.words.split() != top_words[topic.topic]:
            raise _spoilt(f"{place} does not match the topic model's words.")
        ratings[topic.topic] = topic.rating
    if missing := [topic for topic in range(len(top_words)) if topic not in ratings]:
        raise _spoilt(f"{path}: prompt {prompt!r} lacks topic {first_few(missing)}.")
    return [ratings[topic] for topic in range(len(top_words))]


def _spoilt(problem: str) -> AesfeatError:
    fix = f"Restore it, or draft and rate a new file with {command('topics')}."
    return AesfeatError(problem, fix)
