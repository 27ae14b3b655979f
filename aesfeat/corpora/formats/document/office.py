"""Word and OpenDocument text, as it stands on the page, without headers, notes or comments."""

import re
from collections.abc import Callable, Container, Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from aesfeat.corpora import limits
from aesfeat.corpora.formats.document.markup import PARAGRAPH
from aesfeat.corpora.formats.document.refusals import SCAN
from aesfeat.corpora.formats.document.reviewers import Change, Tracked
from aesfeat.corpora.formats.files import File, UnreadableFile, explaining_damage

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
    return own + "".join(inside) + "\n" * (tag in ("p", "br", "tab"))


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
