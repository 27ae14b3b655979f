import random

import numpy as np
import pytest

from aesfeat import AesfeatError
from aesfeat.corpora.formats import read_table
from aesfeat.text.argument.elements import TYPES, Element, Reading
from aesfeat.text.argument.genre import as_a_class
from aesfeat.text.argument.labels import counts_of, read_labels
from aesfeat.text.argument.phrases import MOST_PHRASES, phrases_of
from aesfeat.text.argument.reader import SHIPPED, Reader, stored_reader
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER, _downloaded

TEXT = "Yes, school should start later because we are tired.\n\nSome say no, but they are wrong."


@pytest.fixture
def encoder(tiny_encoder):
    return Encoder(tiny_encoder)


def test_sentences_are_cut_at_their_joints_but_not_after_one_word(encoder):
    found = phrases_of(TEXT, encoder)
    assert [TEXT[start:end] for start, end in found.spans] == [
        *("Yes, school should start later", "because we are tired."),
        *("Some say no,", "but they are wrong."),
    ]
    assert found.words.tolist() == [5, 4, 3, 4]
    assert found.opens_sentence.tolist() == found.opens_paragraph.tolist() == [1, 0, 1, 0]


@pytest.mark.parametrize("precision", ["int8-onnx", "float32"])
def test_a_phrase_has_the_vectors_of_its_own_tokens(tiny_encoder, precision):
    encoder = Encoder(tiny_encoder, "cpu", precision)
    text = "Dogs bark" + "!" * 900 + " " + "The cat sat on the mat. " * 20 + "We all went home."
    found, (_, states, _) = phrases_of(text, encoder), encoder.token_states(text, 2)
    last = states[-len(encoder.token_ids("We all went home.")) :]
    np.testing.assert_allclose(found.vectors[-1], [last.mean(0), last[0]], atol=1e-6)
    np.testing.assert_allclose(found.neurons, encoder.read_all([text], 2)[1][0], atol=1e-4)


def test_white_space_changes_no_vector(encoder):
    wrapped = "  " + TEXT.replace(" start ", "\xa0start\n").replace("\n\n", "\r\n \r\n\t")
    np.testing.assert_array_equal(*(phrases_of(t, encoder).vectors for t in (TEXT, wrapped)))


def test_any_text_gives_elements_that_lie_in_order_within_it(encoder, tiny_reader):
    reader, draw = Reader(stored_reader(tiny_reader)), random.Random(0)
    pieces = [
        "we agree",
        ", and ",
        ". ",
        "\n",
        "\n\n",
        " ",
        "😀",
        "\u200b",
        "é",
        '"',
        "x" * 70,
        "?!",
    ]
    texts = ["".join(draw.choices(pieces, k=draw.randrange(40))) for _ in range(60)]
    for text in ["", " ", "\u200b", "Go on. " * 1200, *texts]:
        reading = reader.read(phrases_of(text, encoder))
        edges = [0, *(at for e in reading.all_elements for at in (e.start, e.end)), len(text)]
        assert edges == sorted(edges)
        assert all(0 <= element.strength <= 1 for element in reading.all_elements)
        assert len(reading.spans) <= MOST_PHRASES
        assert np.isfinite(reading.types).all()


def test_phrases_of_one_type_join_unless_a_new_element_opens():
    kinds = [TYPES.index("claim")] * 3 + [len(TYPES)]
    spans, words = np.array([[0, 4], [5, 9], [10, 14], [15, 19]]), np.array([1, 3, 2, 2])
    given = spans, words, np.eye(8)[kinds], np.array([1, 0.1, 0.9, 1]), np.eye(3)[[0, 2, 1, 1]]
    expected = Element("claim", 0, 9, 0.75), Element("claim", 10, 14, 0.5)
    assert Reading(*given, argues=0.9).elements == expected
    assert Reading(*given, argues=0.4).elements == ()


