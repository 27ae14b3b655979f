"""The page asks for no rating that would teach nothing."""

from aesfeat import Corpus, Essay, Prompt, Recipe, Scale, Workspace
from aesfeat.server.desk.store import Card, Essays, Job, Picks, Shelf
from aesfeat.server.desk.work import carry_out
from tests.commands import sample_rows


def test_a_near_empty_essay_is_never_picked(tmp_path):
    texts = ["I didn't do it", *(row["essay"] for row in sample_rows("service")[:22])]
    essays = tuple(Essay(str(number), "all", text) for number, text in enumerate(texts))
    card = Card(title="Service", prompt=Prompt("all"), scales={"score": Scale(0, 100)})
    with Shelf(tmp_path).adding("class") as folder:
        folder.put(card, Essays(corpus=Corpus(essays, {"all": card.prompt}), notes=[]))
        for expected in (20, 22, 22):
            carry_out(folder, Job(kind="pick"), Recipe(features=["surface"]), Workspace(jobs=1))
            picks = folder.get(Picks).ids
            assert len(set(picks)) == expected
            assert "0" not in picks
