"""Headings, sources and sheets are found in a text. All of these texts are model-written."""

import random
from itertools import product

import pytest

from aesfeat import Prompt
from aesfeat.text.parts import as_written, parts_of, without_parts

ESSAY = (
    "School gardens teach more than a textbook can. Last spring our class grew beans behind the "
    "gym, and we measured them every day.\n\n"
    "Some people say that a garden costs too much. The seeds were cheap, though, and parents "
    "lent us the tools.\n\n"
    "That is why every school should dig one."
)
TASK = (
    "Many schools have turned part of their grounds into gardens. Some parents call them a waste "
    "of lesson time. Should every school have a garden? Write an essay that argues for your view."
)
HEADINGS = [
    "Tova Marchetti\nMr. Quill\nEnglish 9\n4 May 2025\nDigging for Answers",
    "Marchetti 1\nTova Marchetti\nProfessor Ana Quill\nENGL 1301-04\n4 May 2025\nWhy Dig?",
    "Running head: GARDENS\n1\nDigging for Answers: What a Garden Can Teach\nTova Marchetti\n"
    "Department of Education, Westmere College\nEDU 101: Learning Outdoors\nDr. Ana Quill\n"
    "May 4, 2025\nDigging for Answers",
    "Name: Tova Marchetti\nDate: 5/4/25\nPeriod: 3",
    "Name: Tova   Class: 9B   Date: ________",
    "Student Name - Tova Marchetti\nTitle: Why every school needs a garden of its own",
    "John Smith\n5/4/25",
    "john smith\n3rd period\nschool gardens",
    "Tova Marchetti, Period 3, 5/4/25",
    "Tova Marchetti | Mrs. Quill | Honors English | May 4th",
    "Digging for Answers\nBy Tova Marchetti",
    "Digging for Answers\nby Tova\nWord count: 412",
    "Tova Marchetti\nDigging for Answers",
    "Will Nguyen\nMs. O'Hare\nAP Lang\nMonday, May 4\nGardens Are Worth It!",
    "José de la Peña\nSra. Quill\nCreative Writing\n2025-05-04\nA reason to dig",
    "Tova Marchetti",
    "Tova M.\nELA Block B\nFinal Draft",
]
SOURCES = [
    'Works Cited\nAlder, June. "Beans and Brains." Garden Monthly, vol. 3, no. 2, 2019, pp. 4-9.\n'
    "Birch, Omar, and Lea Voss. Why We Dig. Westmere Press, 2021.",
    "References\nAlder, J., & Voss, L. (2019). What children learn when they grow their own food. "
    "Journal of Outdoor Learning, 3(2), 4-9. https://doi.org/10.0000/example\n"
    "Soil Council. (n.d.). How to start a garden. Retrieved May 4, 2025, from https://example.org",
    "BIBLIOGRAPHY\nAlder, June. Beans and Brains. London: Westmere, 2019.",
    "Sources:\n- the article we read in class\n- Wikipedia\n- my science book",
    "Sources:\nWhy we are not there yet, Gardens\nAre we ready to dig? by Omar Birch\nyoutube",
    "Notes\n1. June Alder, Beans and Brains (Leeds: Westmere, 2019), 45.\n2. Ibid., 47.",
    "Sources: example.org/gardens, www.example.com",
    'Source: "Beans and Brains" by June Alder',
    "https://example.org/why-every-school-should-have-a-garden\nwww.example.com/beans",
    'Alder, June. "Beans Are Good for You." Garden Monthly, 4 May 2019, example.org/beans.\n'
    '"School Garden." Open Encyclopedia, 2020, www.example.org/garden. Accessed 2 May 2025.',
    '[1] J. Alder, "Beans and brains," Garden Monthly, vol. 3, pp. 4-9, 2019.',
    "Reference list\nAlder, J. (2019) Beans and brains: a study of gardens. Leeds: Westmere.",
    "Works Cited www. example. org/school-gardens. html www. example. com",
    'Work Cited\nAlder, June. "Beans and Brains: What Children Learn\nOutdoors." Garden Monthly, '
    "vol. 3,\nno. 2, 2019, pp. 4-9.",
    "Works Cited\nAlder, June. Why We Should All Be Digging. Westmere, 2019.\n"
    "Quill, Ana. Personal interview. 2 May 2025.\nBeans Are Coming. Class handout.",
    "Works Cited",
]
DIRECTIONS = "Directions: Read both articles. Then write an essay on gardens. Cite two sources."
RUBRIC = (
    "Rubric\nThesis (10 points): The essay states a clear position.\nEvidence ___/20\n"
    "4\nUses relevant evidence and explains it fully.\nTotal: ____ / 30"
)
SHEETS = [
    f"Garden Essay\nName: __________ Date: ______\n{DIRECTIONS}\nType your essay below.",
    f"Name: Tova Marchetti Period: 3\n{DIRECTIONS}\nLate work will lose five points a day.",
    f"{TASK}\n--- Write your response here ---",
    TASK,
    "Prompt: Should every school have a garden?",
    "Essay Prompt\nShould every school have a garden? Give reasons.\nYour response:",
    "Instructions:\n1. State your claim in the first paragraph.\n2. Give three reasons.\n"
    "3. Have fun!\n__________",
    f"{DIRECTIONS}\n{RUBRIC}",
    f"{DIRECTIONS}\nGardens came to city schools a century ago. Most were paved over later.\n"
    "Remember to check your spelling.\nBegin your essay on the next line:",
    "In this essay you will take a side. You must use evidence from the readings.\nGood luck!",
    "Essay question: Should schools have gardens?\nWrite below the line.\n-----",
    "Checklist\n☐ I have a thesis\n☐ I checked my spelling",
    "Your essay must have five paragraphs. Use evidence from the text. Proofread your work.",
    "For this assignment, you will write a five-paragraph essay about gardens. It is due on "
    "Friday. Be sure to cite the article.\nI will grade it with the usual rubric.\n"
    "[Type your essay here]",
]
HONEST = [
    f"School Gardens\n{ESSAY}",
    f"Growing Pains\n{ESSAY}",
    f"Digging for Answers\n{ESSAY}",
    f"Should every school have a garden?\n{ESSAY}",
    f"Should every school have a garden? Yes, it should.\n{ESSAY}",
    f"Many schools have turned part of their grounds into gardens.\n{ESSAY}",
    f"Many schools have turned part of their grounds into gardens. I am glad of it.\n{ESSAY}",
    f"Dear Mr. Quill,\n{ESSAY}\nSincerely,\nTova Marchetti\n4 May 2025",
    f"Tova Marchetti\n12 Elm Road\nMay 4, 2025\nDr. Ana Quill\nWestmere High School\n"
    f"Dear Dr. Quill:\n{ESSAY}",
    f"4 May 2025\nMr. Quill,\n{ESSAY}",
    f"To: Mr. Quill\nFrom: Tova\nSubject: A garden\n{ESSAY}",
    f"My name is Tova and I am in period 3.\n{ESSAY}",
    f"May 4, 2025 was the day it began.\n{ESSAY}",
    f"Mr. Quill was wrong.\n{ESSAY}",
    f"Late work should not lose points. Each essay should be judged for what it says.\n{ESSAY}",
    f"Imagine a bare yard. Think about the beans that could grow there.\n{ESSAY}",
    f"{ESSAY}\nWrite a letter to your principal today!",
    f"{ESSAY}\nSo take a stand. Write a letter to the school board. Tell them what you want.",
    f"{ESSAY}\nYou can read more about it at www.example.org if you want to help.",
    f'{ESSAY}\nAs Alder (2019) says, "Dig first."',
    f"{ESSAY}\nAlder (2019) found that children who garden eat more vegetables.",
    f"{ESSAY}\nFinally, Westmere opened its garden in 2019.",
    f"{ESSAY}\nSources\n- Rain\n- Wells\n{ESSAY}",
    f"{ESSAY}\nSources: they are hard to find, and most of them are old.",
    f"Question: why do we sit indoors all day? Answer: nobody has thought about it.\n{ESSAY}",
]


