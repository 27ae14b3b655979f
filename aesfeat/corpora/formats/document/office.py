"""Word and OpenDocument text, as it stands on the page, without headers, notes or comments."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.document.markup import PARAGRAPH
from aesfeat.corpora.formats.files import SCAN, File, UnreadableFile, explaining_damage
from aesfeat.corpora.formats.table import grouped
from aesfeat.support.messages import counted, first_few, notice, shown

_MAIN_PART = re.compile(r"word/document\d*\.xml")
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_CELL = _CHARACTERS["tc"] = "\0"
"""A table's cell starts a line, not a paragraph. No XML holds this mark."""
# Removed text, formatting (whose tab stops are not tabs), and the second copy of a text box.
_UNSEEN = frozenset(("del", "moveFrom", "pPr", "rPr", "Fallback"))
_SWITCHED_OFF_BY = {"r": "rPr/vanish", "tr": "trPr/del", "sdt": "sdtPr/showingPlcHdr"}
_WINGDINGS = {"F04A": "🙂", "F04B": "😐", "F04C": "🙁", "F0DF": "←", "F0E0": "→"}
"""What Word's AutoCorrect makes of :) and its kin."""
_INSERTIONS = ("ins", "moveTo")
_OPPOSITE = {"ins": "del", "del": "ins", "moveTo": "moveFrom", "moveFrom": "moveTo"}
_NOTHING = Element("")
_ODT_UNSEEN = {"tracked-changes", "note", "annotation", "placeholder", "title", "desc", "number"}

