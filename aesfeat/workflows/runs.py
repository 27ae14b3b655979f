"""The workflows that fit or test a model, and write a run's folder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from aesfeat.corpora import sample
from aesfeat.corpora.corpus import Corpus
from aesfeat.evaluation import ablation, protocols
from aesfeat.evaluation.issued import with_marks_given
from aesfeat.evaluation.results import Results
from aesfeat.evaluation.runs import read_predictions
from aesfeat.featurizers.selection import Selection
from aesfeat.models.model import Model
from aesfeat.models.recipe import Recipe
from aesfeat.models.splits import learnable_targets
from aesfeat.models.storage import MODEL, model_folder
from aesfeat.models.trained import with_model_prompts
from aesfeat.outputs.advice import batch_sentences, outlook_sentences, second_reader_sentences
from aesfeat.outputs.concerns import Concern, concerns
from aesfeat.outputs.gradebook import Filled, check_gradebook, write_left_out
from aesfeat.outputs.review import with_overrides
from aesfeat.outputs.run_files import GRADEBOOK, LEFT_OUT, RESULTS, model_place, write_results
from aesfeat.outputs.studies import ABLATION, write_ablation
from aesfeat.outputs.verdicts import verdict_sentences
from aesfeat.remarks.feedback import feedback
from aesfeat.support.context import in_context
from aesfeat.support.files import input_hashes
from aesfeat.support.messages import AesfeatError, notice, option
from aesfeat.support.output_folders import Output
from aesfeat.workflows.class_gradebook import Gradebook
from aesfeat.workflows.config import Config
from aesfeat.workflows.inputs import CORPUS_OPTIONS, Inputs

Warn = Callable[[Sequence[Concern]], object]
"""Is given the essays to read today, before any long work that might fail."""


@dataclass(frozen=True)
class Run:
    """What `score` or `report` wrote."""

    results: Results
    metrics: dict[str, Any]
    folder: Path
    model_folder: Path | None = None
    """Where the model that it fitted is, to score more essays with."""
    gradebook: Filled | None = None

    @property
    def verdict(self) -> list[str]:
        """How the scores did on the usual checks, in words."""
        return verdict_sentences(self.metrics)

    @property
    def advice(self) -> list[str]:
        """What to expect of the marks, and what the batch check and second reading found."""
        checks = *batch_sentences(self.metrics), *second_reader_sentences(self.metrics)
        return [*outlook_sentences(self.results), *checks]


@in_context()
def score(config: Config) -> Run:
    """Score essays by cross-validation, or with a saved model."""
    inputs = Inputs(config)
    run = [config.model_path] if config.model_path else []
    RESULTS.check(inputs.out, [*inputs.paths, *run])
    model = inputs.model if config.has_saved_model else None
    corpus, anchors = inputs.with_anchors(model)
    overrides_for(inputs, corpus, model)
    if config.gradebook:
        column, points = config.gradebook_column, config.points
        check_gradebook(corpus, config.gradebook, assignment=column, points=points)
    for name in () if config.gradebook else config.given("points", "gradebook_column"):
        raise AesfeatError(f"{option(name)} needs the file: add {option('gradebook', 'FILE')}.")
    if model:
        results = protocols.score(corpus, model, adapt=config.adapt, anchors=anchors)
        if earlier := run_of_model(config):
            results = with_marks_given(results, model, earlier)
    else:
        results = protocols.evaluate(corpus, inputs.recipe, **_protocol(inputs, anchors))
    return _publish(inputs, "score", results, model)


@in_context()
def report(config: Config) -> Run:
    """Evaluate any system's predictions."""
    inputs = Inputs(replace(config, model=None, gradebook=None))
    RESULTS.check(inputs.out, inputs.paths)
    if config.predictions is None:
        raise AesfeatError("Name a table of predictions.", option="predictions")
    if config.target[1:] or config.scale[1:]:
        raise AesfeatError(
            f"A report takes one {option('target')} and one {option('scale')}. It finds the "
            "targets of aesfeat's own scores.csv without them."
        )
    keywords = config.given(*CORPUS_OPTIONS) | {"target": (*config.target, "human")[0]}
    keywords["scale"] = next(iter(config.scale), None)
    results = read_predictions(config.predictions, system_col=config.system_col, **keywords)
    return _publish(inputs, "report", results, None)


@in_context()
def train(config: Config, warn: Warn = len) -> Model:
    """Fit a model to all rated essays, measure its agreement, and save it."""
    inputs = Inputs(config)
    MODEL.check(inputs.out, inputs.paths)
    corpus, recipe = inputs.essays(), inputs.recipe
    warn(concerns(corpus))
    model = protocols.train(corpus, recipe, inputs.workspace, folds=config.folds)
    model.save(inputs.out, inputs.paths)
    return model


@in_context()
def ablate(config: Config) -> ablation.Ablation:
    """Measure what each feature block, or each part of the scorer, is worth."""
    inputs = Inputs(config)
    ABLATION.check(inputs.out, inputs.paths)
    corpus, anchors = inputs.with_anchors()
    strategy = ablation.COMPONENTS if config.components else config.strategy
    usual = _protocol(inputs, anchors)
    study = ablation.ablate(corpus, inputs.recipe, metric=config.metric, strategy=strategy, **usual)
    study = replace(study, results=_recorded(inputs, "ablate", study.results))
    write_ablation(study, inputs.out, inputs=inputs.paths)
    return study


