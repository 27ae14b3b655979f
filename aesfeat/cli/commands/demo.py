"""Score the bundled sample with both models."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import aesfeat
from aesfeat.cli import inputs, options
from aesfeat.cli.printing import print_command, print_summary
from aesfeat.support.messages import notice

OWN_RESULTS = ("scores.csv", "model")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--features", metavar="A,B", type=options.names)
    options.add_machine(parser)
    options.add_out(parser, "aesfeat-demo")


def run(args: Namespace) -> None:
    from aesfeat.corpora import sample
    from aesfeat.support.output_folders import Output

    output = Output("results", ("model/*", "pann/*"))
    output.check(args.out)
    if not (args.out / "pann").exists() and any((args.out / n).exists() for n in OWN_RESULTS):
        raise aesfeat.AesfeatError(f"{args.out} holds results of your own. Choose another --out.")
    notice(
        "The sample's essays are model-written and model-labelled. They show the workflow, and "
        "the figures say nothing of accuracy."
    )
    corpus = aesfeat.read_corpus(sample.ESSAYS, prompts=sample.PROMPTS, groups=["cohort"])
    workspace = inputs.workspace_from(args)
    svr = aesfeat.Recipe(
        "svr", args.features, encoder=args.encoder, seed=args.seed or 0, plugins=args.plugin or ()
    )
    recorded = {"corpus": str(sample.ESSAYS), "prompts": str(sample.PROMPTS), "groups": ["cohort"]}

    def show(title: str, recipe: "aesfeat.Recipe", folder: Path) -> None:
        print(title)
        results = aesfeat.evaluate(corpus, recipe, workspace=workspace)
        results = replace(results, record={**results.record, "options": recorded})
        print_summary(aesfeat.write_results(results, folder))

    with output.writing(args.out) as staging:
        show("svr: a model for each prompt, cross-validated", svr, staging)
        pann = replace(svr, model="pann", features=_crossing(svr))
        show("\npann: each prompt scored by a model that never saw it", pann, staging / "pann")
        aesfeat.train(corpus, svr, workspace).save(staging / "model")
    print(f"\nOpen {args.out / 'report.html'} and {args.out / 'pann' / 'report.html'}. Then try:")
    print_command("explain", sample.ESSAYS, "--model", args.out / "model", "--id", corpus.ids[0])


def _crossing(recipe: "aesfeat.Recipe") -> list[str] | None:
    """Those of the named features that PANN can take to a new prompt."""
    from aesfeat.featurizers.selection import Selection

    if recipe.features is None:
        return None
    selection = Selection.of(recipe.feature_names(), recipe.catalog().featurizer)
    return [name for name in selection.names if selection.crosses_prompts(name)] or ["surface"]