HEADING_CHARACTERS = 200
_TITLE = r"(?:mrs?|ms|mx|miss|dr|prof|professor|coach)\b\.?"
_STAFF = re.compile(rf"^{_TITLE}|teacher|instructor|tutor|reviewer|grader|\bmarker", re.IGNORECASE)
_NOBODY = re.compile(
    r"^$|\b(?:user|author|unknown|owner|admin\w*|student|guest|un-?named)\b|docx|microsoft|apache",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"^\W{0,3}(?:(?:teacher|instructor|tutor)\S* )?(?:comments?|feedback|grade|score|note) ?:|"
    r"\b(?:good|great|nice|excellent|strong) (?:job|work|start|effort|thesis|essay)[,.!]|"
    r"\bwell done[,.!]|\bsee me\b|\byour (?:\w+ )?(?:essay|thesis|paragraphs?|argument|evidence|"
    r"introduction|conclusion|claims?|draft|writing|spelling|sentences?)\b|^\W?(?:awk|frag|sp)\b",
    re.IGNORECASE,
)
_SHEET = re.compile(
    r"___|\b(?:directions|instructions|prompt|rubric) ?:|\byour (?:essay|response|answer)\b|"
    r"\bwrite an? (?:\S+ ){0,3}(?:essay|letter|story)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Change:
    author: str
    text: str
    is_insertion: bool


def read_word(file: File, read_chunk: Callable[[File], str], *, is_essay: bool = False) -> str:
    """Tracked changes are accepted, but in an essay only the writer's own."""

    def pieces(element: Element, boxes: list[Element]) -> Iterator[str]:
        tag = _local(element.tag)
        if tag in _UNSEEN or (tag in _SWITCHED_OFF_BY and _has(element, _SWITCHED_OFF_BY[tag])):
            return
        if tag == "txbxContent":
            boxes.extend(element)
            return
        if tag == "altChunk":
            part = targets[_attribute(element, "id")]
            yield read_chunk(File(f"{file.name}/{part}", _part(file, part))) + PARAGRAPH
        elif tag == "symEx":
            yield chr(int(_attribute(element, "char"), 16))
        elif tag == "sym":
            yield _WINGDINGS.get(_attribute(element, "char").upper(), "")
        yield (element.text or "") if tag in ("t", "delText") else _CHARACTERS.get(tag, "")
        boxes = [] if tag == "p" else boxes
        for child in element:
            yield from pieces(child, boxes)
        if tag == "p":
            # Deleting a paragraph's mark joins it to the next.
            if not any(_has(element, f"pPr/rPr/{gone}") for gone in ("del", "moveFrom")):
                yield PARAGRAPH
            yield from (piece for box in boxes for piece in pieces(box, []))

    with explaining_damage(file.name, ParseError, LookupError, StopIteration, OverflowError):
        main = next(filter(_MAIN_PART.fullmatch, file.archive.namelist()))
        root, targets = _xml(file, main), {}
        if is_essay:
            _undo_reviewers(file, root)
        if chunks := root.findall(".//{*}altChunk"):
            limits.check_document(len(chunks), limits.CHUNKS, file.name, "embedded documents")
            for link in _xml(file, main.replace("/", "/_rels/") + ".rels"):
                path = link.attrib["Target"]
                targets[link.get("Id")] = path[1:] if path.startswith("/") else f"word/{path}"
        text = "\n".join(part.rstrip() for part in "".join(pieces(root, [])).split(_CELL))
        return _unless_scan(file, text, root.find(".//{*}blip"))


def _undo_reviewers(file: File, root: Element) -> None:
    """Their insertions become deletions, and their deletions insertions."""
    marks = [element for element in root.iter() if _local(element.tag) in _OPPOSITE]
    if not marks:
        return
    changes = [
        Change(_attribute(m, "author"), _word_text(m, _OPPOSITE), _local(m.tag) in _INSERTIONS)
        for m in marks
    ]
    comments = _optional_xml(file, "word/comments.xml")
    creator = _optional_xml(file, "docProps/core.xml").findtext("{*}creator", "")
    commenters = {_attribute(comment, "author") for comment in comments}
    untracked = _word_text(root, _INSERTIONS)
    reviewers = Tracked(file.name, changes, untracked, creator, commenters).reviewers()
    for mark, change in zip(marks, changes, strict=True):
        if change.author in reviewers:
            mark.tag = _OPPOSITE[_local(mark.tag)]


def _word_text(element: Element, without: Container[str]) -> str:
    """Roughly, and without these kinds of change inside it."""
    tag = _local(element.tag)
    inside = (_word_text(child, without) for child in element if _local(child.tag) not in without)
    own = (element.text or "") if tag in ("t", "delText") else ""
    return own + "".join(inside) + ("\n" if tag in ("p", "br", "tab") else "")


def is_odt(file: File) -> bool:
    is_packed = file.data.startswith(b"PK\x03\x04") and "mimetype" in file.archive.namelist()
    return is_packed and b"opendocument.text" in _part(file, "mimetype")


def read_odt(file: File, *, is_essay: bool = False) -> str:
    def pieces(element: Element, boxes: list[Element] | None) -> Iterator[str | Element]:
        """`boxes` is None outside a paragraph, where white space only lays out the markup."""
        tag = _local(element.tag)
        if tag in _ODT_UNSEEN or _attribute(element, "style-name") in hidden:
            return
        if tag in ("change", "change-start", "change-end"):
            yield element
        if tag == "frame" and boxes is not None:
            boxes.extend(element.iterfind("{*}text-box"))
            return
        spaces = " " * min(int(_attribute(element, "c") or 1), 100)
        yield {"s": spaces, "tab": "\t", "line-break": "\n"}.get(tag, "")
        boxes = [] if tag in ("p", "h") else boxes
        yield "" if boxes is None else re.sub("[ \t\n]+", " ", element.text or "")
        for child in element:
            yield from pieces(child, boxes)
            yield "" if boxes is None else re.sub("[ \t\n]+", " ", child.tail or "")
        if tag in ("p", "h"):
            yield PARAGRAPH
            yield from (piece for box in boxes or () for piece in pieces(box, None))

    with explaining_damage(file.name, ParseError, LookupError):
        root = _xml(file, "content.xml")
        hidden = {
            _attribute(style, "name")
            for style in root.iterfind(".//{*}style")
            if any(_attribute(looks, "display") == "none" for looks in style)
        }
        stretches = list(_odt_stretches(root, lambda element: pieces(element, None)))
        changes = [stretch for stretch in stretches if isinstance(stretch, Change)]
        reviewers: set[str] = set()
        if is_essay and changes:
            untracked = "".join(_as_read(stretch, undone=True) for stretch in stretches)
            creator = _optional_xml(file, "meta.xml").findtext(".//{*}initial-creator", "")
            notes = root.iterfind(".//{*}annotation/{*}creator")
            commenters = {note.text or "" for note in notes}
            reviewers = Tracked(file.name, changes, untracked, creator, commenters).reviewers()
        read = (_as_read(s, isinstance(s, Change) and s.author in reviewers) for s in stretches)
        return _unless_scan(file, "".join(read), root.find(".//{*}image"))


def _odt_stretches(
    root: Element, pieces: Callable[[Element], Iterator[str | Element]]
) -> Iterator[str | Change]:
    """An insertion lies between two marks. A deletion's mark names text that is kept elsewhere."""
    regions = {_attribute(r, "id"): r for r in root.iterfind(".//{*}changed-region")}
    author: str | None = None
    for piece in pieces(root):
        if isinstance(piece, str):
            yield piece if author is None else Change(author, piece, True)
        elif _local(piece.tag) == "change-end":
            author = None
        elif _local(piece.tag) == "change-start":
            region = regions.get(_attribute(piece, "change-id"), _NOTHING)
            author = region.findtext("{*}insertion/{*}change-info/{*}creator")
        else:
            region = regions.pop(_attribute(piece, "change-id"), _NOTHING)
            gone = (p for p in region.iterfind("{*}deletion/*") if _local(p.tag) != "change-info")
            text = "".join(piece for p in gone for piece in pieces(p) if isinstance(piece, str))
            yield Change(region.findtext(".//{*}creator", ""), text.removesuffix(PARAGRAPH), False)


def _as_read(stretch: str | Change, undone: bool) -> str:
    if isinstance(stretch, str):
        return stretch
    return stretch.text if stretch.is_insertion != undone else ""


def _unless_scan(file: File, text: str, picture: Element | None) -> str:
    if picture is not None and not text.strip():
        raise UnreadableFile(f"{file.name} {SCAN}")
    return text


def _part(file: File, name: str) -> bytes:
    size = file.archive.getinfo(name).file_size
    limits.check_document(size, limits.MARKUP_BYTES, file.name, "bytes of markup")
    with explaining_damage(file.name):
        return file.archive.read(name)


def _xml(file: File, name: str) -> Element:
    markup = _part(file, name)
    limits.check_document(markup.count(b"<"), limits.TAGS, file.name, "tags")
    return fromstring(markup)


def _optional_xml(file: File, name: str) -> Element:
    """An essay is read even if what the file says about it is missing or damaged."""
    try:
        return _xml(file, name)
    except (KeyError, ParseError):
        return _NOTHING


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if _local(key) == name), "")