def test_a_doubtful_text_follows_its_class_and_a_clear_one_does_not():
    def arguing(*chances):
        readings = [Reading(*[np.zeros(0)] * 5, argues=chance) for chance in chances]
        return [one.argues > 0.5 for one in as_a_class(readings)]

    assert [arguing(0.45), arguing(0.55)] == [[False], [True]]
    assert arguing(0.3, 0.001, *[0.99] * 20)[:2] == [True, False]
    assert arguing(0.7, 0.999, *[0.01] * 20)[:2] == [False, True]


def labels_in(folder, *rows, header="essay_id,start,end,type,effectiveness"):
    (folder / "labels.csv").write_text("\n".join([header, *rows]))
    return read_labels(read_table(folder / "labels.csv"), {"a": TEXT})


def test_labels_are_counted_by_word(encoder, tmp_path):
    rows = "a;5;38;POSITION;Effective", "", "a;54;86;Concluding Statement;ineffective"
    header = "Essay ID;discourse_start;discourse_end;discourse_type;Discourse Effectiveness"
    counts = counts_of(
        TEXT, labels_in(tmp_path, *rows, header=header)["a"], phrases_of(TEXT, encoder)
    )
    assert counts.types[:, [1, 6, 7]].tolist() == [[4, 0, 1], [1, 0, 3], [0, 3, 0], [0, 4, 0]]
    assert counts.levels.tolist() == [[0, 0, 4], [0, 0, 1], [3, 0, 0], [4, 0, 0]]
    assert counts.opens.tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("b,0,9,claim,adequate", "no essay's ID"),
        ("a,0,9,thesis,adequate", "must be one of lead, position"),
        ("a,0,9,claim,", "must be one of ineffective"),
        ("a,0,900,claim,adequate", "within the essay's 86 characters"),
        ("a,9,9,claim,adequate", "after its start"),
    ],
)
def test_a_bad_label_is_refused_with_its_line(tmp_path, row, complaint):
    with pytest.raises(AesfeatError, match=f"labels.csv, line 3: .*{complaint}"):
        labels_in(tmp_path, "a,0,4,lead,adequate", row)


def test_another_file_is_no_reader(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a reader.")
    for name, cause in {"notes.txt": "another kind of file", "gone": "No such file"}.items():
        with pytest.raises(AesfeatError, match=f"{name} cannot be used .*{cause}"):
            stored_reader(tmp_path / name)


LETTER = """I believe that our town should build a new library next year.

The first reason is that students need a quiet place to study. For example, my friend shares a \
room with three brothers, and she does her homework on the stairs. A survey at our school found \
that four in ten pupils have no desk at home. With a library, they could all work in peace \
until the evening.

Some people might say that a library costs too much money. However, the old post office is \
empty, and using it would cost far less than a new building.

In conclusion, the town should build a library, because it would help students and need not be \
expensive. I hope that you will vote for it, and give every child a place to learn."""
STORY = """Last winter my uncle took me fishing on the frozen lake. We left before dawn, and \
the snow squeaked under our boots. He drilled a hole, handed me the rod, and poured us some \
cocoa. For three hours nothing happened. My toes went numb, and I asked twice if we could go \
home. "Just wait," he said. Then the line jerked so hard that I fell off my bucket. I pulled \
and pulled while he laughed at me. At last a pike as long as my arm slid out on the ice. We \
took a picture and let it go. On the way home I fell asleep in the truck, and when I woke up he \
was telling my mother that the fish had been twice as big as it really was. I still keep the \
picture on my wall."""


def test_the_shipped_reader_finds_a_plain_argument_and_none_in_a_story():
    if not _downloaded(DEFAULT_ENCODER):
        pytest.skip(f"{DEFAULT_ENCODER} has not been downloaded")
    reader = Reader(stored_reader(SHIPPED))
    encoder = reader.encoder(Encoder())
    found = reader.read(phrases_of(LETTER, encoder)).elements
    cues = ("I believe", "students need", "A survey", "might say", "post office", "vote for")
    places = map(LETTER.index, cues)
    assert [e.type for at in places for e in found if e.start <= at < e.end] == list(TYPES[1:])
    for other in (STORY, LETTER[:300]):
        assert reader.read(phrases_of(other, encoder)).elements == ()
