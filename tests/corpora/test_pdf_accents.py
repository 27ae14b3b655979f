"""TeX draws an accent as a sign of its own, before or after its letter."""

import zlib

import pytest

from aesfeat import read_corpus

SIGNS = "´`ˆ¨˜¯˘˙˚˝ˇ¸˛ı"
THEIR_NAMES = (
    "/acute/grave/circumflex/dieresis/tilde/macron/breve/dotaccent/ring/hungarumlaut/caron"
    "/cedilla/ogonek/dotlessi"
)
CODES = {ord(sign): code for code, sign in enumerate(SIGNS, 128)}
TRIPLES = "é´e á´a à`a ôˆo ü¨u ñ˜n ō¯o ğ˘g ż˙z å˚a ő˝o řˇr ç¸c ę˛e ï¨ı í´ı Ç¸C É´E Ü¨U ŠˇS À`A"
ACCENTED = {shown: (sign, base) for shown, sign, base in [*TRIPLES.split(), "ḥ.h", "ḵ¯k"]}
RISES = {"É": 2.5, "Ü": 2.5, "Š": 2.5, "À": 2.5, "ḥ": -2.1, "ḵ": -6.7}
"""In points, as pdfTeX sets them in 10-point type."""


def pdf(drawn, font="Courier"):
    stream = zlib.compress(f"BT /F 10 Tf {drawn} ET".translate(CODES).encode("latin-1")).hex()
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Count 1/Kids[3 0 R]>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 4 0 R>>>>"
        "/Contents 5 0 R>>",
        f"<</Type/Font/Subtype/Type1/BaseFont/{font}/Encoding<</Differences[128{THEIR_NAMES}]>>>>",
        f"<</Filter[/ASCIIHexDecode/FlateDecode]/Length {len(stream)}>>stream\n{stream}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{text}\nendobj\n" for n, text in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\n%%EOF".encode()


def read(folder, data):
    (folder / "essay.pdf").write_bytes(data)
    return read_corpus(folder).texts[0]


def typeset(lines, accent_first):
    """As TeX does: a space is a move, and a sign off the baseline starts a run of its own."""
    drawn = []
    for y, line in zip(range(700, 0, -12), lines, strict=False):
        drawn.append(f"1 0 0 1 72 {y} Tm [")
        for x, shown in zip(range(72, 600, 6), line, strict=False):
            if shown not in ACCENTED:
                drawn.append("-600" if shown == " " else f"({shown})")
                continue
            sign, base = ACCENTED[shown]
            if shown not in RISES:
                drawn.append(f"({sign}) 600 ({base})" if accent_first else f"({base}) 600 ({sign})")
                continue
            apart = f"] TJ 1 0 0 1 {x} {y + RISES[shown]} Tm ({sign}) Tj 1 0 0 1"
            before, after = f"{apart} {x} {y} Tm [({base})", f"({base}){apart} {x + 6} {y} Tm ["
            drawn.append(before if accent_first else after)
        drawn.append("] TJ")
    return pdf(" ".join(drawn))


@pytest.mark.parametrize("accent_first", [True, False])
def test_each_accent_joins_its_letter(accent_first, tmp_path):
    lines = [
        "Émile read Dvořák and Erdős in a café with a naïve señor, à la",
        "École hôtel über Tōkyō, and Erdoğan, Martín, żal, mål, będzie",
        "garçon said Ça va to Übel and Škoda, aḥad and ḵan of À and É",
    ]
    text = read(tmp_path, typeset(lines, accent_first))
    assert text == " ".join(lines)


@pytest.mark.parametrize("font", ["Courier", "Helvetica", "Times-Italic", "Times-BoldItalic"])
@pytest.mark.parametrize("spacing", [0, -0.5])
def test_a_sign_that_was_typed_beside_a_letter_stays(font, spacing, tmp_path):
    typed = "I don´t think it´s so, we´re sure; they`re `all´ chef´s o´f l´j 2^n ~a e.g. Aydın"
    assert read(tmp_path, pdf(f"{spacing} Tc 72 700 Td ({typed}) Tj", font)) == typed


def test_an_accent_in_proportional_type(real_data):
    (text,) = read_corpus(real_data / "field-2" / "tex-accents.pdf").texts
    assert [word for word in text.split() if not word.isascii()] == ["café", "résumé"]