def _has(element: Element, path: str) -> bool:
    found = element.find("/".join(f"{{*}}{step}" for step in path.split("/")))
    return found is not None and _attribute(found, "val") not in ("0", "false", "off")


@dataclass(frozen=True)
class Tracked:
    """What a document says of who wrote it. Where nothing shows it, a change is the writer's."""

    file_name: str
    changes: Sequence[Change]
    untracked: str
    """The text that nobody's insertion holds."""
    creator: str
    commenters: Collection[str]

    def reviewers(self) -> set[str]:
        """The authors whose changes are to be undone, of which the user is told."""
        pieces = grouped((c.author, c.text) for c in self.changes if c.is_insertion)
        inserted = {a: " ".join(pieces[a]) for a in dict.fromkeys(c.author for c in self.changes)}
        sizes = Counter({author: len(text.split()) for author, text in inserted.items()})
        busiest, most = sizes.most_common(1)[0]
        share = most / max(most + len(self.untracked.split()), 1)
        verdicts = {
            a: self._is_writer(a, text, share if a == busiest else 0)
            for a, text in inserted.items()
        }
        # On the teacher's template, the creator is the teacher.
        knows_creator = not (
            _NOBODY.search(self.creator)
            or self._is_staff(self.creator)
            or _SHEET.search(self.untracked)
        )
        is_known = knows_creator or True in verdicts.values()
        found = {
            author
            for author, verdict in verdicts.items()
            if verdict is False
            or (verdict is None and self._is_outsider(author, is_known, knows_creator))
        }
        self._tell(found)
        return found

    def _is_writer(self, author: str, inserted: str, share: float) -> bool | None:
        """By their name and what they inserted, which is this `share` of the text."""
        if _is_remark(inserted) and (share < 1 or self._is_staff(author)):
            return False
        if self._is_staff(author):
            return share > 0.75  # A student may write on a parent's computer.
        # The folder's name may be the teacher's.
        named = f"{PurePath(self.file_name).name} {self.untracked[:HEADING_CHARACTERS]}"
        return True if share > 0.5 or _is_named(author, named) else None

    def _is_outsider(self, author: str, is_known: bool, knows_creator: bool) -> bool:
        """`is_known` says that the file names its writer."""
        if knows_creator and (_is_named(author, self.creator) or _is_named(self.creator, author)):
            return False
        return not _NOBODY.search(author) and (is_known or author in self.commenters)

    def _is_staff(self, name: str) -> bool:
        """By the name itself, or by a title before it in the heading."""
        heading = self.untracked[:HEADING_CHARACTERS].lower()
        titled = re.findall(rf"\b{_TITLE} ?(\w+)(?: (\w+))?", heading)
        surname = name.lower().split()[-1:]
        return bool(_STAFF.search(name)) or any(s in pair for pair in titled for s in surname)

    def _tell(self, reviewers: Collection[str]) -> None:
        said = []
        for is_insertion, done in ((True, "inserted, left out"), (False, "deleted, kept")):
            own = (c for c in self.changes if c.author in reviewers)
            if words := " ".join(c.text for c in own if c.is_insertion == is_insertion).split():
                said.append(f"{counted(len(words), 'word')} {done}: {shown(' '.join(words))}")
        if said:
            names = first_few(map(shown, sorted(reviewers)))
            notice(
                f"{self.file_name} is read without the tracked changes of {names}, who does not "
                f"seem to be its writer ({'; '.join(said)}). If they are the student's own, accept "
                "them in the file."
            )


def _is_remark(inserted: str) -> bool:
    """Whether it speaks to the writer about the essay, and does so throughout."""
    return 60 * len(_REMARK.findall(inserted)) >= len(inserted.split()) > 0


def _is_named(person: str, text: str) -> bool:
    """Each part of the name is in the text, perhaps run together, as in a file's name."""
    parts = re.findall(r"[^\W\d_]{2,}", person[:HEADING_CHARACTERS].lower())
    words = re.findall(r"[^\W\d_]+", text[: 2 * HEADING_CHARACTERS].lower())
    is_run_together = len(parts) > 1 and all(part in "".join(words) for part in parts)
    return bool(parts) and (is_run_together or set(parts) <= set(words))
