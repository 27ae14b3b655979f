"""Measure what each feature block is worth."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_table
from aesfeat.support.messages import harmless


def add_arguments(parser: ArgumentParser) -> None:
    options.add_fitting(parser)
    options.add_model(parser, saved=False)
    options.add_folds(parser)
    options.add_adapt(parser)
    options.add_out(parser, "aesfeat-ablation")
    parser.add_argument("--metric", type=str.lower, choices=options.METRICS, default="qwk")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--strategy", choices=["backward", "leave-one-out", "each-alone"], default="backward")
    add("--components", action="store_true", help="vary the scorer's parts, not its features")


def run(args: Namespace) -> None:
    from aesfeat.cli.publishing import with_options
    from aesfeat.outputs.ablation import ABLATION, ablation_table

    paths = inputs.input_paths(args)
    ABLATION.check(args.out, paths)
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args))
    study = aesfeat.ablate(
        corpus,
        inputs.recipe_from(args),
        metric=args.metric,
        strategy="components" if args.components else args.strategy,
        anchors=anchors,
        **inputs.protocol_from(args),
    )
    study = replace(study, results=with_options(args, study.results))
    aesfeat.write_ablation(study, args.out, inputs=paths)
    print_table(*ablation_table(study))
    for note in study.notes:
        print(harmless(note))
    print(f"Wrote {args.out / 'ablation.csv'} and {args.out / 'report.html'}")