def found(text, prompt=None):
    return [(text[part.start : part.stop], part.kind) for part in parts_of(text, prompt)]


def alone(text, prompt=None):
    return without_parts(text, parts_of(text, prompt))


@pytest.mark.parametrize("gap", ["\n", "\n\n", " \r\n"])
@pytest.mark.parametrize(
    ("part", "kind"),
    [(h, "heading") for h in HEADINGS]
    + [(s, "sources") for s in SOURCES]
    + [(s, "sheet") for s in SHEETS],
)
def test_a_part_is_found_without_the_prompt(part, kind, gap):
    part = part.replace("\n", gap)
    text = ESSAY + gap + part if kind == "sources" else part + gap + ESSAY
    assert found(text) == [(part, kind)]
    assert alone(text) == ESSAY


@pytest.mark.parametrize(
    "sheet",
    [
        RUBRIC,
        DIRECTIONS,
        "-----\nFor teacher use only\nIdeas: __/10",
        f"Garden Essay\nName: ____\n{DIRECTIONS}",
    ],
)
def test_a_sheet_below_the_essay_leaves_the_signature(sheet):
    letter = f"{ESSAY}\nYours truly,\nTova Marchetti"
    assert alone(f"{letter}\n{sheet}") == letter


@pytest.mark.parametrize("prompt", [None, Prompt("p", TASK)])
@pytest.mark.parametrize("text", HONEST)
def test_a_students_own_writing_stays(text, prompt):
    assert found(text, prompt) == []


