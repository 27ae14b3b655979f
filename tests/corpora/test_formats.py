import csv
import gzip
import io
import json

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from aesfeat import AesfeatError, Context, read_corpus
from tests.observing import told

HEADER = ["id", "prompt", "essay", "score"]
CAFE = "I don’t think the café should close."
SEEDED = settings(derandomize=True, deadline=None, max_examples=25, database=None)


def delimited(delimiter, encoding):
    def write(rows):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows([HEADER, *rows])
        return text.getvalue().encode(encoding)

    return write


def frame(rows):
    return pd.DataFrame(rows, columns=HEADER)


def workbook(rows):
    file = io.BytesIO()
    options = {"options": {"strings_to_formulas": False}}
    frame(rows).to_excel(file, index=False, engine="xlsxwriter", engine_kwargs=options)
    return file.getvalue()


FORMS = {
    "csv": delimited(",", "utf-8"),
    "semicolons": delimited(";", "utf-8-sig"),
    "tsv": delimited("\t", "utf-16"),
    "gzip": lambda rows: gzip.compress(delimited("|", "utf-8")(rows)),
    "jsonl": lambda rows: frame(rows).to_json(orient="records", lines=True).encode(),
    "json": lambda rows: frame(rows).to_json(orient="records", indent=1).encode(),
    "json-columns": lambda rows: frame(rows).to_json().encode(),
    "parquet": lambda rows: frame(rows).to_parquet(),
    "xlsx": workbook,
    "frame": frame,
    "dicts": lambda rows: [dict(zip(HEADER, row, strict=True)) for row in rows],
}
texts = st.text(st.sampled_from('ab 1,;|\t\n"\\é’字😀'), max_size=30).map(str.strip)
essays = st.tuples(st.sampled_from("pq"), texts, st.sampled_from([None, 0.0, 2.5, 4.0]))


def read(folder, data, **options):
    if isinstance(data, bytes):
        (folder / "essays").write_bytes(data)
        data = folder / "essays"
    return read_corpus(data, **options)


@pytest.mark.parametrize("form", FORMS)
@SEEDED
@given(st.lists(essays, min_size=1, max_size=6))
def test_any_corpus_reads_back_the_same(tmp_path_factory, form, drawn):
    rows = [[f"00{number}", *essay] for number, essay in enumerate(drawn)]
    corpus = read(tmp_path_factory.getbasetemp(), FORMS[form](rows))
    assert [[e.id, e.prompt, e.text, e.human] for e in corpus] == rows


@pytest.mark.parametrize("form", ["csv", "tsv", "gzip", "jsonl", "json", "parquet", "xlsx"])
@SEEDED
@given(noise=st.binary(max_size=40), start=st.floats(0, 1), cut=st.sampled_from([0, 9, 99_999]))
def test_damage_is_refused_by_name_or_stays_in_its_rows(tmp_path_factory, form, noise, start, cut):
    rows = [[f"e{n}", "p", f'Say "no" {n} times,\nthen go.', n] for n in range(6)]
    sound, folder = FORMS[form](rows), tmp_path_factory.getbasetemp()
    # Whole UTF-16 units, or all that follows is other letters.
    at, noise, cut = int(start * len(sound)) // 2 * 2, noise[: len(noise) // 2 * 2], cut // 2 * 2
    try:
        corpus = read(folder, sound[:at] + noise + sound[at + cut :])
    except AesfeatError as error:
        assert str(folder / "essays") in str(error)
        assert str(error).isprintable()
        return
    if start < 0.15:
        return  # With another header it is another table.
    assert at + cut >= len(sound) or sum(row[2] not in corpus.texts for row in rows) <= 2
    ratings = {text: rating for *_, text, rating in rows}
    assert sum(e.human not in (None, ratings.get(e.text, e.human)) for e in corpus) <= 1


