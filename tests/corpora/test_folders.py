import shutil

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from aesfeat import AesfeatError, read_corpus
from aesfeat.corpora import limits
from aesfeat.corpora.folds import read_folds
from tests.observing import told


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@pytest.mark.parametrize("zipped", [False, True])
def test_subfolders_sheet_and_unread_files(tmp_path, zipped):
    files = {"p/a.txt": "One.", "q/a.txt": "Two.", "q/b.txt": "Three.", "q/prompt.txt": "Why?"}
    files |= {"q/~$b.docx": "", "q/c.pdf": "", "q/d.docx": "broken"}
    files["scores.csv"] = "file,prompt,score\na.txt,q,1\nb.txt,q,4"
    source = write(tmp_path / "class", files)
    if zipped:
        source = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "class")
    with told() as notices:
        corpus = read_corpus(source)
    found = [(e.id, e.prompt, e.text, e.human) for e in corpus]
    assert found[:3] == [
        ("p/a", "p", "One.", None),
        ("q/a", "q", "Two.", 1),
        ("b", "q", "Three.", 4),
    ]
    assert found[3:] == [("c", "q", "", None), ("d", "q", "", None)]
    assert corpus.prompts["q"].text == "Why?"
    assert all(name in " ".join(notices) for name in ("~$b.docx", "c.pdf", "d.docx"))


@pytest.mark.parametrize(
    ("files", "problem"), [({}, "is empty"), ({"a.mp3": ""}, r"holds no essays, only a\.mp3")]
)
def test_a_folder_or_zip_without_essays_says_what_it_holds(files, problem, tmp_path):
    (folder := tmp_path / "class").mkdir()
    for source in (folder, shutil.make_archive(folder, "zip", write(folder, files))):
        with pytest.raises(AesfeatError, match=rf"class(\.zip)? {problem}\. Put each essay"):
            read_corpus(source)


def test_word_changes_are_accepted_and_tables_included(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Header"
    paragraph = document.add_paragraph("I am ")
    for tag, inner, word in (("del", "delText", "sad"), ("ins", "t", "glad")):
        run = f"<w:r><w:{inner}>{word}</w:{inner}></w:r>"
        paragraph._p.append(parse_xml(f"<w:{tag} {nsdecls('w')}>{run}</w:{tag}>"))
    document.add_table(1, 1).cell(0, 0).text = "In a table"
    document.save(tmp_path / "a.docx")
    assert read_corpus(tmp_path).texts == ["I am glad\nIn a table"]


def test_an_archive_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 200)
    packed = shutil.make_archive(tmp_path / "z", "zip", write(tmp_path / "e", {"a.txt": "a" * 201}))
    with pytest.raises(AesfeatError, match="201 bytes unpacked"):
        read_corpus(packed)


def test_toefl11(tmp_path):
    files = {
        "index.csv": "Filename,Prompt,Language,Score Level\n1.txt,P1,DEU,high\n2.txt,P1,KOR,low",
        "index-training.csv": "1.txt,P1,DEU,high",
        "index-test.csv": "2.txt,P1,low",
        "prompts/P1.txt": "Agree?",
        "responses/original/1.txt": "Yes.",
        "responses/original/2.txt": "No.",
    }
    write(tmp_path / "data/text", files)
    corpus = read_corpus(tmp_path, split_col="split")
    found = [(e.text, e.human, e.split, e.groups["Language"]) for e in corpus]
    assert found == [("Yes.", 3, "train", "DEU"), ("No.", 1, "test", "KOR")]
    assert corpus.prompts["P1"].text == "Agree?"


def test_icle(tmp_path):
    files = {
        "icle/AA1.txt": "<ICLE-AA-1>\nAs <R> says.",
        "icle/AA2.txt": "<ICLE-AA-2>\nMoney <*> talks.",
        "icle/metadata.csv": "File name,Native language,Title\nAA1,Czech,Money\nAA2,Dutch,Money",
        "scores.txt": "AA1\t3.5,3.0\nAA2\t2.0",
        "folds.txt": "Fold 1:\nAA2\n\nFold 2:\nAA1",
    }
    corpus = read_corpus(write(tmp_path, files) / "icle", labels=tmp_path / "scores.txt")
    assert [(e.text, e.raters) for e in corpus] == [
        ("As says.", (3.5, 3)),
        ("Money talks.", (2, None)),
    ]
    assert str(corpus.prompts["Money"].scale) == "1:4:0.5"
    assert read_folds(tmp_path / "folds.txt", corpus) == {"AA1": 1, "AA2": 0}


@pytest.mark.parametrize("files_column", ["file", "id,path"])
def test_a_lone_subfolder_leaves_the_prompts_to_the_index(tmp_path, files_column):
    first, second = ("", "") if files_column == "file" else ("1,", "2,")
    index = f"{files_column},prompt,score\n{first}essays/a.txt,cars,1\n{second}b.txt,buses,4"
    write(tmp_path, {"essays/a.txt": "One.", "essays/b.txt": "Two.", "index.csv": index})
    found = [(e.id, e.prompt, e.human) for e in read_corpus(tmp_path)]
    assert found == [("a", "cars", 1), ("b", "buses", 4)]


def test_a_table_of_essays_beats_a_document_about_them(tmp_path):
    rows = "".join(f"{n},We think that the school day should start later.\n" for n in (1, 2))
    write(tmp_path, {"essays.csv": f"id,essay\n{rows}", "about.html": "<p>A study.</p>"})
    assert read_corpus(tmp_path).ids == ["1", "2"]


def test_a_file_that_was_saved_again_is_one_essay(tmp_path):
    files = {"a.txt": "One.", "a.pages": "\0", "b.pages": "\0", "pictures/logo.png": "\0"}
    assert [(e.id, e.text) for e in read_corpus(write(tmp_path, files))] == [
        ("a", "One."),
        ("b", ""),
    ]


def test_a_book_among_the_essays_stops_no_class_but_four_do(tmp_path):
    book = "<p>" + "word " * limits.ESSAY_CHARACTERS
    corpus = read_corpus(write(tmp_path, {"a.txt": "One.", "reading.html": book}))
    assert (corpus.texts, list(corpus.unread)) == (["One.", ""], ["reading"])
    assert "limit is 100,000" in corpus.unread["reading"]
    with pytest.raises(AesfeatError, match="limit is 100,000"):
        read_corpus(write(tmp_path, dict.fromkeys(("b.html", "c.html", "d.html"), book)))


def test_the_longest_essay_fits_the_limit_on_text_files_in_the_widest_encoding(tmp_path):
    essay = "\n".join(["é"] * (limits.ESSAY_CHARACTERS // 2))
    (tmp_path / "a.txt").write_text(essay, "utf-32", newline="\r\n")
    assert read_corpus(tmp_path).texts == [essay]
