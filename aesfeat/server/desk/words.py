"""The teacher's own words: changing a student's feedback, and a comment for the whole class."""

from collections import Counter

from fastapi import APIRouter

from aesfeat import AesfeatError
from aesfeat.server.desk.documents import Words
from aesfeat.server.desk.forms import Answer, Assignment, EssayId, Form
from aesfeat.server.desk.store import Missing
from aesfeat.workflows import editable

REDRAWN = {"go": "#feedback"}
router = APIRouter()


@router.post("/assignments/{key}/essays/{number}/words")
def reword(folder: Assignment, essay: EssayId, form: Form) -> Answer:
    """`remark` is a key of the library's. `do` is what a button asks for, beyond saving `text`."""
    remark, text, do = (form.fields.get(name, "") for name in ("remark", "text", "do"))
    with folder.together():
        rows, words = {row.essay.id: row for row in folder.marks().essays}, folder.words()
        if essay not in rows:
            raise Missing
        said, edits = rows[essay].unedited, words.edits.setdefault(essay, {})
        edits.pop(remark, None)
        originals = {one.key: one.original for one in editable(said, edits)}
        if do == "remove":
            edits[remark] = ""
        elif do != "restore" and text != originals.get(remark, ""):
            edits[remark] = text
        editable(said, edits)  # It refuses what it could not show.
        if do == "share":
            if not text:
                raise AesfeatError("Write the comment first.", option="text")
            _share(words, remark, text, [i for i, row in rows.items() if not row.unedited.passages])
        elif do == "unshare":
            for own in words.edits.values():
                if own.get(remark) == text:
                    del own[remark]
        folder.put(words)
    return REDRAWN if do else {"saved": text}


def _share(words: Words, remark: str, text: str, essays: list[str]) -> None:
    """It replaces the wording that the class had, but not one student's own, or a removal."""
    had = Counter(own.get(remark) for own in words.edits.values())
    for essay in essays:
        own = words.edits.setdefault(essay, {})
        is_free = remark not in own or (own[remark] and had[own[remark]] > 1)
        if is_free and text not in own.values():
            own[remark] = text