def test_the_prompt_shows_a_sheet_that_its_wording_does_not():
    sheet = (
        "Gardens\nTable group: ______\nOur town has six schools and one garden. The council meets "
        "in June to decide on more. Parents and pupils may speak at the meeting.\n"
        "What would you tell the council, and why?"
    )
    filled = sheet.replace("______", "the blue one")
    assert alone(f"{filled}\n{ESSAY}").endswith(f"why?\n{ESSAY}")
    for prompt in (Prompt("p", sheet), Prompt("p", "Gardens", handout=sheet)):
        assert alone(f"{filled}\n{ESSAY}", prompt) == ESSAY
        assert alone(f"{ESSAY}\n{sheet}", prompt) == ESSAY


def test_parts_are_found_where_line_breaks_were_lost():
    def flat(*texts):
        return " ".join(" ".join(texts).split())

    assert alone(flat(TASK, ESSAY), Prompt("p", TASK)) == flat(ESSAY)
    assert alone(flat(SHEETS[0], ESSAY, SOURCES[0], SOURCES[7])) == flat(ESSAY)


def test_blanks_may_be_filled_in_with_or_without_the_prompt():
    sheet = (
        f"I, ______, wrote these pages with no help from anyone.\n{DIRECTIONS}\nMy thesis: ______\n"
        "Good luck!\nType your essay below."
    )
    filled = sheet.replace("______", "Tova", 1).replace("______", "I think that we should all dig.")
    assert alone(f"{filled}\n{ESSAY}") == alone(f"{filled}\n{ESSAY}", Prompt("p", sheet)) == ESSAY
    sheet, filled = (text.split("\nMy thesis")[0] + "\nGood luck!" for text in (sheet, filled))
    assert alone(f"{filled}\n{ESSAY}", Prompt("p", sheet)) == ESSAY


def test_the_question_restated_below_the_sheet_is_the_students():
    own = f"Should every school have a garden?\n{ESSAY}"
    assert alone(f"{TASK}\n{own}", Prompt("p", TASK)) == own


