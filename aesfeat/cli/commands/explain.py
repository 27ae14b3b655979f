"""Show an essay's mark, who gave it, and what raised and lowered it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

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
    help_ = "the run that gave the marks (default: the model's own, if it has one)"
    add("--run", metavar="FOLDER", type=Path, help=help_)
    add("--overrides", metavar="FILE", type=Path, help="a filled-in review.xlsx")


def run(args: Namespace) -> None:
    from aesfeat.corpora.traits import essays_of
    from aesfeat.outputs.explanations import PAGES
    from aesfeat.outputs.explanations.wording import essays_text

    if bool(args.id) == args.all:
        raise AesfeatError("Give either --id ID, for one essay, or --all.")
    # Pages may go into the run's own folder, so it is no input.
    paths = [path for path in inputs.input_paths(args) if path != args.run]
    PAGES.check(args.out, paths)
    bundle = inputs.saved_bundle_from(args)
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    overrides, marked = _overrides(args, traits), inputs.marking_run(args)
    found = aesfeat.explain(bundle, traits, args.id, adapt=args.adapt, anchors=anchors, run=marked)
    found = (replace(e, override=overrides.get((e.target, e.essay.id), e.override)) for e in found)
    if args.id:
        listed = list(found)
        print(essays_text(listed), end="\n\n")
        found = iter(listed)
    total = len(args.id or essays_of(traits))
    print(f"Wrote {aesfeat.write_explanations(found, args.out, inputs=paths, total=total)}")


def _overrides(
    args: Namespace, traits: "dict[str, aesfeat.Corpus]"
) -> dict[tuple[str, str], float]:
    """By target and essay ID."""
    from aesfeat.corpora.traits import read_trait_ratings
    from aesfeat.models.storage import bundle_folders, model_folder

    if not args.overrides:
        return {}
    if bundle_folders(model_folder(Path(args.model))):
        ratings = read_trait_ratings(args.overrides, traits)
    else:
        ((target, corpus),) = traits.items()
        results = aesfeat.with_overrides(aesfeat.Results(corpus, ()), args.overrides)
        ratings = {target: dict(results.overrides)}
    return {(target, name): mark for target, own in ratings.items() for name, mark in own.items()}
