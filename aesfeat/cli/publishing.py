"""Writing a run's folder and printing its summary."""

from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from aesfeat.cli import inputs
from aesfeat.cli.config import recorded_options
from aesfeat.cli.printing import print_concerns, print_summary
from aesfeat.models.storage import model_folder
from aesfeat.outputs.concerns import concerns_of
from aesfeat.outputs.in_use import batch_sentences, second_reader_sentences
from aesfeat.outputs.review import AnyResults
from aesfeat.outputs.run_files import RESULTS, model_place, write_results
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import counted, harmless


def check_out(args: Namespace) -> None:
    model = [Path(args.model)] if inputs.is_saved_model(args) else []
    RESULTS.check(args.out, [*inputs.input_paths(args), *model])


def with_options(args: Namespace, results: AnyResults) -> AnyResults:
    """Add to the record what `--config run.json` needs."""
    options = recorded_options(args)
    named = [path for path in inputs.input_paths(args) if path != vars(args).get("config")]
    hashes = {**results.record.get("inputs", {}), **input_hashes(named)}
    record = {**results.record, "command": args.command, "options": options, "inputs": hashes}
    return replace(results, record=record)


def publish(
    args: Namespace, results: AnyResults, more: Callable[[AnyResults, Path], None] | None = None
) -> None:
    """`more` is given the results with their overrides, and the folder for its files."""
    results = inputs.with_overrides(args, results)
    paths, rsmtool = inputs.input_paths(args), args.export == "rsmtool"
    results, further = with_options(args, results), partial(more, results) if more else None
    measured: dict[str, Any] = write_results(
        results, args.out, rsmtool=rsmtool, inputs=paths, more=further
    )
    print_concerns(concerns_of(results))
    print_summary(measured)
    # Another system's essays were never screened, so "0 flagged" would mislead.
    if (flagged := measured["counts"]["flagged"]) or measured["protocol"]:
        print(f"Flagged: {flagged:,} of {len(results.corpus):,} essays.")
    if held := measured["counts"]["held"]:
        print(
            f"Held for a person: {counted(held, 'essay')}, listed with the reasons in "
            f"{args.out / 'review.xlsx'}. Rate them there, and give that file as --overrides."
        )
    sentences = [*batch_sentences(measured), *second_reader_sentences(measured)]
    for sentence in sentences:
        print(harmless(sentence))
    print(f"Wrote {args.out / 'scores.csv'} and {args.out / 'report.html'}")
    if results.model and (place := model_place(args.out)).exists():
        # A folder that `train` wrote goes on meaning that model.
        place = args.out if model_folder(args.out) == place else place
        print(f"To score or explain more essays with this run's model, give --model {place}")
