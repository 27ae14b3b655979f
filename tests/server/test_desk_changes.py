"""An assignment that changes after its marks were given."""

import io
import json
import re
import zipfile
from collections import Counter

import pytest

from tests.pupils import CONFIDED, by_length
from tests.server.desks import (
    ESSAYS,
    LIGHT_RECIPE,
    InlineDesk,
    assert_for_a_teacher,
    rows_of,
    words,
)

CLASS = dict(zip(ESSAYS, by_length(list(ESSAYS.values()), rated=14), strict=True))
NAMES = {
    number: f"{letter}. Pupil"
    for number, letter in zip(CLASS, "ABCDEFGHIJKLMNOPQRSTUVWX", strict=True)
}
TEXTS = {number: row["essay"] for number, row in CLASS.items()}
ON_TIME = {number: TEXTS[number] for number in range(101, 122)}
GRID = [
    ["Criterion", "3", "2", "1", "Weight"],
    ["Ideas", "Convincing", "Clear", "Vague", "×2"],
    ["Style", "Vivid", "Plain", "Muddled", "×1"],
]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    with InlineDesk(tmp_path_factory.mktemp("desk"), LIGHT_RECIPE) as desk:
        yield desk


def download(texts):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number, text in texts.items():
            archive.writestr(f"{NAMES[number]}_{number}_assignsubmission_file/essay.txt", text)
    return "class.zip", content.getvalue()


def worksheet():
    rows = [f"Participant {number},{name},,10.00," for number, name in NAMES.items()]
    header = "Identifier,Full name,Grade,Maximum Grade,Feedback comments"
    return "grades.csv", "\n".join([header, *rows])


@pytest.fixture(scope="module")
def scored(desk):
    """Fourteen of 21 essays are rated, and three students of the gradebook are missing."""
    files = {"files": download(ON_TIME), "gradebook": worksheet()}
    sent = desk.client.post("/assignments", data={"scale": "1 to 5"}, files=files)
    desk.finish(base := sent.json()["go"].removesuffix("/essays"))
    for number in range(1, 15):
        desk.rate(base, number, CLASS[100 + number]["score"], teaches="")
    desk.client.post(f"{base}/jobs/learn")
    desk.finish(base)
    return base


@pytest.fixture
def base(desk, scored):
    return desk.copied(scored)


def finals(desk, base):
    desk.finish(base)
    rows = rows_of(desk.client.get(f"{base}/download/scores.csv"))
    return {int(row["id"]): row["final_score"] for row in rows}


def add(desk, base, file, **fields):
    answer = desk.client.post(f"{base}/essays", data=fields, files={"files": file}).json()
    assert "go" in answer, answer
    return words(desk.client.get(answer["go"]))


def test_late_work_and_a_new_draft_are_scored_and_nothing_else_moves(desk, base):
    before = finals(desk, base)
    assert "Nothing handed in V. Pupil" in words(desk.client.get(f"{base}/essays"))
    again = download(ON_TIME | {101: f"{TEXTS[101]} {TEXTS[124]}", 122: TEXTS[122]})
    assert "Added: V. Pupil. Replaced: A. Pupil." in add(desk, base, again)
    assert "Added: W. Pupil." in add(desk, base, ("w pupil.txt", TEXTS[123]))
    assert "nothing new" in add(desk, base, download(ON_TIME))
    after = finals(desk, base)
    assert after == after | before and after[122] and after[123]
    assert "Your mark was for the earlier draft" in words(desk.client.get(f"{base}/scores"))
    assert "The first draft" in words(desk.client.get(f"{base}/scores/1"))
    desk.client.post(f"{base}/essays/1/confirm")
    assert "earlier draft" not in words(desk.client.get(f"{base}/scores"))

    desk.client.post(f"{base}/essays/1/files/2")
    assert TEXTS[124][:40] not in words(desk.client.get(f"{base}/essays/1")).partition("files")[0]


