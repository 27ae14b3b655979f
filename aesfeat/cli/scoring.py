"""`aesfeat score`, `train` and `demo`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from aesfeat.cli import inputs
from aesfeat.cli.printing import print_command, print_summary, print_table, short
from aesfeat.cli.publishing import publish
from aesfeat.corpora import sample
from aesfeat.corpora.read import read_corpus
from aesfeat.evaluation.protocols import evaluate, score
from aesfeat.evaluation.results import Results
from aesfeat.featurizers.selection import Selection
from aesfeat.models.recipe import Recipe
from aesfeat.models.storage import save_model
from aesfeat.models.training import train
from aesfeat.outputs.review import with_overrides
from aesfeat.outputs.run_files import write_results
from aesfeat.support.console import notice
from aesfeat.support.files import check_output_folder, output_folder


def run_score(args: Namespace) -> None:
    check_output_folder(args.out, inputs.input_paths(args), "results")
    model = inputs.saved_model_from(args) if inputs.is_saved_model(args) else None
    adapt = args.adapt or "none"
    corpus, anchors = inputs.with_anchors(args, inputs.corpus_from(args, model), model)
    if args.overrides:  # A faulty sheet is refused before the long work.
        with_overrides(Results(corpus, ()), args.overrides)
    if model:
        results = score(corpus, model, adapt=adapt, anchors=anchors)
    else:
        results = evaluate(
            corpus,
            inputs.recipe_from(args),
            folds=args.folds,
            adapt=adapt,
            anchors=anchors,
            seeds=1 if args.seeds is None else args.seeds,
            workspace=inputs.workspace_from(args),
        )
    publish(args, results)


def run_train(args: Namespace) -> None:
    paths = inputs.input_paths(args)
    check_output_folder(args.out, paths, "model")
    model = train(inputs.corpus_from(args), inputs.recipe_from(args), inputs.workspace_from(args))
    save_model(model, args.out, paths)
    rows = [
        (short(prompt or "any"), f"{len(r.trained_on):,}", _chosen(r.chosen))
        for prompt, r in model.regressors.items()
    ]
    print_table(["prompt", "rated essays", "tuning chose"], rows)
    print(f"Saved {model.plan.scorer.name} on {', '.join(model.plan.selection.names)}: {args.out}")


def _chosen(chosen: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items())


def run_demo(args: Namespace) -> None:
    check_output_folder(args.out)
    notice(
        "The sample's essays are model-written and model-labelled. They show the workflow, and "
        "the figures say nothing of accuracy."
    )
    corpus = read_corpus(sample.ESSAYS, prompts=sample.PROMPTS, groups=["cohort"])
    workspace = inputs.workspace_from(args)
    svr = Recipe(
        "svr", args.features, encoder=args.encoder, seed=args.seed or 0, plugins=args.plugin or ()
    )
    options = {"corpus": str(sample.ESSAYS), "prompts": str(sample.PROMPTS), "groups": ["cohort"]}

    def show(title: str, recipe: Recipe, folder: Path) -> None:
        print(title)
        results = evaluate(corpus, recipe, workspace=workspace)
        results = replace(results, record={**results.record, "options": options})
        print_summary(write_results(results, folder))

    with output_folder(args.out, kind="results") as staging:
        show("svr: a model for each prompt, cross-validated", svr, staging)
        pann = replace(svr, model="pann", features=_crossing(svr))
        show("\npann: each prompt scored by a model that never saw it", pann, staging / "pann")
        train(corpus, svr, workspace).save(staging / "model")
    print(f"\nOpen {args.out / 'report.html'} and {args.out / 'pann' / 'report.html'}. Then try:")
    print_command("explain", sample.ESSAYS, "--model", args.out / "model", "--id", corpus.ids[0])


def _crossing(recipe: Recipe) -> list[str] | None:
    """Those of the named features that PANN can take to a new prompt."""
    if recipe.features is None:
        return None
    selection = Selection.of(list(map(str, recipe.features)), recipe.catalog().featurizer)
    return [name for name in selection.names if selection.crosses_prompts(name)] or ["surface"]
