"""The public corpora that aesfeat knows: their columns, scales and folders."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from aesfeat.corpora.corpus import Prompt
from aesfeat.corpora.formats import FileOptions, read_file
from aesfeat.corpora.formats.document import read_member
from aesfeat.corpora.formats.files import Member
from aesfeat.corpora.formats.table import Table
from aesfeat.corpora.names import column_key
from aesfeat.corpora.scale import Scale, level_scale
from aesfeat.support.messages import AesfeatError, option, told

ScaleOf = Callable[[str, str], Scale | None]
"""The scale of a target column on a prompt, if the corpus defines it."""
_ICLE_HEADING = re.compile(r"\s*<\s*ICLE[-_ ][^>\n]*>", re.IGNORECASE)
# These stand for quotations, references and illegible words that the compilers removed.
_ICLE_MARKER = re.compile(r"[ \t]*<[R*?]>")
TOEFL_INDEX, TOEFL_RESPONSES = "index.csv", "responses/original"
_TOEFL_COLUMNS = ["Filename", "Prompt", "Language", "Score Level"]
_TOEFL_PARTS = {"index-training.csv": "train", "index-dev.csv": "tune", "index-test.csv": "test"}


@dataclass(frozen=True)
class KnownCorpus:
    name: str
    signature: tuple[str, ...]
    """Columns that, together, only this corpus has."""
    prompt: str
    target: str
    scale_of: ScaleOf
    groups: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    """The independent ratings behind `target`."""
    summed_prompts: tuple[str, ...] = ()
    """Prompts on which `target` is the sum of two ratings."""
    prompt_is_text: bool = False
    repeats_essays: bool = False


_ASAP_HOLISTIC = {"1": (2, 12), "2": (1, 6), "3": (0, 3), "4": (0, 3)}
_ASAP_HOLISTIC |= {"5": (0, 4), "6": (0, 4), "7": (0, 30), "8": (0, 60)}
_ASAP_ONE_RATER = _ASAP_HOLISTIC | {"1": (1, 6), "7": (0, 15), "8": (0, 30)}
_ASAP_WORD_TRAITS = {"1": (1, 6), "2": (1, 6), "8": (2, 12)}
_ASAP_ESSAY_TRAITS = _ASAP_WORD_TRAITS | {"7": (0, 6)}
_ASAP_SOURCE_TRAITS = {prompt: _ASAP_HOLISTIC[prompt] for prompt in "3456"}
_ASAP_RANGES = {
    **dict.fromkeys(("domain1score", "overall"), _ASAP_HOLISTIC),
    "rater1domain1": _ASAP_ONE_RATER,
    "rater2domain1": _ASAP_ONE_RATER,
    "domain2score": {"2": (1, 4)},
    "content": _ASAP_ESSAY_TRAITS | _ASAP_SOURCE_TRAITS,
    **dict.fromkeys(("organization", "conventions"), _ASAP_ESSAY_TRAITS),
    **dict.fromkeys(("wordchoice", "sentencefluency"), _ASAP_WORD_TRAITS),
    "style": {"7": (0, 6)},
    "voice": {"8": (2, 12)},
    **dict.fromkeys(("promptadherence", "language", "narrativity"), _ASAP_SOURCE_TRAITS),
}


def _asap_scale(target: str, prompt: str) -> Scale | None:
    ends = _ASAP_RANGES.get(column_key(target), {}).get(prompt)
    return Scale(float(ends[0]), float(ends[1])) if ends else None


def _one_scale(scale: Scale, targets: str) -> ScaleOf:
    keys = {column_key(target) for target in targets.split(",")}
    return lambda target, prompt: scale if column_key(target) in keys else None


_ELLIPSE_TARGETS = "Overall, Cohesion, Syntax, Vocabulary, Phraseology, Grammar, Conventions"
_ICLE_TARGETS = (
    "score, Overall, Adherence to Prompt, Clarity of Thesis, Strength of Argument, Development, "
    "Organization, Coherence, Cohesion, Sentence Structure, Vocabulary, Technical Quality"
)
_WRITERS = ("gender", "race_ethnicity", "ell_status", "economically_disadvantaged")
_WRITERS_AND_NEEDS = (*_WRITERS, "student_disability_status")

KNOWN_CORPORA = (
    KnownCorpus(
        "ASAP",
        signature=("essay_id", "essay_set", "essay"),
        prompt="essay_set",
        target="domain1_score",
        scale_of=_asap_scale,
        raters=("rater1_domain1", "rater2_domain1"),
        summed_prompts=("1", "7", "8"),
    ),
    KnownCorpus(
        "ELLIPSE",
        signature=("text_id_kaggle", "full_text", "prompt"),
        prompt="prompt",
        target="Overall",
        scale_of=_one_scale(Scale(1.0, 5.0, 0.5), _ELLIPSE_TARGETS),
        groups=("gender", "race_ethnicity", "SES"),
        prompt_is_text=True,
    ),
    KnownCorpus(
        "PERSUADE 2.0",
        signature=("essay_id_comp", "full_text", "prompt_name"),
        prompt="prompt_name",
        target="holistic_essay_score",
        scale_of=_one_scale(Scale(1.0, 6.0), "holistic_essay_score"),
        groups=_WRITERS_AND_NEEDS,
        repeats_essays=True,
    ),
    KnownCorpus(
        "ASAP 2.0",
        signature=("essay_id", "full_text", "assignment", "prompt_name"),
        prompt="prompt_name",
        target="score",
        scale_of=_one_scale(Scale(1.0, 6.0), "score"),
        groups=_WRITERS_AND_NEEDS,
    ),
    KnownCorpus(
        "TOEFL11",
        signature=("Filename", "Prompt", "Score Level", "Language"),
        prompt="Prompt",
        target="Score Level",
        scale_of=_one_scale(level_scale(("low", "medium", "high")), "Score Level"),
        groups=("Language",),
    ),
    KnownCorpus(
        "ICLE",
        signature=("File name", "Native language", "Title"),
        prompt="Title",
        target="Overall",
        scale_of=_one_scale(Scale(1.0, 4.0, 0.5), _ICLE_TARGETS),
        groups=("Native language",),
        prompt_is_text=True,
    ),
)


def recognise(table: Table) -> KnownCorpus | None:
    keys = {column_key(column) for column in table.columns}
    return next((k for k in KNOWN_CORPORA if keys >= set(map(column_key, k.signature))), None)


def clean_icle(table: Table) -> bool:
    """If a folder's table of IDs and essays is ICLE, takes the codes out and says so."""
    if sum(bool(_ICLE_HEADING.match(text)) for _, text in table.rows) * 2 <= len(table):
        return False
    for row in table.rows:
        heading = _ICLE_HEADING.match(row[1])
        row[1] = _ICLE_MARKER.sub("", row[1][heading.end() if heading else 0 :]).strip()
    # The columns of metadata.csv, which fills them if it is there.
    table.columns[0] = "File name"
    for column in ("Native language", "Title"):
        table.add_column(column, [""] * len(table))
    table.decisions.append("Removed ICLE's first lines and its markers <R>, <*> and <?>.")
    return True


