"""Reads a corpus from any source, with the ratings of any number of targets."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Protocol

from aesfeat.corpora import names
from aesfeat.corpora.corpus import Corpus, Essay, Prompt
from aesfeat.corpora.fields import extras
from aesfeat.corpora.fields.columns import (
    choose_id,
    choose_prompt,
    choose_target,
    choose_text,
    holds_years,
)
from aesfeat.corpora.fields.given_prompts import read_prompts
from aesfeat.corpora.fields.ids import merge_repeats
from aesfeat.corpora.fields.labels import add_labels, read_sheets
from aesfeat.corpora.fields.prompts import describe_prompts, keep_prompts, name_prompts
from aesfeat.corpora.fields.scales import settle_scales
from aesfeat.corpora.fields.targets import (
    ALL,
    choose_targets,
    prompts_for,
    spelt_in,
    with_target_scales,
)
from aesfeat.corpora.fields.texts import drop_totals, read_texts
from aesfeat.corpora.fields.writers import identify
from aesfeat.corpora.formats import FileOptions
from aesfeat.corpora.formats.table import Table, grouped
from aesfeat.corpora.names import column_key
from aesfeat.corpora.platforms import find_export, find_gradebook
from aesfeat.corpora.platforms.exports import read_export
from aesfeat.corpora.public import recognise
from aesfeat.corpora.scale import Scale, draft_scale
from aesfeat.corpora.sources import read_source
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import AesfeatError, first_few, notice, option, told, unknown


class Known(Protocol):
    @property
    def prompts_by_target(self) -> Mapping[str, Mapping[str, Prompt]]: ...


@in_context()
def read_corpus(
    source: Any,
    *,
    id_col: str | None = None,
    text_col: str | None = None,
    prompt_col: str | None = None,
    target: str | Sequence[str] | None = None,
    prompts: Any = None,
    labels: Any = None,
    scale: Scale | str | Sequence[str] | Mapping[str, Any] | None = None,
    only_prompts: Sequence[str] | None = None,
    groups: Sequence[str] | None = None,
    second_rater: str | None = None,
    split_col: str | None = None,
    rater_col: str | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    sheet: str | None = None,
    model: Known | None = None,
    known_prompts: Mapping[str, Prompt] | None = None,
    unrated: bool = False,
    forgiving: bool = False,
) -> Corpus:
    """Read essays from a file, a folder, a zip, "-" (standard input), a data frame or a list.

    Most keywords are the options of the same name. `target` may be a list or "all",
    and `scale` may map targets to scales, with "all" for the rest. A saved `model` supplies its
    targets, and the wordings and scales that the files do not state; `known_prompts` supplies only
    the latter. With `unrated`, several targets need not be columns yet. With `forgiving`, a
    rating that is off the scale is left out with a notice.
    """
    asked = Reading(
        id_col,
        text_col,
        prompt_col,
        prompts,
        labels,
        only_prompts,
        groups,
        second_rater,
        split_col,
        rater_col,
        file=FileOptions(encoding, delimiter, sheet),
        known_prompts=known_prompts or {},
        forgiving=forgiving,
    )
    scales = dict(scale) if isinstance(scale, Mapping) else {ALL: scale}
    wanted = [target] if isinstance(target, str) else list(target or ())
    known = dict(model.prompts_by_target) if model else {}
    if len(known) == 1 and {*map(column_key, wanted)} - {ALL, *map(column_key, known)}:
        # A model of one target may be tested against a column of any name.
        asked = replace(asked, known_prompts=known.popitem()[1])
        wanted = wanted[:1]
    wanted = list(known or wanted)
    own_scales = with_target_scales(prompts)
    may_be_several = len(wanted) > 1 or any(t.lower() == ALL or "," in t for t in wanted)
    if may_be_several or own_scales or scales.keys() - {ALL}:
        return _read_targets(source, asked, wanted, scales, own_scales, known, unrated)
    asked = replace(asked, scale=scales.get(ALL))
    name = next(iter(wanted), None)
    if name and known:
        return _assemble(source, replace(asked, known_prompts=known[name]), None, name)
    return _assemble(source, asked, name)


@dataclass(frozen=True)
class Reading:
    """The keywords of `read_corpus`, for one target."""

    id_col: str | None
    text_col: str | None
    prompt_col: str | None
    prompts: Any
    labels: Any
    only_prompts: Sequence[str] | None
    groups: Sequence[str] | None
    second_rater: str | None
    split_col: str | None
    rater_col: str | None
    file: FileOptions
    known_prompts: Mapping[str, Prompt]
    scale: Scale | str | Sequence[str] | None = None
    forgiving: bool = False

    def prompt_names(self) -> list[str]:
        """Those that the user or a saved model has given."""
        with quietly():
            given = [] if self.prompts is None else read_prompts(self.prompts, None).prompts
        return [*(p.id for p in given), *self.known_prompts, *names.listed(self.only_prompts or ())]


def _assemble(
    source: Any, asked: Reading, target: str | None, known_target: str | None = None
) -> Corpus:
    """`known_target` is a saved model's rating column, which is used if the files have it."""
    id_col, text_col, prompt_col = asked.id_col, asked.text_col, asked.prompt_col
    given_scale = None if asked.scale is None else draft_scale(asked.scale)
    table, given = read_source(source, asked.file, asked.prompt_names, is_table=bool(text_col))
    export = find_export(table, text_col) if len(table) and not table.roles else None
    if not len(table):
        raise AesfeatError(f"{table.name} holds no essays. It needs a header and a row for each.")
    if export:
        table, questions = read_export(table, export, id_col, text_col, prompt_col, target)
        given = given if given.prompts else questions
        id_col, text_col = None, "essay"
    elif not (text_col or table.roles or table.find(names.TEXT)) and find_gradebook(table):
        raise AesfeatError(
            f"{table.name} is a gradebook, and holds no essays. Give the assignment's download of "
            "submissions instead.",
            f"Give this file as {option('gradebook')}.",
        )
    known, roles = recognise(table), table.roles
    # A table of a system's scores needs no essays.
    if text_col or "system" not in roles:
        text_col = choose_text(table, text_col)
        drop_totals(table, text_col)
    id_col = choose_id(table, id_col or roles.get("ID"), text_col)
    if known:
        table.decisions.append(f"The columns are those of {known.name}.")
        if known.repeats_essays and id_col:
            essential = (text_col, table.find([known.prompt]), table.find([target or known.target]))
            merge_repeats(table, id_col, filter(None, essential))
    ids = identify(table, id_col, text_col, is_known=bool(known))
    roles |= {"ID": id_col or roles.get("ID"), "essay": text_col}

    # A rating sheet lists only some essays, so its prompt column is used only when it is named.
    own_prompt = prompt_col if prompt_col and table.find([prompt_col]) else None
    choose_prompt(table, own_prompt, known)
    if asked.prompts is not None:
        given = read_prompts(asked.prompts, prompt_col or roles["prompt"])
    stored = list(dict.fromkeys(p.scale for p in asked.known_prompts.values() if p.scale))
    stated = [given_scale] if given_scale else [p.scale for p in given.prompts if p.scale] or stored
    labelled = {} if asked.labels is None else add_labels(table, ids, asked.labels, stated)
    if not own_prompt and (prompt_col or "system" in roles):
        choose_prompt(table, prompt_col, known)

    table.decisions += given.decisions
    prompt_ids = name_prompts(table, roles["prompt"], given, asked.known_prompts)
    if asked.only_prompts:
        ids, prompt_ids = keep_prompts(table, asked.only_prompts, ids, prompt_ids)
    texts = read_texts(table, text_col) if text_col else [""] * len(table)

    group_cols = extras.group_columns(table, asked.groups, known)
    for role, column in (("split", asked.split_col), ("second rating", asked.second_rater)):
        roles[role] = table.resolve(column) if column else None
    roles["rater"] = table.resolve(asked.rater_col) if asked.rater_col else None
    lone_scale = stated[0] if len(set(stated)) == 1 else None
    taken = [*roles.values(), *group_cols]
    if not target and known_target and (column := table.find([known_target])):
        target = None if holds_years(table, column, lone_scale) else column
        taken.append(column)
    target = roles["rating"] = choose_target(table, target, known, taken, lone_scale)
    _record_columns(table, group_cols)

    found, saved_scales = describe_prompts(table, prompt_ids, given, asked.known_prompts)
    found, human = settle_scales(
        table,
        prompt_ids,
        texts,
        found,
        given_scale,
        known,
        saved_scales,
        stored,
        forgiving=asked.forgiving,
    )
    raters, found = extras.read_raters(table, known, prompt_ids, found)
    rated_by = extras.read_rater_names(table, prompt_ids, found, human)
    taken = [column for role, column in roles.items() if role != "second rating"]
    labels = extras.read_labels(table, taken + group_cols, forgiving=asked.forgiving)
    others = extras.read_groups(table, group_cols), labels
    more = extras.read_splits(table), rated_by, table.playing("unscored")
    essays = tuple(map(Essay, ids, prompt_ids, texts, human, raters, *others, *more))
    rated = tuple(essay_id for essay_id in ids if essay_id in labelled.get(target or "", ()))
    sources = tuple(dict.fromkeys([*table.sources, *given.sources]))
    unread = {i: cause for i, cause in zip(ids, table.playing("cause"), strict=True) if cause}
    students = {i: table.students[i] for i in ids if i in table.students}
    corpus = Corpus(essays, found, target, tuple(table.decisions), sources, rated, unread, students)
    choices = {i: table.alternatives[i] for i in ids if i in table.alternatives}
    return replace(corpus, alternatives=choices)


