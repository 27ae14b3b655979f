"""What kind of writing a prompt asks for. What is not stated is guessed from English wording."""

import re

from aesfeat.corpora.corpus import Prompt

_READING = re.compile(
    r"\b(?:from|in|on|of|to|read|reading|using|use|summari[sz]e) (?:the|this|these|both) "
    r"(?:\w+ )?(?:article|chapter|document|essay|excerpt|extract|lecture|memoir|novel|passage|"
    r"poem|reading|source|speech|story|text)s?\b|\bthe (?:author|narrator)\b"
)
_ASKED = r"\b(?:write|compose|create|draft|tell)(?: us| me)? (?:an?|your) (?:(?!the )\S+ ){0,3}"
_WHOLE_PIECE = re.compile(
    _ASKED + r"(?:argument|article|editorial|essay|letter|narrative|paper|report|speech|story)\b"
    r"|\b(?:an|your) (?:\S+ )?essay\b"
)
_STORY = re.compile(
    _ASKED + r"(?:story|narrative)\b"
    r"|\b(?:about|describe|of|recall) (?:a time|an experience|an occasion|an event)\b"
)


def mentions_a_reading(prompt: Prompt) -> bool:
    return bool(prompt.source.strip() or _READING.search(_wording(prompt)))


def sets_a_reading(prompt: Prompt) -> bool:
    if prompt.has_reading is None:
        return mentions_a_reading(prompt)
    return prompt.has_reading or bool(prompt.source.strip())


def asks_for_a_short_answer(prompt: Prompt) -> bool:
    """A response to a reading, where no essay, letter or other whole piece is asked for."""
    return sets_a_reading(prompt) and not _WHOLE_PIECE.search(_wording(prompt))


def asks_for_a_story(prompt: Prompt) -> bool:
    """A story's subject is the writer's choice, and may have no word in common with the prompt."""
    return not sets_a_reading(prompt) and bool(_STORY.search(_wording(prompt)))


def _wording(prompt: Prompt) -> str:
    return " ".join(prompt.text.lower().split())
