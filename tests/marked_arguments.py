"""Made-up essays in which each element has a wording of its own, with their labels."""

import csv
import random

WORDINGS = {
    "position": "I believe that school should start later.",
    "claim": "One reason is that students need more sleep.",
    "evidence": "For example my brother falls asleep in class every day.",
    "conclusion": "In conclusion the district must make this change.",
}
STRONG = "evidence"


def made_essay(draw):
    """Its text, and each element's start, end, type and effectiveness. Order tells nothing."""
    text, elements = "", []
    for kind in draw.choices(list(WORDINGS), k=draw.randint(3, 6)):
        level = "effective" if kind == STRONG else "ineffective"
        elements.append((len(text), len(text) + len(WORDINGS[kind]), kind, level))
        text += WORDINGS[kind] + draw.choice([" ", "\n\n"])
    return text, elements


def write_marked(folder, count):
    draw, paths = random.Random(0), (folder / "essays.csv", folder / "elements.csv")
    made = {f"e{number}": made_essay(draw) for number in range(count)}
    essays = [("id", "essay"), *((name, text) for name, (text, _) in made.items())]
    elements = [("id", "start", "end", "type", "effectiveness")]
    elements += [(name, *element) for name, (_, own) in made.items() for element in own]
    for path, rows in zip(paths, (essays, elements), strict=True):
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(rows)
    return paths