def _record_columns(table: Table, groups: Sequence[str]) -> None:
    added = "cause", "out of", "unscored"
    roles = {role: c for role, c in table.roles.items() if role not in added}
    chosen = [f"{role} {column!r}" for role, column in roles.items() if column is not None]
    chosen += [f"group {column!r}" for column in groups]
    table.decisions.append(f"Columns: {', '.join(chosen)}.")
    absent = {
        "prompt": "There is no prompt column, so all essays answer one prompt.",
        "rating": told(
            "No column has a usual name for ratings.", f"If one holds them, use {option('target')}."
        ),
    }
    table.decisions += [sentence for role, sentence in absent.items() if table.roles[role] is None]


def _read_targets(
    source: Any,
    asked: Reading,
    wanted: list[str],
    scales: Mapping[str, Any],
    own_scales: Table | None,
    known: Mapping[str, Mapping[str, Prompt]],
    unrated: bool,
) -> Corpus:
    table, given = read_source(
        source, asked.file, asked.prompt_names, is_table=bool(asked.text_col)
    )
    if asked.prompts is None and given.prompts:
        asked = replace(asked, prompts={prompt.id: prompt for prompt in given.prompts})
        table.decisions += given.decisions
    labels = [] if asked.labels is None else read_sheets(asked.labels)
    # `all` may find a column whose ratings are all on prompts that are left out.
    may_be_unrated = wanted == [ALL] and asked.only_prompts and not known
    taken = [asked.id_col, asked.prompt_col, asked.split_col, asked.second_rater, asked.rater_col]
    taken += names.listed(asked.groups or ())
    wanted = wanted if known else choose_targets(wanted, table, labels, scales, taken)
    for name in scales.keys() - {ALL}:
        if not any(part.find([name]) for part in (table, *labels)) and not spelt_in(name, wanted):
            raise AesfeatError(
                f"{option('scale')}: {unknown('target', name, wanted)}", option="scale"
            )
    targets: dict[str, Corpus] = {}
    notices: dict[str, list[str]] = {}
    for name in wanted:
        own, stated = deepcopy(table), spelt_in(name, scales)
        if (known or unrated) and not own.find([name]):
            own.add_column(name, [""] * len(own))
        prompts = known.get(name, asked.known_prompts)
        reading = replace(asked, scale=scales.get(stated or ALL), known_prompts=prompts)
        if own_scales:
            sheet, has_own = prompts_for(name, own_scales)
            # A target's own scale beats one for all targets, and an option beats the prompts file.
            scale = None if has_own and not stated else reading.scale
            reading = replace(reading, prompts=sheet, scale=scale)
        with quietly() as context:
            corpus = _assemble(own, reading, name)
        if corpus.rated() or not may_be_unrated:
            targets[name] = corpus
        for message in context.notices:
            notices.setdefault(message, []).append(name)
        asked = replace(asked, second_rater=None)  # One column can repeat only the first target.
    for message, whose in notices.items():
        notice(message if whose == wanted else f"{first_few(whose, 12)}: {message}")
    whole = Corpus.of(targets or {name: corpus})
    described = (_described(name, own) for name, own in whole.others.items())
    return replace(whole, decisions=(*whole.decisions, *described))


def _described(target: str, corpus: Corpus) -> str:
    rated = corpus.rated()
    scales = ((name, prompt.known_scale) for name, prompt in rated.prompts.items())
    sharing = grouped((f"{scale}{' (inferred)' * scale.inferred}", name) for name, scale in scales)
    where = "".join(f"; {scale} on prompt {first_few(on, 12)}" for scale, on in sharing.items())
    return f"Also the target {target!r}: {len(rated):,} rated{where}."
