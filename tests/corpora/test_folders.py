import shutil

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from aesfeat.corpora import limits
from aesfeat.corpora.folds import read_folds
from aesfeat.corpora.read import read_corpus
from aesfeat.support.messages import AesfeatError, collect_notices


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
    with collect_notices() as notices:
        corpus = read_corpus(source)
    found = [(e.id, e.prompt, e.text, e.human) for e in corpus]
    assert found == [("p/a", "p", "One.", None), ("q/a", "q", "Two.", 1), ("b", "q", "Three.", 4)]
    assert corpus.prompts["q"].text == "Why?"
    assert all(name in " ".join(notices) for name in ("~$b.docx", "c.pdf", "d.docx"))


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
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 100)
    packed = shutil.make_archive(tmp_path / "z", "zip", write(tmp_path / "e", {"a.txt": "a" * 101}))
    with pytest.raises(AesfeatError, match="101 bytes unpacked"):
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
