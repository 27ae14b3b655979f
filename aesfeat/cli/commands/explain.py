"""Show an essay's mark, who gave it, and what raised and lowered it."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

import aesfeat
from aesfeat.cli import inputs, marks
from aesfeat.support.messages import AesfeatError


def add_arguments(parser: ArgumentParser) -> None:
    marks.add_arguments(parser, "aesfeat-explanations")
    add = parser.add_argument
    add("--id", action="append", help="the essay to explain (repeatable)")
    add("--all", action="store_true", help="write a page for every essay")


def run(args: Namespace) -> None:
    from aesfeat.corpora.traits import essays_of
    from aesfeat.outputs.explanations import PAGES
    from aesfeat.outputs.explanations.wording import essays_text

    if bool(args.id) == args.all:
        raise AesfeatError("Give either --id ID, for one essay, or --all.")
    paths = marks.input_paths(args)
    PAGES.check(args.out, paths)
    bundle, marked = marks.model_and_run(args)
    traits, anchors = inputs.traits_with_anchors(args, inputs.traits_from(args, bundle))
    given = inputs.overrides_from(args, traits, bundle)
    found = aesfeat.explain(bundle, traits, args.id, adapt=args.adapt, anchors=anchors, run=marked)
    if given:
        found = (replace(e, override=given[e.target].get(e.essay.id, e.override)) for e in found)
    if args.id:
        listed = list(found)
        print(essays_text(listed), end="\n\n")
        found = iter(listed)
    total = len(args.id or essays_of(traits))
    print(f"Wrote {aesfeat.write_explanations(found, args.out, inputs=paths, total=total)}")
