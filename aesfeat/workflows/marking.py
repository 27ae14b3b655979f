"""The workflows around a person's marking: what to rate, why a mark was given, and feedback."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from aesfeat.corpora.corpus import Corpus, Essay
from aesfeat.evaluation import protocols
from aesfeat.evaluation.anchors import DEFAULT_FEATURES, choose_anchors
from aesfeat.evaluation.issued import with_issued_marks
from aesfeat.evaluation.results import Results
from aesfeat.featurizers.catalog import chosen_names
from aesfeat.models.model import Model
from aesfeat.models.outlook import FURTHER_RATINGS, advised_ratings
from aesfeat.models.storage import holds_a_model, model_folder
from aesfeat.models.trained import text_hashes
from aesfeat.outputs.advice import batch_sentences, outlook_sentences
from aesfeat.outputs.concerns import concerns
from aesfeat.outputs.explanations import PAGES, explanation_text, write_explanations
from aesfeat.outputs.feedback import FEEDBACK, write_feedback
from aesfeat.outputs.sheets import check_anchor_sheet, write_anchor_sheet
from aesfeat.remarks.explain import Explanation
from aesfeat.remarks.explain import explain as explanations
from aesfeat.remarks.feedback import Feedback
from aesfeat.remarks.feedback import feedback as feedback_on
from aesfeat.support.context import in_context, quietly
from aesfeat.support.messages import AesfeatError, command, notice, option
from aesfeat.workflows.config import Config
from aesfeat.workflows.inputs import Inputs
from aesfeat.workflows.runs import Warn, overridden, overrides_for, run_of_model

RUN = "run.json"
USUAL_ANCHORS = 40
MACHINE = ("jobs", "scheduler", "device", "precision", "encoder", "cache_dir")


@dataclass(frozen=True)
class Pages:
    """What `feedback` wrote."""

    feedback: list[Feedback]
    results: Results
    teachers_page: Path
    warnings: list[str]


@in_context()
def anchors(config: Config, warn: Warn = len) -> Corpus:
    """Write the essays most worth rating as a sheet to fill in, and give them."""
    inputs = Inputs(config)
    check_anchor_sheet(inputs.out)
    model = inputs.model if config.model else None
    corpus = inputs.essays(model, unrated=True)
    warn(urgent := concerns(corpus))
    names = chosen_names(config.features, DEFAULT_FEATURES)
    essays = choose_anchors(
        corpus,
        _usual_count(corpus, model) if config.count is None else config.count,
        model=model,
        seed=config.seed or 0,
        workspace=inputs.workspace,
        features=None if model else list(map(inputs.catalog.featurizer, names)),
        encoder=None if model else inputs.recipe.encoder,
    )
    essays = _including(essays, corpus.among(concern.id for concern in urgent))
    write_anchor_sheet(corpus, essays, inputs.out, model=model if model and model.prompts else None)
    return corpus.with_essays(essays)


def _usual_count(corpus: Corpus, model: Model | None) -> int:
    if not (model and model.is_pretrained):
        return USUAL_ANCHORS
    first = next(iter(model.taught(corpus, adapt="none").trained.values()))
    earlier = min(
        model.earlier_ratings(str(first.target), p.known_scale) for p in first.prompts.values()
    )
    known = {name for own in first.regressors.values() for name in own.calibration.get("marks", ())}

    def wanted(part: Corpus) -> int:
        again = sum(name in known for name in text_hashes(part.where(lambda e: e.human is None)))
        return advised_ratings(len(part.written()), earlier - again) - len(part.rated()) - again

    return max(*map(wanted, corpus.by_prompt().values()), FURTHER_RATINGS)


def _including(picks: list[Essay], urgent: Corpus) -> list[Essay]:
    """An essay that must be read anyway takes the place of the pick nearest to it in length."""
    picks, ids = list(picks), set(urgent.ids)
    for essay in urgent.where(lambda essay: essay.human is None and essay not in picks):
        if rivals := [e for e in picks if e.prompt == essay.prompt and e.id not in ids]:
            picks.remove(min(rivals, key=lambda rival: abs(len(rival.text) - len(essay.text))))
        picks.append(essay)
    return picks


@in_context()
def explain(config: Config) -> tuple[Path, str]:
    """Write a page for each chosen essay. Gives their index and, for named essays, their text."""
    if bool(config.id) == config.all:
        raise AesfeatError(f"Give either {option('id', 'ID')}, for one essay, or {option('all')}.")
    paths = _input_paths(config)
    PAGES.check(Inputs(config).out, paths)
    inputs, model, run = _model_and_run(config)
    corpus, picked = inputs.with_anchors(model)
    given = {target: own.overrides for target, own in overrides_for(inputs, corpus, model).items()}
    found: Iterator[Explanation] | list[Explanation] = (
        replace(one, override=given.get(one.target, {}).get(one.essay.id, one.override))
        for one in explanations(
            model, corpus, config.id or None, adapt=config.adapt, anchors=picked, run=run
        )
    )
    text = explanation_text(*(found := list(found))) if config.id else ""
    return write_explanations(found, inputs.out, inputs=paths, total=len(config.id or corpus)), text


@in_context()
def feedback(config: Config) -> Pages:
    """Write a page of feedback for each student, and one for the teacher."""
    paths = _input_paths(config)
    FEEDBACK.check(Inputs(config).out, paths)
    inputs, model, run = _model_and_run(config)
    corpus, picked = inputs.with_anchors(model)
    overrides_for(inputs, corpus, model)
    with quietly():
        results = protocols.score(corpus, model, adapt=config.adapt, anchors=picked)
    results = overridden(inputs, with_issued_marks(results, model, run) if run else results)
    for message in results.notices:
        notice(message)
    found = feedback_on(results, model)
    checks = {target: {"batch_check": own.batch_check} for target, own in results.targets.items()}
    warnings = batch_sentences({"targets": checks}, only_warnings=True)
    warnings += outlook_sentences(results)
    return Pages(found, results, write_feedback(found, inputs.out, inputs=paths), warnings)


def _input_paths(config: Config) -> list[Path]:
    """Pages may go into the run's own folder, so it is no input."""
    runs = config.run, _run_without_model(config)
    return [path for path in Inputs(config).paths if path not in runs]