def test_a_removed_file_keeps_its_number_and_its_mark_until_it_is_put_back(desk, base):
    before = finals(desk, base)
    desk.client.post(f"{base}/essays/2/remove")
    desk.rate(base, 3, 5)
    assert finals(desk, base) == {n: x for n, x in (before | {103: "5"}).items() if n != 102}
    assert "Put it back" in words(desk.client.get(f"{base}/scores/2"))
    desk.client.post(f"{base}/essays/2/put-back")
    assert finals(desk, base) == before | {103: "5"}


def test_a_late_copy_shows_the_shared_words_and_leads_to_the_other_essay(desk, base):
    add(desk, base, ("x.txt", TEXTS[118]), student="123")
    page = desk.client.get(f"{base}/scores/22").text
    assert "Shared with R. Pupil" in page and f'See <a href="{base}/scores/18">' in page


def test_the_teachers_words_reach_every_file_and_outlast_a_scoring(desk, base):
    def say(number, remark, **fields):
        answer = desk.client.post(
            f"{base}/essays/{number}/words", data={"remark": remark, **fields}
        )
        assert answer.status_code == 200, answer.text

    def page(number):
        return words(desk.client.get(f"{base}/download/students/{number}"))

    review = desk.client.get(f"{base}/scores/1").text
    first, *_ = re.findall(r'value="((?:strength|step)~[^"]+)"', review)
    (fresh,), before = re.findall(r'value="(comment~[^"]+)"', review), page(1)
    say(1, first, text="See me about <this>.")
    say(2, fresh, text="For you alone.")
    say(1, fresh, text="Bring it on Friday.", do="share")
    desk.client.post(f"{base}/jobs/learn")
    assert "See me about <this>." in page(1) and "See me" not in page(3)
    assert "Friday" in page(3) and "alone" in page(2) and "Friday" not in page(2)
    comment = rows_of(desk.client.get(f"{base}/download/gradebook.csv"))[0]["Feedback comments"]
    assert "Friday" in comment and "See me about &lt;this&gt;." in comment
    say(1, first, do="restore")
    say(4, fresh, do="remove")
    say(1, fresh, text="Bring it on Monday.", do="share")
    assert "Monday" in page(3) and "Friday" not in page(3) and "Monday" not in page(2) + page(4)
    say(3, fresh, text="Bring it on Monday.", do="unshare")
    assert page(1) == before and "alone" in page(2)
    saved = desk.client.get(f"{base}/download/students/1?save=true")
    assert saved.headers["content-disposition"].endswith("A%20Pupil.html")


def test_a_passage_to_read_today_is_not_lost_to_a_new_draft(desk, base):
    add(desk, base, ("x.txt", f"{TEXTS[124]}\n\n{CONFIDED}"), student="124")
    assert "kill myself" in add(desk, base, ("x.txt", TEXTS[124]), student="124")
    desk.client.post(f"{base}/delete")


def test_marks_that_have_gone_out_change_only_when_asked(desk, base):
    before = finals(desk, base)
    out = [number for number, mark in before.items() if mark and number > 114]
    for number in range(1, 15):
        desk.rate(base, number, max(CLASS[100 + number]["score"] - 2, 1))
    desk.client.post(f"{base}/jobs/learn")
    after = finals(desk, base)
    assert out and [after[n] for n in out] == [before[n] for n in out]
    assert "The machine would now change" in words(desk.client.get(f"{base}/scores"))
    desk.client.post(f"{base}/new-marks")
    after = finals(desk, base)
    assert sum(int(after[n]) for n in out) < sum(int(before[n]) for n in out)


def test_a_corrected_table_of_points_replaces_every_mark_that_was_sent(desk, base):
    def filled():
        rows = rows_of(desk.client.get(f"{base}/download/gradebook.csv"))
        return {int(row["Identifier"][-3:]): float(row["Grade"]) for row in rows}

    sent, (name, sheet) = filled(), worksheet()
    for number, grade in (sent | {101: 0.5}).items():
        sheet = sheet.replace(f"{number},{NAMES[number]},,", f"{number},{NAMES[number]},{grade},")
    sheet = sheet.replace("comments", "comments,Last modified (grade)").replace(",\n", ",,1 May\n")
    desk.client.post(f"{base}/gradebook", files={"files": (name, f"{sheet},1 May")})
    assert filled() == {} and max(sent) > 114
    desk.client.post(f"{base}/gradebook/points", data={f"mark-{n}": 2 * n - 1 for n in range(1, 6)})
    assert filled() == {number: grade - 1 for number, grade in sent.items() if number != 101}


