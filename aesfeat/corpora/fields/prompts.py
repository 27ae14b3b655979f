"""Which prompt each essay answers, and what the files or a saved model say of it."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.given_prompts import GivenPrompts, read_scales
from aesfeat.corpora.formats.cells import as_number_cell, is_missing
from aesfeat.corpora.formats.cleaning import clean_essay
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key, words_of
from aesfeat.corpora.scale import Scale
from aesfeat.support.messages import (
    AesfeatError,
    counted,
    first_few,
    notice,
    option,
    shown,
    unknown,
)

LONGEST_NAME = 60
FEWEST_WORDS_OF_TEXT = 4
WORDS_IN_MADE_NAME = 4


def _spelling_key(name: str) -> str:
    """A prompt's name without case, spaces, a full stop, or a spreadsheet's ".0"."""
    return re.sub(r"^(\d+)\.0$", r"\1", name_key(name).removesuffix("."))


def _pair_up(asked: Collection[str], known: Collection[str]) -> dict[str, str]:
    """The known name for each of those asked. A spreadsheet may have made 1 of 01, on any side."""
    by_key = {_spelling_key(name): name for name in known}
    keys = set(map(_spelling_key, asked))
    counts = Counter(map(as_number_cell, [*by_key, *keys]))
    spare = {as_number_cell(key): name for key, name in by_key.items() if key not in keys}
    by_key |= {
        key: spare[n] for key in keys if (n := as_number_cell(key)) in spare and counts[n] == 2
    }
    return {name: by_key[_spelling_key(name)] for name in asked if _spelling_key(name) in by_key}


def name_prompts(
    table: Table, column: str | None, given: GivenPrompts, remembered: Mapping[str, Prompt]
) -> list[str]:
    """Each row's prompt ID. The names of remembered and of given prompts are kept."""
    if column is None:
        return [_lone_name(table, given, remembered)] * len(table)
    cells = table.column(column)
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(cells).items():
        spellings.setdefault(_spelling_key(cell), Counter())[" ".join(cell.split())] += count
    if "" in spellings:
        _allow_blank_prompts(table, column, list(spellings))
    stated = [prompt.id for prompt in given.prompts]
    by_name = {_spelling_key(name): name for name in (*stated, *remembered)}
    by_name |= _pair_up(spellings, stated) | _pair_up(spellings, remembered)
    by_text = {_spelling_key(p.text): p.id for p in (*given.prompts, *remembered.values())}
    ids = {}
    for key, seen in spellings.items():
        if key:
            usual = seen.most_common(1)[0][0]
            name = by_name.get(key) or by_text.get(key) or _short_name(usual)
            ids[key] = by_name.get(_spelling_key(name), name)
            if len(seen) > 1:
                table.decisions.append(f"Read as one prompt: {first_few(map(shown, seen))}.")
    ids[""] = next(iter(ids.values()), LONE_PROMPT)
    of_cell = {cell: ids[_spelling_key(cell)] for cell in set(cells)}
    return [of_cell[cell] for cell in cells]


def _lone_name(table: Table, given: GivenPrompts, remembered: Mapping[str, Prompt]) -> str:
    if len(given.prompts) > 1:
        raise AesfeatError(
            f"{given.name} has {len(given.prompts):,} prompts, but {table.name} does not say which "
            "one each essay answers. Give one prompt.",
            f"Or name the column that says it with {option('prompt_col')}.",
        )
    stated = given.prompts[0] if given.prompts else Prompt(LONE_PROMPT)
    for name, prompt in remembered.items():
        same_text = stated.text and name_key(stated.text) == name_key(prompt.text)
        same_name = stated.id != LONE_PROMPT and _spelling_key(stated.id) == _spelling_key(name)
        if same_text or same_name:
            return name
    if len(remembered) == 1 and stated.id == LONE_PROMPT:
        return next(iter(remembered))
    return stated.id


def _allow_blank_prompts(table: Table, column: str, keys: Sequence[str]) -> None:
    blank = [row for row, cell in enumerate(table.column(column)) if not cell.strip()]
    if len(keys) > 2:
        raise AesfeatError(
            f"{table.place(blank[0])} has no prompt in the column {column!r} "
            f"({counted(len(blank), 'row')} in all). Fill it in.",
            f"Or use another {option('prompt_col')}.",
        )
    if len(keys) == 2:
        notice(f"{table.name}: the only prompt is assumed for {counted(len(blank), 'essay')}.")


def _short_name(name: str) -> str:
    """A name for a prompt that is given by its full text; it depends on that text alone."""
    if len(name) <= LONGEST_NAME:
        return name
    words = re.findall(r"\w{1,15}", name.casefold())[:WORDS_IN_MADE_NAME]
    return "-".join([*words, hashlib.sha256(name_key(name).encode()).hexdigest()[:6]])


