"""A reviewer's tracked changes are undone, and the writer's own count. Model-written texts."""

import zipfile

import pytest

from aesfeat import read_corpus
from tests.observing import told

ESSAY = (
    "School gardens teach more than a textbook can. Last spring our class grew beans behind the "
    "gym, and we measured them every day until the term was over."
)
MORE = "The seeds were cheap, and parents lent us the tools."
REMARK = "You take a clear side, but your second paragraph needs a source."
SHEET = "Directions: " + "Argue for or against a school garden, and give reasons. " * 6
TOVA, QUILL = "Tova Marchetti", "Ana Quill"


def run(text, tag="t"):
    return f"<w:r><w:{tag}>{text}</w:{tag}></w:r>"


def by(author, change, inside=""):
    return f'<w:{change} w:author="{author}">{inside}</w:{change}>'


def paragraph(*inside, mark=""):
    return f"<w:p><w:pPr><w:rPr>{mark}</w:rPr></w:pPr>{''.join(inside)}</w:p>"


def word_file(path, *paragraphs, creator=None, commenter=None):
    with zipfile.ZipFile(path, "w") as file:
        body = "".join(paragraphs)
        file.writestr("word/document.xml", f'<w:document xmlns:w="w">{body}</w:document>')
        if creator:
            core = f'<core xmlns:dc="dc"><dc:creator>{creator}</dc:creator></core>'
            file.writestr("docProps/core.xml", core)
        if commenter:
            file.writestr("word/comments.xml", f'<c xmlns:w="w">{by(commenter, "comment")}</c>')
    return path


def read(path):
    with told() as notices:
        (text,) = read_corpus(path).texts
    return text, " ".join(said for said in notices if "tracked" in said)


@pytest.mark.parametrize(
    ("untracked", "author", "inserted", "about", "counts"),
    [
        (ESSAY, "Teacher", MORE, {}, False),
        (ESSAY, "Ms. Quill", MORE, {"creator": "Ms. Quill"}, False),
        (ESSAY, QUILL, MORE, {"creator": TOVA}, False),
        (ESSAY, QUILL, MORE, {"commenter": QUILL}, False),
        (ESSAY, QUILL, REMARK, {}, False),
        (ESSAY, QUILL, REMARK, {"creator": QUILL}, False),
        ("Gardens are good.", QUILL, REMARK, {}, False),
        (f"Dr. Quill, room 4. {ESSAY}", QUILL, MORE, {"creator": QUILL}, False),
        (ESSAY, TOVA, MORE, {}, True),
        (ESSAY, TOVA, MORE, {"creator": "Marchetti, Tova", "commenter": TOVA}, True),
        (ESSAY, TOVA, MORE, {"creator": "Ms. Quill"}, True),
        (ESSAY, TOVA, MORE, {"creator": "Microsoft Office User"}, True),
        (f"{TOVA}, room 4. {ESSAY}", TOVA, MORE, {"creator": QUILL}, True),
        (SHEET, TOVA, ESSAY, {"creator": QUILL}, True),
        ("Gardens", TOVA, ESSAY, {"creator": QUILL}, True),
        ("Gardens", "Dr. Marchetti", ESSAY, {}, True),
    ],
)
def test_only_the_writers_insertions_count(tmp_path, untracked, author, inserted, about, counts):
    added = paragraph(by(author, "ins", run(inserted)))
    text, said = read(word_file(tmp_path / "a.docx", paragraph(run(untracked)), added, **about))
    assert text == untracked.strip() + f"\n\n{inserted}" * counts
    assert said == "" if counts else (author in said and inserted[:40] in said)


def test_a_file_named_after_the_author_is_theirs(tmp_path):
    added = paragraph(run(ESSAY), by(TOVA, "ins", run(f" {MORE}")))
    path = word_file(tmp_path / "marchettitova_12.docx", added, creator=QUILL)
    assert read(path) == (f"{ESSAY} {MORE}", "")


def test_a_reviewers_changes_are_undone_in_an_essay_that_was_written_with_tracking_on(tmp_path):
    crossed_out = by(TOVA, "ins", by(QUILL, "del", run("Their great. ", "delText")))
    first = paragraph(
        by(TOVA, "ins", run(ESSAY) + by(TOVA, "del", run(" Um.", "delText"))),
        mark=by(QUILL, "del"),
    )
    split = paragraph(crossed_out, by(QUILL, "ins", run("They are great. ")), mark=by(QUILL, "ins"))
    word_file(tmp_path / "a.docx", first, split, paragraph(by(TOVA, "ins", run(MORE))))
    text, said = read(tmp_path)
    assert text == f"{ESSAY}\n\nTheir great. {MORE}"
    assert "3 words inserted, left out: 'They are great.'" in said
    assert "2 words deleted, kept: 'Their great.'" in said


def test_a_teachers_changes_to_the_prompt_count(tmp_path):
    (tmp_path / "a.txt").write_text(ESSAY)
    word_file(tmp_path / "prompt.docx", paragraph(run("Why dig"), by("Teacher", "ins", run("?"))))
    assert [prompt.text for prompt in read_corpus(tmp_path).prompts.values()] == ["Why dig?"]


@pytest.mark.parametrize(
    ("author", "expected"), [(TOVA, f"{ESSAY} It was good."), (QUILL, f"{ESSAY} It was fun.")]
)
def test_opendocument(tmp_path, author, expected):
    info = f"<change-info><creator>{author}</creator></change-info>"
    content = (
        f'<text><tracked-changes><changed-region id="1"><deletion>{info}<p>fun</p></deletion>'
        f'</changed-region><changed-region id="2"><insertion>{info}</insertion></changed-region>'
        f'</tracked-changes><p>{ESSAY} It was <change change-id="1"/><change-start change-id="2"/>'
        'good<change-end change-id="2"/>.</p></text>'
    )
    with zipfile.ZipFile(tmp_path / "a.odt", "w") as file:
        file.writestr("mimetype", "application/vnd.oasis.opendocument.text")
        file.writestr("content.xml", content)
        file.writestr("meta.xml", f"<meta><initial-creator>{TOVA}</initial-creator></meta>")
    text, said = read(tmp_path)
    assert (text, bool(said)) == (expected, author == QUILL)