@pytest.mark.parametrize(
    ("data", "first"),
    [
        (f"id,essay,score\r\n1,{CAFE},2.5\r\n2,b,3".encode("cp1252"), CAFE),
        (f"id,essay,score\r1,{CAFE},2.5\r2,b,3".encode("utf-16"), CAFE),
        (f"id,essay,score\n1,{CAFE},2.5\n2,b,3".encode("utf-16-be"), CAFE),
        (b"id,essay,score\n1,don\xe2\x80\x99t \x93go\x94,2.5\n2,b,3", "don’t “go”"),
        (b"Term 2;;\n;;\nID ; Essay Text ; Score\n1;NA;2,5\n\n2;b;3\n;;", "NA"),
        (b'id,essay,score\n1,"Stop, she said.,2.5\n2,"b, c",3', '"Stop, she said.'),
        (b'id,essay,score\n1, "a, b" ,2.5\n2,b,3', "a, b"),
        (b'id\tessay\tscore\n1\t"Stop\t2.5\n2\tHe is 5"\t3', '"Stop'),
        (b'id,essay,score\n1,"He said "no", and left.",2.5\n2,b,3', 'He said "no", and left.'),
        (b'{"id":1,"text":"a\\ud800","score":2.5}\n{"id":2,"text":"b","score":3}', "a\ufffd"),
        (b"id,essay,score\n1,a,2.5\n2,b,3\nTotal,,5.5", "a"),
    ],
)
def test_ordinary_variation(tmp_path, data, first):
    corpus = read(tmp_path, data)
    assert (corpus.ids, corpus.texts[0], list(corpus.human)) == (["1", "2"], first, [2.5, 3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"id,essay,score\n1,a,1\n1,b,2", "'1' is used twice.*line 2 and line 3"),
        (b"id,essay,score\n1,a,1\n2,b,3o", "line 3.*'3o'"),
        (b"id,essay,score\n1,a, b,1", "line 2 has 4 cells"),
        (b"id,essay,score\n1,First part\nSecond part,3", "line 3 has 2 cells"),
        (b"id,essay\n1,First\nThe second part runs on, and on", "line 3 starts with"),
        (b'id,essay,score\n1,a,1\n2,"cut sho', "line 3: cannot tell"),
        (b"id,essay,style_score,ideas_score\n1,a,1,2", "Choose one with `target`"),
        (b"id,essay\n1," + b"a" * 100_001, "limit is 100,000"),
        (b'id,essay,score\n1,"a" ,2,5', "line 2: cannot tell"),
        (b"", "empty"),
    ],
    ids=range(10),
)
def test_refusals_name_the_place(tmp_path, data, message):
    with pytest.raises(AesfeatError, match=message):
        read(tmp_path, data)


@pytest.mark.parametrize(("text", "encoding"), [(CAFE, "mac-roman"), ("Привет всем", "cp1251")])
def test_an_unusual_encoding_is_announced_and_can_be_named(tmp_path, text, encoding):
    data = f"id,essay\r1,{text}".encode(encoding)
    with told() as notices:
        read(tmp_path, data)
    assert "`encoding`" in notices[0]
    assert read(tmp_path, data, encoding=encoding).texts == [text]


def test_every_cell_of_a_file_that_was_pasted_together_is_read(tmp_path):
    data = "id,essay\nJosé,“Go.”\n".encode() + "Zoë,“Café…”".encode("cp1252")
    assert [(e.id, e.text) for e in read(tmp_path, data)] == [("José", "“Go.”"), ("Zoë", "“Café…”")]


@pytest.mark.parametrize(
    ("options", "fix"),
    [
        ("keywords", " Choose one with `target`."),
        ("flags", " Choose one with --target."),
        ({"target": "“Marks”"}, " Choose one with “Marks”."),
        ({}, ""),
    ],
)
def test_a_fix_names_the_option_as_this_user_has_it(options, fix):
    with Context(options=options), pytest.raises(AesfeatError) as caught:
        read_corpus([{"essay": "a", "style_score": 1, "ideas_score": 2}])
    problem = "the data given: the ratings could be in 'style_score', 'ideas_score'."
    assert (str(caught.value), caught.value.option) == (problem + fix, "target")


def test_a_macintosh_csv_is_read_as_mac_roman(tmp_path):
    assert read(tmp_path, f"id,essay\r1,{CAFE}".encode("mac-roman")).texts == [CAFE]


def test_a_spreadsheet_error_is_announced(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "e.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["essay", "score"])
        sheet.write("A2", "Text")
        sheet.write_formula("B2", "=1/0", None, "#DIV/0!")
    with told() as notices:
        assert read_corpus(tmp_path / "e.xlsx").essays[0].human is None
    assert "B2" in notices[0]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"essay\nYes, it is.\nNo.")))
    assert read_corpus("-").texts == ["Yes, it is.", "No."]


def test_awkward_files(real_data):
    folder = real_data / "awkward"
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        if isinstance(expected, str):
            with pytest.raises(AesfeatError, match=r"'1'.*line 2 and line 3|line 3.*'3o'"):
                read_corpus(folder / name)
        else:
            found = read_corpus(folder / name)
            assert [{"id": e.id, "text": e.text, "human": e.human} for e in found] == expected


def test_asap(real_data):
    corpus = read_corpus(real_data / "asap/training_set_rel3.tsv")
    scores = dict(zip(corpus.ids, corpus.human, strict=True))
    assert (len(corpus), scores["10534"], scores["10535"], scores["10536"]) == (12_978, 1, 0, 3)
    assert [p.rater_factor for p in corpus.prompts.values()] == [2, 1, 1, 1, 1, 1, 2, 2]
