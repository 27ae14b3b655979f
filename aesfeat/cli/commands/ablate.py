"""Measure what each feature block is worth."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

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
    from aesfeat.evaluation.traits import ablate_traits
    from aesfeat.outputs.ablation import ABLATION, ablation_table
    from aesfeat.outputs.trait_ablations import write_ablations

    paths = inputs.input_paths(args)
    ABLATION.check(args.out, paths)
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args))
    studies = ablate_traits(
        traits,
        inputs.recipe_from(args),
        metric=args.metric,
        strategy="components" if args.components else args.strategy,
        anchors=anchors,
        **inputs.protocol_from(args),
    )
    studies = {t: replace(s, results=with_options(args, s.results)) for t, s in studies.items()}
    write_ablations(studies, traits, args.out, inputs=paths)
    for target, study in studies.items():
        if len(traits) > 1:
            print(f"\n{harmless(target)}")
        print_table(*ablation_table(study))
    for note in dict.fromkeys(note for study in studies.values() for note in study.notes):
        print(harmless(note))
    print(f"Wrote {args.out / 'ablation.csv'} and {args.out / 'report.html'}")
