"""Explanations as a folder of self-contained pages."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, pairwise
from pathlib import Path

from aesfeat.models.scores import READ_TODAY, REASONS, WELLBEING
from aesfeat.outputs.concerns import Concern, quoted
from aesfeat.outputs.explanations import wording
from aesfeat.outputs.render import page_name, render, write_page
from aesfeat.remarks.explain import Explanation
from aesfeat.support.context import progress
from aesfeat.support.output_folders import Output

INDEX = "index.html"
PAGES = Output("other", ("essay-*.html", INDEX))


def write_explanations(
    explanations: Iterable[Explanation],
    folder: str | Path,
    *,
    inputs: Iterable[Path] = (),
    total: int = 0,
) -> Path:
    """Write a page for each essay, and return the path of their index.

    `inputs` are files that must not be replaced. `total` is the length of the progress bar.
    """
    entries, concerns, taken = [], [], set[str]()
    with PAGES.writing(Path(folder), inputs) as staging, progress("Explaining", total) as advance:
        for name, group in groupby(explanations, key=lambda explanation: explanation.essay.id):
            own, file = list(group), page_name(name, taken)
            entries += [_entry(explanation, file) for explanation in own]
            write_page(explanation_page(*own), staging / file)
            if passages := quoted(own[0].essay.text, own[0].score.passages):
                concerns.append(Concern(name, name, passages))
            advance(1)
        entries.sort(key=lambda entry: not entry["flags"].startswith(WELLBEING))
        page = render(
            "explanations.html", entries=entries, concerns=concerns, read_today=READ_TODAY
        )
        write_page(page, staging / INDEX)
    return Path(folder) / INDEX


def explanation_page(*targets: Explanation) -> str:
    """One essay's page, with an explanation for each of its targets."""
    shown = {"targets": targets, "passages": list(_passages(targets[0])), "reasons": REASONS}
    return render("explanation.html", wording=wording, **shown)


def _entry(explanation: Explanation, file: str) -> dict[str, str]:
    mark, score = explanation.mark, explanation.mark.machine
    return {
        "file": file,
        "id": score.id,
        "prompt": score.prompt,
        "target": explanation.target,
        "mark": wording.score_name(explanation, mark.value),
        "giver": wording.GIVERS[mark.given_by] + " (held)" * bool(mark.held),
        "close": "close call" * wording.is_close(explanation),
        "score": "–" if score.score is None else wording.score_name(explanation, score.score),
        "interval": "–" if score.score is None else wording.interval(explanation),
        "human": "" if mark.rating is None else wording.score_name(explanation, mark.rating),
        "flags": ", ".join(flag.name for flag in explanation.score.flags),
    }


def _passages(explanation: Explanation) -> Iterator[tuple[str, bool, str]]:
    """The whole essay in pieces: each with whether it is least relevant, and why discounted."""
    text, discounted = explanation.essay.text, explanation.score.discounted
    marked = [(s.start, s.start + len(s.text)) for s in explanation.least_relevant]
    edges = {0, len(text), *chain(*marked), *(at for d in discounted for at in (d.start, d.stop))}
    for start, stop in pairwise(sorted(edges)):
        reason = next((d.reason for d in discounted if d.start <= start < d.stop), "")
        yield text[start:stop], any(a <= start < b for a, b in marked), reason