def test_a_corrected_scale_asks_what_the_marks_should_become(desk, base):
    asked = desk.client.post(f"{base}/task", data={"scale": "0 to 8"}).json()
    assert_for_a_teacher(desk, asked["error"])
    assert asked["choices"] == {
        "Convert them in proportion (5 becomes 8, 4 becomes 6, 3 becomes 4, and so on)": "convert",
        "Keep them as I gave them": "keep",
    }
    desk.client.post(f"{base}/task", data={"scale": "0 to 8", "marks": "convert", "title": "New"})
    found = finals(desk, base)
    assert all(found[n] == str(2 * CLASS[n]["score"] - 2) for n in range(101, 115))
    assert all(found.values()) and "· New ·" in words(desk.client.get(base))
    assert "another tab" in desk.rate(base, 1, 3, row="score: 1:5").json()["error"]


def test_percentages_are_charted_in_tens_and_judged_in_points(desk, base):
    desk.client.post(f"{base}/task", data={"scale": "percent", "marks": "convert"})
    rows = rows_of(desk.client.get(f"{base}/download/scores.csv"))
    errors = [abs(float(r["score"]) - float(r["human"])) for r in rows if r["human"]]
    page = desk.client.get(f"{base}/scores").text
    counts = Counter(int(row["final_score"]) // 10 * 10 for row in rows)
    assert " ".join(f"{low}+: {counts[low]}." for low in range(0, 101, 10)) in page
    assert "within one step" not in page
    assert min(errors) < float(re.search(r"was (\S+) points from yours", page)[1]) < max(errors)


def test_marks_follow_their_criterion_through_a_renaming_and_a_removal(desk):
    def change(*rows):
        data = {"grid": json.dumps([GRID[0], *rows]), "points": "7+ = A, below 7 = B"}
        assert "go" in desk.client.post(f"{base}/task", data=data).json()
        desk.finish(base)
        return words(desk.client.get(f"{base}/rate/1"))

    base = desk.added({"only.txt": TEXTS[101]}, grid=json.dumps(GRID), scale="")
    assert "Ideas up to 6 of 9 Convincing Clear Vague" in words(desk.client.get(f"{base}/essays"))
    desk.rate(base, 1, 3, 1, teaches=""), desk.rate(base, 1, 2, 2, teaches="")
    ideas, voice = GRID[1], ["Voice", *GRID[2][1:]]
    assert "Voice 1 2 3 Your score: 2" in change(voice, ideas)
    spelling = ["Spelling", "", "", "", "×1"]
    assert "Your score: 2" not in change(ideas, spelling, ["Grammar", *spelling[1:]])
    shown = change(ideas, spelling, ["Grammar", *spelling[1:]], voice)
    assert "Ideas 1 2 3 Your score: 3" in shown and "Voice 1 2 3 Your score: 2" in shown
    assert "3 Convincing 2 Clear 1 Vague" in shown

    old_table = re.search(r'name="points".*? value="(.*?)"', desk.client.get(f"{base}/task").text)
    fields = {"grid": json.dumps(GRID), "points": old_table[1]}
    asked = desk.client.post(f"{base}/task", data=fields).json()
    assert "is now out of 9, and this table was made for 15" in asked["error"]
    fields["points"] = asked["choices"]["Keep this table"]
    assert "go" in desk.client.post(f"{base}/task", data=fields).json()


@pytest.mark.parametrize(
    "damage", [{"weight": "x"}, {"weight": -1}, {"weight": float("nan")}, {"name": None}]
)
def test_a_colleagues_damaged_rubric_is_refused(desk, scored, damage):
    passed = desk.client.get(f"{scored}/download/rubric.json").json()
    passed["rubric"]["criteria"][0].update(damage)
    files = {"files": download(ON_TIME), "rubric-file": ("r.json", json.dumps(passed))}
    assert "r.json is no rubric" in desk.client.post("/assignments", files=files).json()["error"]
