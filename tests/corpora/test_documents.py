import io
import textwrap
import zipfile
import zlib

import pytest

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora import limits
from tests.observing import told

PARAGRAPHS = [
    "A later start",
    "School should start later, since tired students learn little in the first hour of the day "
    "and the buses could simply run an hour on. The café would be open by then.",
    "Some say that a late start ends the day late. Many of us work or mind a sister after class, "
    "so the school could try it for one term and compare the results with those of last year.",
]
ESSAY = "\n\n".join(PARAGRAPHS)
OFFICE = b"\xd0\xcf\x11\xe0" + bytes(500)


@pytest.fixture
def read(tmp_path):
    def text_of(data):
        (tmp_path / "essay").write_bytes(data.encode() if isinstance(data, str) else data)
        return read_corpus(tmp_path / "essay").texts[0]

    return text_of


def packed(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in parts.items():
            archive.writestr(name, data)
    return file.getvalue()


def word(body, chunk=None):
    parts = {"word/document.xml": f'<document xmlns="w"><body>{body}</body></document>'}
    link = '<Relationships><Relationship Id="c" Target="/word/chunk"/></Relationships>'
    others = {"word/_rels/document.xml.rels": link, "word/chunk": chunk} if chunk else {}
    return packed(parts | others)


def odt(body):
    content = f'<document-content xmlns="o">\n<body><text>{body}</text></body></document-content>'
    return packed({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def pdf(*pages, trailer=""):
    """A page is its drawing commands, or lines of (x, y, text) in Courier, 6 points a letter."""
    font = "<</Type/Font/Subtype/Type1/BaseFont/Courier/Encoding/WinAnsiEncoding>>"
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for page in pages:
        if isinstance(page, list):
            page = "\n".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET" for x, y, text in page)
        drawn = zlib.compress(page.encode("windows-1252")).decode("latin-1")
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F {font}>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Filter/FlateDecode/Length {len(drawn)}>>\nstream\n{drawn}\nendstream",
        ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R{trailer}>>\n%%EOF".encode("latin-1")


def typeset(indent=0, gap=0, pitch=12, per_page=4, header="Student {}", footer=""):
    lines = [
        (line, gap * (at == 0))
        for paragraph in PARAGRAPHS
        for at, line in enumerate(textwrap.wrap(paragraph, 50, initial_indent=" " * indent))
    ]
    pages = []
    for number, start in enumerate(range(0, len(lines), per_page), 1):
        y, page = 720, [(400, 750, header.format(number)), (290, 40, footer.format(number))]
        for line, above in lines[start : start + per_page]:
            y -= pitch + above
            page.append((72 + 6 * (len(line) - len(line.lstrip())), y, line.strip()))
        pages.append(page)
    return pdf(*pages)


def each(form):
    return "".join(map(form.format, PARAGRAPHS))


FORMS = {
    "a.txt": ESSAY.encode(),
    "a.docx": word(each("<p><r><tab/><t>{} </t></r></p><p/>")),
    "a.odt": odt(each("<p>{}</p>\n  ")),
    "a.rtf": (r"{\rtf1\ansi " + each("{}\\par\r\n") + "}").replace("é", r"\'e9").encode(),
    "textedit.rtf": (r"{\rtf1\ansi " + each("{}\\\n") + "}").replace("é", r"\u233?").encode(),
    "a.html": ("<title>T</title>" + each("<p>\n  {}\n</p>")).replace("e of", "e\nof").encode(),
    "really-a-page.doc": f"<html><style>p {{}}</style>{each('<div>{}</div>')}".encode("cp1252"),
    "indented.pdf": typeset(indent=5, pitch=24),
    "spaced.pdf": typeset(gap=8, header="English 10, term two", footer="Page {} of 3"),
    "unmarked.pdf": typeset(header="", footer="- {} -"),
    "one-page.pdf": typeset(gap=12, per_page=40, header="Student A"),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_essay(name, tmp_path):
    (tmp_path / name).write_bytes(FORMS[name])
    assert read_corpus(tmp_path / name).texts == [ESSAY]


def test_only_the_typesetters_hyphens_go(read):
    lines = [
        "Tired and hungry stu-",
        "dents have this long-",
        "term need, and a well-",
        "known one.",
    ]
    page = [(72, 750 - 12 * n, line) for n, line in enumerate(lines)]
    expected = "Tired and hungry students have this long-term need, and a well-known one."
    assert read(pdf(page)) == expected


def test_the_longest_essay_is_read_with_every_word_and_space_formatted_alone(read):
    run = "<r><rPr><rFonts/><color/><spacing/><sz/><szCs/></rPr><t>{}</t></r>"
    words = limits.ESSAY_CHARACTERS // 5
    assert read(word((run.format("word") + run.format(" ")) * words)).split() == ["word"] * words


PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"


def test_a_watermark_is_left_out_and_a_scanned_page_is_announced(read):
    essay = "It is my view that we should all be let in to read late at night."
    page = f"BT /F 10 Tf 72 700 Td ({essay}) Tj ET BT /F 40 Tf 1 1 -1 1 99 99 Tm (DRAFT) Tj ET"
    with told() as notices:
        assert read(pdf(page, PICTURE)) == essay
    assert notices[0].endswith("essay: any writing in the pictures on these pages is not read: 2.")
    with pytest.raises(AesfeatError, match="only a heading and a picture"):
        read(pdf(page.replace(essay, "Ann Lee, my essay"), PICTURE))


BOX = "<txbxContent><p><r><t>Boxed.</t></r></p></txbxContent>"
MHTML = (
    'MIME-Version: 1.0\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: '
    "text/html\nContent-Transfer-Encoding: quoted-printable\n\n<p>Caf=C3=A9 =\nopen.</p>\n--b--"
)


def either(choice, fallback):
    both = f"<Choice>{choice}</Choice><Fallback>{fallback}</Fallback>"
    return f"<r><AlternateContent>{both}</AlternateContent></r>"


def control(shows_placeholder, text):
    content = f"<sdtContent><r><t>{text}</t></r></sdtContent>"
    return f'<sdt><sdtPr><showingPlcHdr val="{shows_placeholder}"/></sdtPr>{content}</sdt>'


ODDITIES = [
    (word(f"<p>{control(1, 'Click here.')}{control(0, 'Typed.')}</p>"), "Typed."),
    (word(f"<p><r><t>On</t></r>{either(BOX, BOX)}<r><t>e.</t></r></p>"), "One.\n\nBoxed."),
    (word("<p>" + either('<symEx char="1F60A"/>', "<t>😊</t>") + '<sym char="F04A"/></p>'), "😊🙂"),
    (word('<altChunk id="c"/><p><t>End.</t></p>', "<html><p>A &amp; B</p>"), "A & B\n\nEnd."),
    (word('<altChunk id="c"/>', MHTML), "Café open."),
    (word('<altChunk id="c"/>', FORMS["a.docx"]), ESSAY),
    (odt('<p>A<s c="2"/>b<note><p>Note</p></note><line-break/>c</p>'), "A  b\nc"),
    (odt("<p>On<frame><text-box><p>Boxed.</p></text-box></frame>e.</p>"), "One.\n\nBoxed."),
    (
        odt('<style name="h"><look display="none"/></style><p>A<span style-name="h">b</span></p>'),
        "A",
    ),
    (r"{\rtf1{\header Me}A {\deleted sad }{\v hidden }\u-10179?\u-8694? \\par}", r"A 😊 \par"),
    (r'{\rtf1{\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{\ul here}}}.}', "here."),
    (r"{\rtf1 One.{\shp{\*\shpinst{\sp{\sn a}}{\shptxt Boxed.}}}}", "One.\n\nBoxed."),
    ('<html><div title="header"><div>Me</div>1</div>A<br>b<i style="display: none">c</i>', "A\nb"),
    ("<html><![if !x]><![odd]><pre>A\nb</pre>c\nd<script>1<2</script>", "A\nb\n\nc d"),
]


@pytest.mark.parametrize(("data", "text"), ODDITIES, ids=range(len(ODDITIES)))
def test_only_the_writing_is_read(data, text, read):
    assert read(data) == text


KEY = "<" + "ab" * 32 + ">"
REFUSED = [
    (
        "a.pdf",
        pdf(PICTURE + "BT /F 10 Tf 400 90 Td (Made with a phone) Tj ET"),
        "holds no text.*scan",
    ),
    (
        "a.pdf",
        pdf("", trailer=f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{KEY}/U{KEY}>>"),
        "password",
    ),
    ("a.pdf", FORMS["spaced.pdf"][:900], "damaged or cut short"),
    ("a.pdf", pdf(*[""] * 201), "201 pages, and the limit is 200"),
    ("a.pdf", b"\x89PNG\r\n", "is a picture"),
    ("a.pdf", FORMS["spaced.pdf"].replace(b"x\x9c", b"x\x9c\xff", 1), "damaged"),
    ("a.pdf", b"", "is empty"),
    ("a.docx", OFFICE + "WordDocument".encode("utf-16-le"), r"old \.doc"),
    ("a.docx", OFFICE + "EncryptedPackage".encode("utf-16-le"), "locked by a password"),
    ("a.docx", packed({"Index/Document.iwa": ""}), "Apple Pages.*Export"),
    ("a.docx", word("<p><r><blip/></r></p>"), "holds no text.*scan"),
    ("a.docx", word("<p/>" * limits.TAGS), "tags, and the limit"),
    ("a.docx", word("<p>"), "damaged"),
    ("a.rtf", FORMS["a.rtf"][:99], "cut short"),
    ("a.gdoc", b'{"doc_id": "1"}', "only a link"),
    ("a.html", b'<meta http-equiv="Refresh" content="0; url=x">Redirecting', "only a link"),
    ("a.heic", b"\0\0", "is a picture"),
    ("a.csv", b"version https://git-lfs.github.com/spec/v1\nsize 9", "Git LFS pointer.*lfs pull"),
]


@pytest.mark.parametrize(("name", "data", "cause"), REFUSED, ids=[r[2] for r in REFUSED])
def test_a_file_without_readable_text_is_given_its_cause(name, data, cause, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(AesfeatError, match=f"{name} .*{cause}"):
        read_corpus(tmp_path)


def test_a_pdf_that_outgrows_its_memory_is_refused_and_aesfeat_lives(monkeypatch, read):
    pytest.importorskip("resource")
    monkeypatch.setattr(limits, "PDF_MEMORY", 100_000_000)
    with pytest.raises(AesfeatError, match="limit of 100 MB"):
        read(pdf("BT /F 10 Tf " + "(a) Tj " * 1_000_000))
