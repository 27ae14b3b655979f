"""Blackboard's download of an assignment, in which each attempt has a receipt."""

import re
from dataclasses import replace

from aesfeat.corpora import limits
from aesfeat.corpora.formats.files import read_text, shared_depth
from aesfeat.corpora.platforms.layouts import Download, Submission
from aesfeat.support.messages import AesfeatError

LONGEST_STAND_IN = 20
"""In words. Where nothing was typed, a sentence in the teacher's language says so."""
_NAME = re.compile(r"[^\n:：]{1,30}[:：] ?([^\n]{0,200}?)(?: ?\(([^()\n]+)\))? *\n")
_HEADINGS = (
    re.compile(r"\n(?:Submission Field|Comments|Files): *\n"),
    re.compile(r"\n\n[^\n<:：]{1,40}[:：] *\n"),
)
_NOTHING = re.compile(r"There (?:is|are) no student [\w ]+\.?")


def _with_receipts(found: list[Submission]) -> list[Submission]:
    """A file's name joins the assignment and the login, and either may hold an underscore."""
    read = [one if one.parts["file"] else _read_receipt(one) for one in found]
    named = {one.parts["id"]: one for one in read if one.student}
    if not named and any(one.parts["word"] != "attempt" for one in found):
        return []
    shared = shared_depth(one.parts["id"].split("_")[:-1] for one in found)
    submissions = []
    for one in read:
        whole, receipt = one.parts["id"], named.get(one.parts["id"], one)
        login = receipt.id if whole.endswith(f"_{receipt.id}") else whole.split("_", shared)[-1]
        title = whole.removesuffix(login).removesuffix("_")
        submissions.append(replace(one, id=login, student=receipt.student, question=title))
    return submissions


def _read_receipt(one: Submission) -> Submission:
    """It has the student's name, then any typed text, a comment, and the list of files."""
    try:
        receipt, _ = read_text(one.member.load(limits.TEXT_BYTES), None)
    except AesfeatError:
        return one  # The cause is given when it is read as an essay.
    name, (english, other) = _NAME.match(receipt), _HEADINGS
    is_english = "\nSubmission Field:" in receipt
    headings = list((english if is_english else other).finditer(f"{receipt}\n"))
    if not name or len(headings) < 2:
        return replace(one, text="", refusal="is a receipt of a kind that aesfeat doesn't know.")
    comments, files = headings[-2:] if len(headings) > 2 else (headings[1], None)
    text = receipt[headings[0].end() : comments.start()].strip()
    note = receipt[comments.end() : files and files.start()].strip()
    is_stand_in = not is_english and "<" not in text and len(text.split()) <= LONGEST_STAND_IN
    text, note = ("" if _NOTHING.fullmatch(part) else part for part in (text, note))
    typed = replace(one, text="" if is_stand_in else text, note=note)
    label = f"{one.parts['date']} (typed)"
    return replace(typed, id=name[2] or one.id, student=name[1], label=label)


DOWNLOAD = Download(
    "Blackboard",
    [
        r"(?P<id>[^/]+?_[^/]+?)_(?P<word>[^\W\d_]+)_(?P<date>\d{4}(?:-\d\d){5})"
        r"(?:\.txt$|_(?P<file>.+))"
    ],
    _with_receipts,
)