@in_context()
def demo(config: Config) -> tuple[Run, Run]:
    """Score the bundled sample with `svr` and with `pann`, and save the first's model."""
    config = replace(config, corpus=sample.ESSAYS, prompts=sample.PROMPTS, groups=("cohort",))
    inputs, output = Inputs(config), Output("results", ("model/*", "pann/*"))
    output.check(out := inputs.out)
    if not (out / "pann").exists() and any((out / n).exists() for n in ("scores.csv", "model")):
        raise AesfeatError(f"{out} holds results of your own.", f"Choose another {option('out')}.")
    notice(
        "The sample's essays are model-written and model-labelled. They show the workflow, and "
        "the figures say nothing of accuracy."
    )
    corpus, svr = inputs.essays(), inputs.recipe

    def run(recipe: Recipe, place: str) -> Run:
        results = protocols.evaluate(corpus, recipe, workspace=inputs.workspace)
        options = Config(**config.given("corpus", "prompts", "groups")).recorded()
        results = replace(results, record={**results.record, "options": options})
        return Run(results, write_results(results, staging / place), out / place)

    with output.writing(out) as staging:
        within = run(svr, "")
        across = run(replace(svr, model="pann", features=_crossing(svr)), "pann")
        model = protocols.train(corpus, svr, inputs.workspace, folds=0)
        protocols.tested_by(within.results, model, "train").save(staging / "model")
    return replace(within, model_folder=out / "model"), across


def _crossing(recipe: Recipe) -> list[str] | None:
    """Those of the named features that can be taken to a new prompt."""
    if recipe.features is None:
        return None
    selection = Selection.of(recipe.feature_names(), recipe.catalog().featurizer)
    return [name for name in selection.names if selection.crosses_prompts(name)] or ["surface"]


def _protocol(inputs: Inputs, anchors: list[str] | None) -> dict[str, Any]:
    """The keywords that `evaluate` and `ablate` share."""
    chosen = inputs.config.given("folds", "adapt", "seeds")
    return chosen | {"anchors": anchors, "workspace": inputs.workspace}


def run_of_model(config: Config) -> Path | None:
    """The folder of the run that fitted the saved model, if it lies in one."""
    if not config.model_path:
        return None
    folder = model_folder(config.model_path).absolute()
    is_in_run = model_folder(folder.parent) == folder and (folder.parent / "scores.csv").exists()
    return folder.parent if is_in_run else None


def overridden(inputs: Inputs, results: Results) -> Results:
    if not inputs.config.overrides:
        return results
    by_name = inputs.config.has_saved_model and len(inputs.whole_model.trained) > 1
    return with_overrides(results, inputs.config.overrides, by_name=by_name)


def overrides_for(inputs: Inputs, corpus: Corpus, model: Model | None) -> dict[str, Results]:
    """Unscored results with the overrides, so that a faulty sheet is refused before long work."""
    if not inputs.config.overrides:
        return {}
    if model and model.is_pretrained:
        model = model.taught(corpus, adapt="none")
        corpus = Corpus.of(
            {
                t: with_model_prompts(model.trained[t], own)
                for t, own in model.matched(corpus).items()
            }
        )
    parts = model.essays_for(corpus) if model else learnable_targets(corpus, inputs.recipe)[1]
    whole = Corpus.of(model.matched(corpus)) if model else corpus
    unscored = Results.of({target: Results(part, ()) for target, part in parts.items()}, whole)
    return overridden(inputs, unscored).targets


def _recorded(inputs: Inputs, command: str, results: Results) -> Results:
    """With what `Config.load` needs to repeat the run."""
    named = [path for path in inputs.paths if path != inputs.config.config]
    hashes = {**results.record.get("inputs", {}), **input_hashes(named)}
    added = {"command": command, "options": inputs.config.recorded(), "inputs": hashes}
    return replace(results, record={**results.record, **added})


def _publish(inputs: Inputs, command: str, results: Results, model: Model | None) -> Run:
    config, out, filled = inputs.config, inputs.out, list[Filled]()
    results = _recorded(inputs, command, overridden(inputs, results))

    def fill(staging: Path) -> None:
        book = Gradebook(str(config.gradebook), config.gradebook_column)
        comments = feedback(results, model) if book.takes_comments else []
        filled.append(book.fill(results, staging / GRADEBOOK, comments, config.points))
        write_left_out(filled[0].left_out, staging / LEFT_OUT)

    rsmtool, more = config.export == "rsmtool", fill if config.gradebook else None
    measured = write_results(results, out, rsmtool=rsmtool, inputs=inputs.paths, more=more)
    run = Run(results, measured, out, gradebook=next(iter(filled), None))
    if not (results.model and (place := model_place(out)).exists()):
        return run
    # A folder that `train` wrote goes on meaning that model.
    return replace(run, model_folder=out if model_folder(out) == place else place)
