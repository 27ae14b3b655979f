"""Show what raised and lowered an essay's score."""

from argparse import ArgumentParser, Namespace

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.support.messages import AesfeatError


def add_arguments(parser: ArgumentParser) -> None:
    options.add_corpus(parser)
    options.add_adapt(parser)
    options.add_machine(parser)
    options.add_out(parser, "aesfeat-explanations")
    add = parser.add_argument
    add("--model", metavar="FOLDER", help="a saved model")
    add("--features", metavar="file:PATH", type=options.names, help="these essays' own columns")
    add("--id", action="append", help="the essay to explain (repeatable)")
    add("--all", action="store_true", help="write a page for every essay")


def run(args: Namespace) -> None:
    from aesfeat.outputs.explanations import PAGES
    from aesfeat.outputs.explanations.wording import explanation_text

    if bool(args.id) == args.all:
        raise AesfeatError("Give either --id ID, for one essay, or --all.")
    paths = inputs.input_paths(args)
    PAGES.check(args.out, paths)
    model = inputs.saved_model_from(args)
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args, model))
    found = aesfeat.explain(model, corpus, args.id, adapt=args.adapt, anchors=anchors)
    if args.id:
        listed = list(found)
        print("\n\n".join(map(explanation_text, listed)), end="\n\n")
        found = iter(listed)
    total = len(args.id or corpus)
    print(f"Wrote {aesfeat.write_explanations(found, args.out, inputs=paths, total=total)}")
