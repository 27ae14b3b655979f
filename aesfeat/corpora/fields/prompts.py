"""Which prompt each essay answers, and what is known of that prompt."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from aesfeat.corpora import names
from aesfeat.corpora.corpus import LONE_PROMPT, Prompt
from aesfeat.corpora.fields.prompt_files import GivenPrompts, read_scales
from aesfeat.corpora.formats.cells import counted, is_missing, shown
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import name_key
from aesfeat.support.console import notice
from aesfeat.support.errors import AesfeatError, first_few, unknown

LONGEST_NAME = 60
FEWEST_WORDS_OF_TEXT = 4
WORDS_IN_MADE_NAME = 4


def prompt_key(name: str) -> str:
    """A prompt's name without case, spaces, a full stop, or a spreadsheet's ".0"."""
    return re.sub(r"^(\d+)\.0$", r"\1", name_key(name).removesuffix("."))


def name_prompts(
    table: Table, column: str | None, given: GivenPrompts, remembered: Mapping[str, Prompt]
) -> list[str]:
    """Each row's prompt ID. The names of remembered and of given prompts are kept."""
    if column is None:
        return [_lone_name(table, given, remembered)] * len(table)
    cells = table.column(column)
    spellings: dict[str, Counter[str]] = {}
    for cell, count in Counter(cells).items():
        spellings.setdefault(prompt_key(cell), Counter())[" ".join(cell.split())] += count
    if "" in spellings:
        _allow_blank_prompts(table, column, list(spellings))
    by_name = {prompt_key(name): name for name in (*(p.id for p in given.prompts), *remembered)}
    by_text = {prompt_key(p.text): p.id for p in (*given.prompts, *remembered.values())}
    ids = {}
    for key, seen in spellings.items():
        if key:
            usual = seen.most_common(1)[0][0]
            name = by_name.get(key) or by_text.get(key) or _short_name(usual)
            ids[key] = by_name.get(prompt_key(name), name)
            if len(seen) > 1:
                table.decisions.append(f"Read as one prompt: {first_few(map(shown, seen))}.")
    ids[""] = next(iter(ids.values()), LONE_PROMPT)
    of_cell = {cell: ids[prompt_key(cell)] for cell in set(cells)}
    return [of_cell[cell] for cell in cells]


def _lone_name(table: Table, given: GivenPrompts, remembered: Mapping[str, Prompt]) -> str:
    if len(given.prompts) > 1:
        raise AesfeatError(
            f"{given.name} has {len(given.prompts):,} prompts, but {table.name} does not say which "
            "one each essay answers. Name that column with --prompt-col, or give one prompt."
        )
    stated = given.prompts[0] if given.prompts else Prompt(LONE_PROMPT)
    for name, prompt in remembered.items():
        same_text = stated.text and name_key(stated.text) == name_key(prompt.text)
        if same_text or (stated.id != LONE_PROMPT and prompt_key(stated.id) == prompt_key(name)):
            return name
    if len(remembered) == 1 and stated.id == LONE_PROMPT:
        return next(iter(remembered))
    return stated.id


def _allow_blank_prompts(table: Table, column: str, keys: Sequence[str]) -> None:
    blank = [row for row, cell in enumerate(table.column(column)) if not cell.strip()]
    if len(keys) > 2:
        raise AesfeatError(
            f"{table.place(blank[0])} has no prompt in the column {column!r} "
            f"({counted(len(blank), 'row')} in all). Fill it in, or use another --prompt-col."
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
    """Keep the rows of the prompts that --only-prompts names. Gives their IDs and prompts."""
    by_key = {prompt_key(prompt): prompt for prompt in dict.fromkeys(prompt_ids)}
    chosen = set()
    for name in names.listed(wanted):
        key = prompt_key(_short_name(" ".join(name.split())))
        if key not in by_key:
            raise unknown("prompt", name, by_key.values())
        chosen.add(by_key[key])
    kept = [row for row, prompt in enumerate(prompt_ids) if prompt in chosen]
    left_out = counted(len(table) - len(kept), "essay")
    table.decisions.append(f"Left out by --only-prompts: {left_out}.")
    table.keep_rows(kept)
    return [ids[row] for row in kept], [prompt_ids[row] for row in kept]


def describe_prompts(
    table: Table,
    prompt_ids: Sequence[str],
    name_column: str | None,
    text_column: str | None,
    given: GivenPrompts,
    remembered: Mapping[str, Prompt],
) -> dict[str, Prompt]:
    """Text and source from the prompts file, the corpus or a saved model, and any stated scale."""
    texts = _one_for_each(table, prompt_ids, text_column)
    wordy_names = _one_for_each(table, prompt_ids, name_column, quiet=True)
    sources = _one_for_each(table, prompt_ids, table.find(names.SOURCE))
    scales = dict(zip(prompt_ids, read_scales(table, short_names=False)[0], strict=True))
    stated = {prompt_key(prompt.id): prompt for prompt in given.prompts}
    used = list(dict.fromkeys(prompt_ids))
    if len(stated) == len(used) == 1 and (name_column is None or LONE_PROMPT in stated):
        stated = {prompt_key(used[0]): given.prompts[0]}
    prompts = {}
    for name in used:
        own = stated.get(prompt_key(name), Prompt(name))
        saved = remembered.get(name, Prompt(name))
        wording = wordy_names.get(name, "")
        wording = wording if len(wording.split()) >= FEWEST_WORDS_OF_TEXT else ""
        # A title is all the text that some corpora have, but a saved model may know the rest.
        in_corpus = texts.get(name) if text_column != name_column or not saved.text else None
        prompts[name] = replace(
            own,
            id=name,
            text=own.text or in_corpus or saved.text or wording,
            source=own.source or sources.get(name) or saved.source,
            scale=own.scale or scales[name],
        )
    absent = [name for name in used if prompt_key(name) not in stated]
    if stated and absent == used:
        raise AesfeatError(
            f"{given.name} has the prompts {first_few(shown(p.id) for p in given.prompts)}, but "
            f"the essays answer {first_few(map(shown, used))}. Use the same names, or another "
            "--prompt-col."
        )
    if stated and absent:
        notice(
            f"{given.name} lacks {counted(len(absent), 'prompt')}: {first_few(map(shown, absent))}."
        )
    return prompts


def _one_for_each(
    table: Table, prompt_ids: Sequence[str], column: str | None, *, quiet: bool = False
) -> dict[str, str]:
    """The value that each prompt's rows have in a column: the commonest, if they differ."""
    if column is None:
        return {}
    values: dict[str, str] = {}
    for (prompt, cell), _ in Counter(
        zip(prompt_ids, table.column(column), strict=True)
    ).most_common():
        if is_missing(cell):
            continue
        if name_key(values.setdefault(prompt, cell.strip())) != name_key(cell) and not quiet:
            notice(
                f"{table.name}: essays on the prompt {shown(prompt)} differ in {column!r}, so its "
                "commonest value is used. If they answer different prompts, use --prompt-col."
            )
    return values
