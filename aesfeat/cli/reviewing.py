"""`aesfeat explain` and `report`."""

from argparse import Namespace

from aesfeat.cli import inputs
from aesfeat.cli.options import CORPUS_KEYWORDS
from aesfeat.support.errors import AesfeatError
from aesfeat.support.files import check_output_folder


def run_explain(args: Namespace) -> None:
    from aesfeat.evaluation.explain import explain
    from aesfeat.outputs.explanations import write_explanations
    from aesfeat.outputs.explanations.terminal import explanation_text

    if bool(args.id) == args.all:
        raise AesfeatError("Give either --id ID, for one essay, or --all.")
    paths = inputs.input_paths(args)
    check_output_folder(args.out, paths)
    model = inputs.saved_model_from(args)
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args, model), model)
    found = explain(model, corpus, args.id, adapt=args.adapt or "none", anchors=anchors)
    if args.id:
        listed = list(found)
        print("\n\n".join(map(explanation_text, listed)), end="\n\n")
        found = iter(listed)
    total = len(args.id or corpus)
    print(f"Wrote {write_explanations(found, args.out, inputs=paths, total=total)}")


def run_report(args: Namespace) -> None:
    from aesfeat.cli.publishing import publish
    from aesfeat.evaluation.predictions import read_predictions

    check_output_folder(args.out, inputs.input_paths(args), "results")
    if args.predictions is None:
        raise AesfeatError("Name a table: aesfeat report PREDICTIONS. `--help` says more.")
    columns = {name: getattr(args, name) for name in ("system_col", *CORPUS_KEYWORDS)}
    source = "-" if str(args.predictions) == "-" else args.predictions
    publish(args, read_predictions(source, **columns))
