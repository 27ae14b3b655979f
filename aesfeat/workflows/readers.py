"""Fitting an argument reader to a user's own labels."""

from aesfeat.corpora import names
from aesfeat.corpora.formats import FileOptions, read_table
from aesfeat.support.context import in_context
from aesfeat.support.files import atomic_file, check_new_file
from aesfeat.support.messages import AesfeatError, counted, notice, option
from aesfeat.support.state import to_bytes
from aesfeat.text.argument.elements import Element
from aesfeat.text.argument.labels import counts_of, read_labels
from aesfeat.text.encoder import Encoder
from aesfeat.text.encoder.files import DEFAULT_ENCODER, located
from aesfeat.workflows.config import Config
from aesfeat.workflows.inputs import Inputs

FEWEST_ESSAYS = 50


@in_context()
def reader(config: Config) -> int:
    """Fit a reader to essays and their `elements`, and write it. Gives the number of essays."""
    from aesfeat.text.argument.fitting import fit_reader, genre_examples, read_all

    inputs = Inputs(config)
    check_new_file(inputs.out)
    texts, labels = labelled_essays(config)
    workspace, name = inputs.workspace, located(config.encoder or DEFAULT_ENCODER)
    encoder = Encoder(name, workspace.device, workspace.precision)
    encoder.check()
    read = zip(
        labels, read_all([texts[essay] for essay in labels], encoder, workspace), strict=True
    )
    essays = [(own, counts_of(texts[name], labels[name], own)) for name, own in read if len(own)]
    state = fit_reader(essays, genre_examples(encoder, workspace), encoder, config.seed or 0)
    with atomic_file(inputs.out) as partial:
        partial.write_bytes(to_bytes(state))
    return len(essays)


def labelled_essays(config: Config) -> tuple[dict[str, str], dict[str, list[Element]]]:
    """Both by ID. The texts are not cleaned as a corpus's are, since that would move offsets."""
    if not (config.corpus and config.elements):
        raise AesfeatError(f"Name a table of essays, and give their {option('elements', 'FILE')}.")
    table = read_table(config.corpus, FileOptions(config.encoding, config.delimiter, config.sheet))
    id_col, text_col = (
        config.id_col or table.find(names.ID),
        config.text_col or table.find(names.TEXT),
    )
    if not (id_col and text_col):
        fix = f"Name them with {option('id_col')} and {option('text_col')}."
        raise table.lacks("a column of IDs and one of essays", fix)
    texts: dict[str, str] = {}
    for row, (name, text) in enumerate(
        zip(table.column(id_col), table.column(text_col), strict=True)
    ):
        if texts.setdefault(name.strip(), text) != text:
            raise table.bad_cell(row, id_col, "is the ID of two essays. Give each its own.")
    labels = read_labels(read_table(config.elements), texts)
    if len(labels) < FEWEST_ESSAYS:
        raise AesfeatError(
            f"{config.elements} marks {counted(len(labels), 'essay')}. A reader needs at least "
            f"{FEWEST_ESSAYS}, and learns well from about a thousand on several topics."
        )
    if unmarked := len(texts) - len(labels):
        notice(f"Left out {counted(unmarked, 'essay')} in which no element is marked.")
    return texts, labels
