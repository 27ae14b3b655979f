"""`aesfeat ablate` and `compare`."""

from argparse import Namespace
from dataclasses import replace

from aesfeat.cli import inputs
from aesfeat.cli.printing import harmless, print_table
from aesfeat.support.files import check_output_folder


def run_ablate(args: Namespace) -> None:
    from aesfeat.cli.publishing import with_options
    from aesfeat.evaluation.ablation import ablate
    from aesfeat.outputs.ablation import ablation_table, write_ablation

    paths = inputs.input_paths(args)
    check_output_folder(args.out, paths, "results")
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args))
    study = ablate(
        corpus,
        inputs.recipe_from(args),
        metric=args.metric,
        strategy="components" if args.components else args.strategy,
        folds=args.folds,
        adapt=args.adapt or "none",
        anchors=anchors,
        seeds=1 if args.seeds is None else args.seeds,
        workspace=inputs.workspace_from(args),
    )
    study = replace(study, results=with_options(args, study.results))
    write_ablation(study, args.out, inputs=paths)
    print_table(*ablation_table(study))
    for note in study.notes:
        print(harmless(note))
    print(f"Wrote {args.out / 'ablation.csv'} and {args.out / 'report.html'}")


def run_compare(args: Namespace) -> None:
    from aesfeat.evaluation.compare import compare, comparison_table

    comparison = compare(args.run_a, args.run_b, metrics=args.metric, seed=args.seed)
    print(f"A: {args.run_a}\nB: {args.run_b}\nRated essays in both: {comparison.essays:,}")
    print_table(*comparison_table(comparison))
    for note in comparison.notes:
        print(harmless(note))