def read_toefl11(
    members: Sequence[Member], name: str
) -> tuple[Table, list[Prompt], list[str]] | None:
    """If these files are TOEFL11: its essays, its prompts and the files left unread."""
    unread = {member.path: member for member in members}
    folders = {path.parent for path in unread}
    roots = [path.parent for path in unread if path.name in (TOEFL_INDEX, *_TOEFL_PARTS)]
    if (root := next((r for r in roots if r / TOEFL_RESPONSES in folders), None)) is None:
        return None
    listed: dict[str, list[str]] = {}
    places: dict[str, str] = {}
    for file, part in {TOEFL_INDEX: "", **_TOEFL_PARTS}.items():
        if member := unread.pop(root / file, None):
            index = _read_toefl_index(member)
            for row, given in enumerate(zip(*map(index.column, _TOEFL_COLUMNS), strict=True)):
                listed.setdefault(given[0].strip(), [*given, ""])[-1] = part
                places.setdefault(given[0].strip(), index.place(row))
    for response, cells in listed.items():
        if (member := unread.pop(root / TOEFL_RESPONSES / response, None)) is None:
            raise AesfeatError(
                f"{places[response]} lists {response}, which is not in {TOEFL_RESPONSES}. "
                "Restore the file, or delete the line."
            )
        cells[:] = member.path.stem, *cells[1:], read_member(member)
    table = Table(name, [*_TOEFL_COLUMNS, "split", "essay"], [*listed.values()], [*places.values()])
    official = f"Its official split is {option('split_col', 'split')}."
    table.decisions.append(told(f"Read {name} by its index.", official))
    texts = [unread.pop(path) for path in list(unread) if path.match(str(root / "prompts/*.txt"))]
    # The release holds every response a second time, tokenised.
    copies = root / "responses/tokenized"
    left = dict.fromkeys(str(copies if path.parent == copies else path) for path in unread)
    return table, [Prompt(text.path.stem, read_member(text)) for text in texts], list(left)


def _read_toefl_index(member: Member) -> Table:
    index = read_file(member.load(), FileOptions(delimiter=","))
    if index.find(_TOEFL_COLUMNS[:1]) is None and (width := len(index.columns)) in (3, 4):
        index.name_columns([name for name in _TOEFL_COLUMNS if name != "Language" or width == 4])
    if index.find(["Language"]) is None:
        index.add_column("Language", [""] * len(index))
    return index
