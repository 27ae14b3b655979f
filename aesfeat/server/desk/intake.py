"""A teacher's files and form become an assignment."""

import re
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

from starlette.datastructures import UploadFile

import aesfeat
from aesfeat import AesfeatError, Corpus, Essay, Prompt, Scale
from aesfeat.corpora import sample
from aesfeat.corpora.corpus import LONE_PROMPT
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.scale import Draft
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.server.desk.rubric import LONE_TRAIT, ratings_in, read_rubric
from aesfeat.server.desk.rubric import valid_rating as valid_rating
from aesfeat.server.desk.store import Card, Essays, Folder, Job
from aesfeat.server.desk.wording import ESSAY_FIELDS, FieldError, for_the_page
from aesfeat.support.context import quietly
from aesfeat.support.files import PRIVATE_FILE
from aesfeat.support.messages import counted, shorten, shown

MOST_ESSAYS = 2000
LONGEST_TITLE, LONGEST_WORDING = 120, 100_000
EVERY_PART = "*"
SAMPLE_PROMPT = "late_start"


def take_in(
    folder: Folder, form: Mapping[str, str], files: Sequence[UploadFile], model: Folder | None
) -> None:
    if not files:
        raise FieldError("files", "Choose the class’s essays, or drop them here.")
    saved = model.get(Card) if model else None
    scales = saved.scales if saved else read_rubric(form)
    corpus, notes = _read(files, form, scales.get(LONE_TRAIT), folder.path)
    corpus = _one_assignment(corpus, form.get("part", ""))
    found = next(iter(corpus.prompts.values()))
    stated = found.scale if found.scale and not found.scale.inferred else None
    if not (scales := scales or ({LONE_TRAIT: stated} if stated else {})):
        raise FieldError("scale", "Give the scale that you mark on, such as 1 to 6.")
    for trait, scale in scales.items():
        if isinstance(scale, Draft):
            # The ratings in the files may show that "out of 20" has half marks.
            scales[trait] = stated if stated and stated in scale.readings else scale.readings[0]
    if (written := len(corpus.written())) < (1 if saved else FEWEST_RATED):
        raise FieldError(
            "files",
            f"These files hold {counted(written, 'essay')}, and learning how you score takes "
            f"{FEWEST_RATED} or more. Add the rest of the class, or use a saved model.",
        )
    text, source = (_wording(form, field) for field in ("text", "source"))
    prompt = (
        saved.prompt if saved else Prompt(LONE_PROMPT, text or found.text, source or found.source)
    )
    if not prompt.text:
        notes.append("The assignment’s wording was not given, so pasting it would earn credit.")
    ratings = ratings_in(corpus, scales, stated, notes)
    lone_name = Path(_name(files[0])).stem if len(files) == 1 else ""
    title = form.get("title") or lone_name or "Untitled assignment"
    card = Card(title=shorten(title, LONGEST_TITLE), prompt=prompt, scales=scales)
    folder.put(card, _essays(corpus, prompt, notes), Job(kind="reuse" if model else "pick"))
    folder.rate(ratings, teaches=True)
    if model:
        folder.borrow(model)


def sample_corpus() -> Corpus:
    return aesfeat.read_corpus(sample.ESSAYS, prompts=sample.PROMPTS, only_prompts=[SAMPLE_PROMPT])


def take_in_sample(folder: Folder) -> None:
    corpus = sample_corpus()
    (own,) = corpus.prompts.values()
    prompt, scales = Prompt(LONE_PROMPT, own.text), {LONE_TRAIT: own.known_scale}
    card = Card(title="Sample: a later start", prompt=prompt, scales=scales, is_sample=True)
    note = "The sample’s essays are model-written. They show the steps, and nothing of accuracy."
    folder.put(card, _essays(replace(corpus, decisions=()), prompt, [note]), Job(kind="pick"))