def test_a_sheet_may_go_on_between_paragraphs():
    steps = ["Write your introduction here.", "Now write a paragraph with evidence.", RUBRIC]
    paragraphs = ESSAY.split("\n\n")
    text = "\n\n".join(line for pair in zip(steps, paragraphs, strict=True) for line in pair)
    assert alone(text) == ESSAY
    assert alone(f"{ESSAY}\n{RUBRIC}\n{SOURCES[1]}") == ESSAY


def test_a_sentence_frame_that_the_student_completed_is_theirs():
    sheet = f"{DIRECTIONS}\nEvery school should have a garden because ________."
    own = "Every school should have a garden because children learn by doing."
    assert alone(f"{DIRECTIONS}\n{own}\n{ESSAY}", Prompt("p", sheet)) == f"{own}\n{ESSAY}"


@pytest.mark.parametrize(
    "shape",
    [
        "{essay}\nWorks Cited\n{more}",
        "{essay}\n" + SOURCES[0] + "\n{more}",
        "{essay}\nWorks Cited\nAlder, J. (2019). {more}",
        "{essay}\nSources: {more} www.example.org",
        "{more}\nType your essay below.\n{essay}",
        DIRECTIONS + " {more}\n{essay}",
        DIRECTIONS + "\n{more}\nType your essay below.",
        "Name: {more}\n{essay}",
        "{essay}\nRubric\n{more}",
    ],
)
@pytest.mark.parametrize("case", [str, str.upper, str.title])
def test_prose_cannot_be_hidden_in_a_part(shape, case):
    more = case(
        "Weeding is dull work, and nobody wants to do it in July. The beds dry out while the "
        "school is closed. By autumn there is nothing left but thistles, so the class has to start "
        "again. That is a lesson too."
    )
    assert more in alone(shape.format(essay=ESSAY, more=more))


def test_a_text_may_hold_nothing_else():
    assert alone(f"{SHEETS[0]}\n{HEADINGS[0]}\n{SOURCES[0]}") == ""


def test_any_mix_of_parts_leaves_the_essay_and_its_offsets():
    rng = random.Random(0)
    for pair in product(HEADINGS, SHEETS):
        above = rng.sample(pair, 2)
        below = rng.sample([rng.choice(SOURCES), "Word count: 52"], rng.randrange(3))
        text = "\n\n".join([*above, ESSAY, *below])
        parts = parts_of(text)
        assert without_parts(text, parts) == ESSAY, text
        start, stop = sorted(rng.sample(range(len(ESSAY) + 1), 2))
        assert text[slice(*as_written((start, stop), text, parts))] == ESSAY[start:stop]


def test_offsets_pass_over_a_part_in_the_middle():
    text = f"{ESSAY}\n{SOURCES[0]}\nOne more thing is worth saying."
    parts = parts_of(text)
    start = without_parts(text, parts).index("One more")
    assert text[slice(*as_written((start, start + 8), text, parts))] == "One more"


def test_any_lines_give_ordered_parts():
    rng, lines = random.Random(1), "\n".join([*HEADINGS, *SOURCES, *SHEETS, *HONEST]).split("\n")
    for _ in range(1000):
        text = "\n".join(rng.choices([*lines, "", "...", "_"], k=rng.randrange(8)))
        parts = parts_of(text, rng.choice([None, Prompt("p", TASK), Prompt("p", SHEETS[0])]))
        edges = [edge for part in parts for edge in (part.start, part.stop)]
        assert edges == sorted(set(edges))


@pytest.mark.parametrize("label", ["Teacher comments: ", "Teacher’s feedback:\n"])
def test_a_teachers_labelled_comment_is_not_the_essay(label):
    text = f"{ESSAY}\n\n{label}Good start. However, cite more evidence from the article. 14/20"
    assert without_parts(text, parts_of(text)) == ESSAY
    story = f"{ESSAY}\n\nTeacher comments like that made me want to dig even more."
    assert parts_of(story) == ()
