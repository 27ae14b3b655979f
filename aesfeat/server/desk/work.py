"""What a job does."""

import secrets
import shutil
from dataclasses import replace

from aesfeat import AesfeatError, Context
from aesfeat.server.desk.documents import Card, Earlier, Job, Outcome, Picks
from aesfeat.server.desk.forms import LABELS, without_path
from aesfeat.server.desk.progress import Bar
from aesfeat.server.desk.store import Folder
from aesfeat.workflows import Marker

NOT_DOWNLOADED = (
    "aesfeat could not download its language models (600 MB), which it does once. Check that this "
    "computer is online and that its disk has room. A school’s network may block huggingface.co."
)


def work(folder: Folder, marker: Marker) -> None:
    bar = Bar(folder, job := folder.get(Job))
    workspace = replace(marker.workspace, cache_dir=folder.path / "cache")
    marker = replace(
        marker, workspace=workspace, lessons=(folder.find(Earlier) or Earlier()).lessons
    )
    try:
        with Context(bar.hear, bar.advance, options=LABELS):
            if job.kind == "pick":
                picks = marker.pick(folder.classroom(), (folder.find(Picks) or Picks()).ids)
                job.kind = "catch-up"  # The teacher can start rating.
                folder.put(Picks.of(picks), job)
            if job.kind == "catch-up":
                _catch_up(folder, marker)
            else:
                _score(folder, marker, folder.borrowed if job.kind == "reuse" else None)
    except (AesfeatError, OSError) as error:
        is_unfetched = bar.is_downloading and "download" in str(error)
        cause = NOT_DOWNLOADED if is_unfetched else without_path(error, folder.path)
        folder.put(Job(kind=job.kind, error=cause))


def _catch_up(folder: Folder, marker: Marker) -> None:
    """Every essay gets a score, and a late one gets it from the model that scored the others."""
    classroom, outcome = folder.classroom(), folder.find(Outcome)
    if not outcome:
        return _score(folder, marker) if marker.is_starter else folder.put(drop=Job)
    if {one.id for one in outcome.feedback}.issuperset(classroom.essays.ids):
        return folder.put(drop=Job)
    model = (
        (outcome.borrowed and folder.borrowed) or Folder(folder.path / outcome.run)
    ).path / "model"
    if not model.exists():  # No rating has taught one yet.
        return _score(folder, marker)
    earlier = outcome.scoring(folder.classroom(with_removed=True))
    scoring = marker.score_late(classroom, earlier, marker.load(model))
    added = {"scores": scoring.scores, "feedback": scoring.feedback}
    return folder.put(Outcome.of(dict(outcome) | added), drop=Job)


def _score(folder: Folder, marker: Marker, borrowed: Folder | None = None) -> None:
    classroom, run = folder.classroom(), folder.path / f"run-{secrets.token_hex(8)}"
    scoring = marker.score(
        classroom, run, marker.load(borrowed.path / "model") if borrowed else None
    )
    ratings = {t: {**scoring.remembered.get(t, {}), **own} for t, own in classroom.ratings.items()}
    origin = {"run": run.name, "ratings": ratings, "borrowed": borrowed and borrowed.get(Card)}
    with folder.together():
        given = folder.classroom().given
        for target, own in scoring.remembered.items():
            folder.rate({target: {i: own[i] for i in own.keys() - given[target]}}, teaches=True)
        folder.put(Outcome.of(vars(scoring) | origin), drop=Job)
    for earlier in set(folder.path.glob("run-*")) - {run}:
        shutil.rmtree(earlier)