def _run_without_model(config: Config) -> Path | None:
    if not config.model_path:
        return None
    folder = model_folder(config.model_path)
    return folder if (folder / RUN).exists() and not holds_a_model(folder) else None


def _model_and_run(config: Config) -> tuple[Inputs, Model, Path | None]:
    """A run that holds no model stands for the one that it was given, or would have fitted."""
    if not (run := _run_without_model(config)):
        inputs = Inputs(config)
        return inputs, inputs.model, config.run or run_of_model(config)
    try:
        earlier = Config.load(run / RUN, **config.given(*MACHINE))
        earlier = replace(earlier, plugin=config.plugin)  # A folder must not name code to run.
        inputs = Inputs(replace(config, model=earlier.model))
        if not earlier.model_path and earlier.has_saved_model:  # It has no rubric of its own.
            rubric = earlier.given("scale", "target") | config.given("scale", "target")
            inputs = Inputs(replace(inputs.config, **rubric))
        if earlier.has_saved_model:
            return inputs, inputs.model, config.run or run
        return inputs, inputs.chosen_targets(_fitted(Inputs(earlier), run)), config.run or run
    except AesfeatError as error:
        raise AesfeatError(f"{run} holds no model, so its run.json was followed. {error}") from None


def _fitted(earlier: Inputs, run: Path) -> Model:
    if str(earlier.config.corpus or "-") == "-" or not earlier.config.model:
        fix = f"Give a model from {command('train')}."
        raise AesfeatError("It names no essays to learn from.", fix)
    corpus, _ = earlier.with_anchors()
    notice(
        f"{run} holds no model, since every essay was rated. One is fitted now, with that run's "
        "files and settings.",
        f"To keep one, run {command(f'train --config {run / RUN}')}.",
    )
    return protocols.train(corpus, earlier.recipe, earlier.workspace, folds=0)