def saved_as(upload: UploadFile, folder: Path) -> Path:
    """Under enough of its own name for the readers and their messages."""
    name = re.sub(r"[^\w .()+,-]", "_", _name(upload))[-60:].strip(". ")
    path = folder / (name if name and not PureWindowsPath(name).is_reserved() else f"_{name}")
    path.touch(PRIVATE_FILE)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    return path


def _name(upload: UploadFile) -> str:
    return PureWindowsPath(upload.filename or "").name


def _packed(files: Sequence[UploadFile], folder: Path) -> Path:
    """As an archive, in which their names are data and never paths on this machine."""
    with zipfile.ZipFile(path := folder / "your files", "w") as archive:
        for upload in files:
            if (name := str(upload.filename)[-500:]).lower().endswith(".zip") and "/" not in name:
                raise FieldError(
                    "files", f"{shown(name)} is a zip. Give one zip, and nothing else."
                )
            if name in archive.NameToInfo:
                raise FieldError("files", f"Two files are named {shown(name)}. Rename one.")
            with archive.open(name, "w") as member:
                shutil.copyfileobj(upload.file, member)
    return path


def _read(
    files: Sequence[UploadFile], form: Mapping[str, str], scale: Scale | None, folder: Path
) -> tuple[Corpus, list[str]]:
    """Only the text is kept, and not the files."""
    with TemporaryDirectory(dir=folder) as name:
        place = Path(name)
        try:
            path = saved_as(files[0], place) if len(files) == 1 else _packed(files, place)
            corpus, notices = _read_on_scale(path, form, scale)
        except AesfeatError as error:
            raise FieldError.of(error, place, ESSAY_FIELDS) from error
    unread = {essay: for_the_page(cause, place) for essay, cause in corpus.unread.items()}
    decisions = tuple(for_the_page(decision, place) for decision in corpus.decisions)
    shown_elsewhere = ("--scale", *corpus.unread.values())
    notes = [for_the_page(n, place) for n in notices if not any(s in n for s in shown_elsewhere)]
    return replace(corpus, unread=unread, decisions=decisions), notes


def _read_on_scale(
    path: Path, form: Mapping[str, str], scale: Scale | None
) -> tuple[Corpus, list[str]]:
    """Numbers in the files that are off the scale do not keep the essays from being read."""
    columns: dict[str, Any] = {field: form.get(field) or None for field, _ in ESSAY_FIELDS.values()}
    try:
        with quietly() as context:
            return aesfeat.read_corpus(path, scale=scale, **columns), context.notices
    except AesfeatError:
        if scale is None or scale.levels:
            raise
    return _read_on_scale(path, form, None)


def _one_assignment(corpus: Corpus, part: str) -> Corpus:
    if part in corpus.prompts:
        corpus = corpus.on_prompts([part])
    if len(corpus.prompts) > 1 and part != EVERY_PART:
        message = (
            f"These files hold {len(corpus.prompts)} questions or folders. Choose what to score."
        )
        raise FieldError("part", message, list(corpus.prompts)[:100])
    if len(corpus) > MOST_ESSAYS:
        raise FieldError(
            "files",
            f"These files hold {len(corpus):,} essays, and the page takes {MOST_ESSAYS:,} at a "
            "time. Split them, or use `aesfeat score`.",
        )
    return corpus


def _essays(corpus: Corpus, prompt: Prompt, notes: list[str]) -> Essays:
    essays = tuple(Essay(essay.id, LONE_PROMPT, essay.text) for essay in corpus)
    bare = replace(corpus, essays=essays, prompts={LONE_PROMPT: prompt}, sources=(), labelled=())
    return Essays(corpus=bare, notes=notes)


def _wording(form: Mapping[str, str], field: str) -> str:
    if len(text := form.get(field, "")) > LONGEST_WORDING:
        raise FieldError(field, f"This is over {LONGEST_WORDING:,} characters. Shorten it.")
    return clean_text(text)
