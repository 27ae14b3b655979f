"""A teacher's files and form become an assignment."""

import re
import shutil
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from starlette.datastructures import UploadFile

import aesfeat
from aesfeat import AesfeatError, Corpus, Essay, Prompt, Scale
from aesfeat.corpora import sample
from aesfeat.corpora.corpus import LONE_PROMPT
from aesfeat.corpora.fields.ratings import fits, rating_of
from aesfeat.corpora.formats.cells import clean_text
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import best_first, parse_scale
from aesfeat.models.splits import FEWEST_RATED
from aesfeat.server.desk.store import Card, Essays, Folder, Job, Ratings
from aesfeat.server.desk.wording import ESSAY_FIELDS, FieldError, for_the_page, score_name
from aesfeat.support.messages import collect_notices, counted, shorten, shown

MOST_ESSAYS, MOST_TRAITS = 2000, 12
LONGEST_TRAIT, LONGEST_TITLE, LONGEST_WORDING = 40, 120, 100_000
LONE_TRAIT, EVERY_PART = "score", "*"
SAMPLE_PROMPT = "late_start"


def take_in(
    folder: Folder, form: Mapping[str, str], files: Sequence[UploadFile], model: Folder | None
) -> None:
    if not files:
        raise FieldError("files", "Choose the class’s essays, or drop them here.")
    saved = model.get(Card) if model else None
    scales = saved.scales if saved else _rubric(form)
    corpus, notes = _read(files, form, scales.get(LONE_TRAIT), folder.path)
    corpus = _one_assignment(corpus, form.get("part", ""))
    found = next(iter(corpus.prompts.values()))
    stated = found.scale if found.scale and not found.scale.inferred else None
    if not (scales := scales or ({LONE_TRAIT: stated} if stated else {})):
        raise FieldError("scale", "Give the scale that you mark on, such as 1 to 6.")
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
    ratings = _ratings_in(corpus, scales, stated, notes)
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
    with TemporaryDirectory(dir=folder) as name, collect_notices(mute=True) as notices:
        place = Path(name)
        try:
            corpus = aesfeat.read_corpus(
                saved_as(files[0], place) if len(files) == 1 else _packed(files, place),
                text_col=form.get("text_col") or None,
                id_col=form.get("id_col") or None,
                target=form.get("target") or None,
                scale=scale if scale and scale.levels else None,
            )
        except AesfeatError as error:
            raise FieldError.of(error, place, ESSAY_FIELDS) from error
    unread = {essay: for_the_page(cause, place) for essay, cause in corpus.unread.items()}
    decisions = tuple(for_the_page(decision, place) for decision in corpus.decisions)
    shown_elsewhere = ("--scale", *corpus.unread.values())
    notes = [for_the_page(n, place) for n in notices if not any(s in n for s in shown_elsewhere)]
    return replace(corpus, unread=unread, decisions=decisions), notes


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


def _rubric(form: Mapping[str, str]) -> dict[str, Scale]:
    """Each line of `traits` is a name, and after a colon any scale of its own."""
    common, scales = _scale(form.get("scale", ""), "scale"), dict[str, Scale]()
    lines = [line for line in form.get("traits", "").splitlines() if line.strip()]
    if len(lines) > MOST_TRAITS:
        raise FieldError("traits", f"Give at most {MOST_TRAITS} traits, a name to a line.")
    for line in lines:
        name, _, own = (part.strip(" \t-•*") for part in line.partition(":"))
        if not 0 < len(name) <= LONGEST_TRAIT or column_key(name) in map(column_key, scales):
            raise FieldError(
                "traits",
                f"{shown(line)}: each trait needs a name of its own, of up to {LONGEST_TRAIT} "
                "letters. Leave out the descriptions of its levels.",
            )
        if not (scale := _scale(line.partition(":")[2], "traits") if own else common):
            raise FieldError("scale", f"Give the scale of {shown(name)}, such as 1 to 4.")
        scales[name] = scale
    return scales or ({LONE_TRAIT: common} if common else {})


def _scale(written: str, field: str) -> Scale | None:
    steps = re.sub(r"\s*(\S+) to (\S+?),? (?:by|in steps of) ", r"\1:\2:", written[:2000], count=1)
    try:
        scale = parse_scale(steps) if steps.strip() else None
    except AesfeatError as error:
        raise FieldError(
            field,
            f"{shown(written.strip())} is not a scale. Write it as “1 to 6”, as “1 to 5 by 0.5”, "
            "or as levels from the lowest up, such as “D, C, B, A”.",
        ) from error
    if scale and (warning := best_first(scale)):
        raise FieldError(field, warning)
    return scale


def valid_rating(written: str, scale: Scale) -> float | None:
    """None if it is not on the scale."""
    value = rating_of(written, scale)
    return float(scale.snap(value)) if value is not None and fits(value, scale) else None


def _ratings_in(
    corpus: Corpus, scales: Mapping[str, Scale], stated: Scale | None, notes: list[str]
) -> Ratings:
    """Scores in the files count as the teacher's, if a whole column of them fits the scale."""
    columns: dict[str, dict[str, str]] = {}
    for essay in corpus:
        cells = {name: str(value) for name, value in essay.labels.items()}
        if essay.human is not None:
            own = score_name(corpus.prompts[essay.prompt].known_scale, essay.human)
            cells[LONE_TRAIT if len(scales) == 1 else str(corpus.target)] = own
        for name, cell in cells.items():
            columns.setdefault(column_key(name), {})[essay.id] = cell
    ratings: Ratings = {}
    for trait, scale in scales.items():
        lone = columns.get(LONE_TRAIT, {}) if len(scales) == 1 else {}
        if not (cells := columns.get(column_key(trait), lone)):
            continue
        fitting = {
            i: x for i, cell in cells.items() if (x := valid_rating(cell, scale)) is not None
        }
        found = f"The files hold {counted(len(cells), 'score')}"
        found += f" for {trait}" * (len(scales) > 1)
        is_out_of_more = cells is lone and stated and stated.maximum != scale.maximum
        if len(fitting) < len(cells) or is_out_of_more:
            notes.append(f"{found} on another scale, which are not used.")
        else:
            ratings[trait] = fitting
            notes.append(f"{found}, which count as your own.")
    return ratings
