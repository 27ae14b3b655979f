"""Moodle numbers a group's folder as it does a student's, so only the name tells them apart."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from difflib import SequenceMatcher

from aesfeat.corpora.platforms.layouts import Gradebook

LONGEST_NAME = 200
ALIKE = 0.8
"""Two spellings of a name share so much of their letters, though an archive has garbled some."""
_ANONYMOUS = {"participant", "participante", "teilnehmerin"}
_GROUP_WORDS = {"group", "team", "gruppe", "groupe", "equipe", "grupo", "equipo"}


def rows_despite_number(book: Gradebook, names: Mapping[str, str]) -> dict[str, list[int]]:
    """For essays that are not their number's: the rows of the group's members, if they are known.

    `names` are the folders', by essay ID.
    """
    if book.groups is None:
        return {}
    members, numbered = _members(book), {number: row for row, number in book.students.items()}
    found = {}
    for essay_id, name in names.items():
        number = essay_id.rpartition("/")[2]
        row = numbered.get(number)
        # The folder Team_3 may also be that of the group Team 3.
        if group := members.get(_letters(name)) or members.get(_letters(name + number)):
            found[essay_id] = group
        elif row is not None and not _is_one_person(name, book.names[row], bool(members)):
            found[essay_id] = []
    return found


def _members(book: Gradebook) -> dict[str, list[int]]:
    """Each group's rows. Two groups whose folders would bear one name have none."""
    named: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, group in enumerate(book.groups or ()):
        if _letters(group) and row in book.students:
            named[_letters(group)][group].append(row)
    return {key: groups.popitem()[1] for key, groups in named.items() if len(groups) == 1}


def _letters(name: str) -> str:
    """A folder's name lacks the accents and punctuation that a file system might refuse."""
    plain = unicodedata.normalize("NFKD", name[:LONGEST_NAME]).casefold()
    return "".join(filter(str.isalnum, plain))


def _is_one_person(folder: str, listed: str, has_groups: bool) -> bool:
    """Either name may be the fuller, and anonymous marking hides either."""
    own, theirs = (
        {word for word in map(_letters, re.split(r"[\s,\d-]+", name[:LONGEST_NAME])) if word}
        for name in (folder, listed)
    )
    if not theirs or theirs <= _ANONYMOUS:
        return bool(own & _ANONYMOUS) if has_groups else own.isdisjoint(_GROUP_WORDS)
    if own and (own <= theirs or theirs <= own or own <= {*_ANONYMOUS, "student"}):
        return True
    return SequenceMatcher(None, "".join(sorted(own)), "".join(sorted(theirs))).ratio() >= ALIKE
