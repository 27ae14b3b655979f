"""The keywords file, which `aesfeat keywords` drafts and `--keywords` reads."""

from collections.abc import Iterator
from pathlib import Path

from aesfeat.corpora.corpus import Corpus
from aesfeat.support.context import in_context
from aesfeat.support.files import atomic_file, check_new_file
from aesfeat.support.messages import AesfeatError, first_few, notice
from aesfeat.support.settings import Settings
from aesfeat.text.analysis import analyse
from aesfeat.text.editable import read_editable, toml_text
from aesfeat.text.keywords import Keywords
from aesfeat.text.keywords.draft import draft_keywords

FORMAT_VERSION = 1
HEADER = f"""\
# Prompt components and keywords, drafted automatically. Edit them, then pass --keywords FILE.
#
# text        The prompt that the entry is for. Leave it as it is.
# core        The prompt without attributions and advice, for the last feature of `ri`.
# components  One for each thing that an essay should address. Add or delete them freely.
#   primary     The words that a thesis on the component would most likely use.
#   secondary   The next most likely. These two lists feed `thesis-keywords`.
#   adherence   The words that an essay should use somewhere. They feed `prompt-keywords`.
#
# A keyword matches in any inflection, and may be a phrase such as "real world".

format_version = {FORMAT_VERSION}
"""


class _File(Settings):
    prompts: dict[str, Keywords]


@in_context()
def write_keywords(corpus: Corpus, path: str | Path) -> dict[str, Keywords]:
    """Draft each prompt's keywords into a new file, and return them by prompt ID."""
    path = Path(path)
    check_new_file(path)
    drafts = {p.id: draft_keywords(p.text) for p in corpus.prompts.values() if p.text.strip()}
    if not drafts:
        raise AesfeatError("Keywords are drafted from prompt text. Give it with --prompts FILE.")
    if untold := [prompt for prompt in corpus.prompts if prompt not in drafts]:
        notice(f"Left out prompt {first_few(untold)}, which has no text. See --prompts.")
    lines = [line for prompt, draft in drafts.items() for line in _lines(prompt, draft)]
    with atomic_file(path) as partial:
        partial.write_text(HEADER + "\n".join(lines) + "\n", encoding="utf-8")
    return drafts


def _lines(prompt: str, keywords: Keywords) -> Iterator[str]:
    table = f"prompts.{toml_text(prompt)}"
    yield f"\n[{table}]\ntext = {toml_text(keywords.text)}\ncore = {toml_text(keywords.core)}"
    for component in keywords.components:
        yield f"\n[[{table}.components]]\ntext = {toml_text(component.text)}"
        for kind in ("primary", "secondary", "adherence"):
            yield f"{kind} = [{', '.join(map(toml_text, getattr(component, kind)))}]"


def read_keywords(path: str | Path) -> dict[str, Keywords]:
    prompts = read_editable(Path(path), _File, FORMAT_VERSION, "keywords").prompts
    for prompt, keywords in prompts.items():
        if not keywords.components:
            raise AesfeatError(f"{path}: prompt {prompt!r} has no components. Give it one or more.")
        for number, component in enumerate(keywords.components, 1):
            for keyword in (*component.primary, *component.secondary, *component.adherence):
                if not analyse(keyword).words:
                    raise AesfeatError(
                        f"{path}: the keyword {keyword!r} in component {number} of prompt "
                        f"{prompt!r} holds no word. Correct or delete it."
                    )
    return prompts