def keep_prompts(
    table: Table, wanted: Sequence[str], ids: Sequence[str], prompt_ids: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Keep the rows of the prompts that are wanted. Gives their IDs and prompts."""
    asked = [_short_name(" ".join(name.split())) for name in names.listed(wanted)]
    found = _pair_up(asked, dict.fromkeys(prompt_ids))
    if absent := [name for name in asked if name not in found]:
        raise unknown("prompt", absent[0], dict.fromkeys(prompt_ids))
    chosen = set(found.values())
    kept = [row for row, prompt in enumerate(prompt_ids) if prompt in chosen]
    left_out = counted(len(table) - len(kept), "essay")
    table.decisions.append(f"Left out, since their prompts were not chosen: {left_out}.")
    table.keep_rows(kept)
    return [ids[row] for row in kept], [prompt_ids[row] for row in kept]


def describe_prompts(
    table: Table, prompt_ids: Sequence[str], given: GivenPrompts, remembered: Mapping[str, Prompt]
) -> tuple[dict[str, Prompt], dict[str, Scale | None]]:
    """The prompts as the files or else a saved model state them, and that model's scales."""
    name_column, text_column = table.roles["prompt"], table.roles["prompt text"]
    texts = _one_for_each(table, prompt_ids, text_column)
    wordy = None if names.names_a_kind(name_column or "") else name_column
    wordy_names = _one_for_each(table, prompt_ids, wordy, quiet=True)
    sources = _one_for_each(table, prompt_ids, table.find(names.SOURCE))
    scales = dict(zip(prompt_ids, read_scales(table, short_names=False)[0], strict=True))
    used, by_id = list(dict.fromkeys(prompt_ids)), {prompt.id: prompt for prompt in given.prompts}
    stated = {name: by_id[own] for name, own in _pair_up(used, by_id).items()}
    if len(by_id) == len(used) == 1 and (name_column is None or LONE_PROMPT in by_id):
        stated = {used[0]: given.prompts[0]}
    prompts, saved_scales = {}, {}
    for name in used:
        own, saved = stated.get(name, Prompt(name)), remembered.get(name, Prompt(name))
        # A title is all the text that some corpora have, but a saved model may know the rest.
        in_corpus = texts.get(name, "") if text_column != name_column or not saved.text else ""
        text = _cleaned(own.text or in_corpus, saved.text)
        source = _cleaned(own.source or sources.get(name, ""), saved.source)
        pairs = (text, saved.text), (source, saved.source)
        if any(new and old and words_of(new) != words_of(old) for new, old in pairs):
            notice(f"The prompt {shown(name)} is worded unlike the model's, so it is a new prompt.")
            saved = Prompt(name, saved.text)
        wording = wordy_names.get(name, "")
        wording = wording if len(wording.split()) >= FEWEST_WORDS_OF_TEXT else ""
        text, source = text or saved.text or wording, source or saved.source
        own = replace(own, id=name, text=text, source=source, scale=own.scale or scales[name])
        prompts[name] = own.filled_from(saved)
        saved_scales[name] = saved.scale
    absent = [name for name in used if name not in stated]
    if by_id and absent == used:
        raise AesfeatError(
            f"{given.name} has the prompts {first_few(shown(p.id) for p in given.prompts)}, but "
            f"the essays answer {first_few(map(shown, used))}. Use the same names.",
            f"Or use another {option('prompt_col')}.",
        )
    if by_id and absent:
        listed = first_few(map(shown, absent))
        notice(f"{given.name} lacks {counted(len(absent), 'prompt')}: {listed}.")
    return prompts, saved_scales


def _cleaned(text: str, saved: str) -> str:
    """As an essay is. A saved model knows its assignment by the text that it was trained with."""
    return text if text.split() == saved.split() else clean_essay(text)


def _one_for_each(
    table: Table, prompt_ids: Sequence[str], column: str | None, *, quiet: bool = False
) -> dict[str, str]:
    """The value that each prompt's rows have in a column: the commonest, if they differ."""
    if column is None:
        return {}
    values: dict[str, str] = {}
    counts = Counter(zip(prompt_ids, table.column(column), strict=True))
    for (prompt, cell), _ in counts.most_common():
        if is_missing(cell):
            continue
        if name_key(values.setdefault(prompt, cell.strip())) != name_key(cell) and not quiet:
            notice(
                f"{table.name}: essays on the prompt {shown(prompt)} differ in {column!r}, so its "
                "commonest value is used.",
                f"If they answer different prompts, use {option('prompt_col')}.",
            )
    return values
