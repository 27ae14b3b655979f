"""One function for each command: it calls the workflow of that name, and prints what came of it."""

from __future__ import annotations

import json
import os
import sys
import textwrap
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import aesfeat
from aesfeat import workflows
from aesfeat.cli.printing import (
    print_command,
    print_concerns,
    print_prompts,
    print_ranking,
    print_run,
    print_summary,
    print_table,
    print_written,
    say,
)
from aesfeat.support.messages import AesfeatError, counted, harmless, option, shorten

if TYPE_CHECKING:
    from aesfeat import Config

SERVER_PACKAGES = ("fastapi", "uvicorn", "python_multipart")
FOR_THE_PAGE = ("features", "preset", "set", "keywords", "topic_ratings", "background", "vectors")
NOT_FOR_SCORING = ("corpus", "model", "labels", "count", "seed", "precision", *FOR_THE_PAGE)
"""The options of `anchors` that the command which takes its sheet back does without."""


def demo(config: Config, args: Namespace) -> None:
    within, across = workflows.demo(config)
    print("svr: a model for each prompt, cross-validated")
    print_summary(within)
    print("\npann: each prompt scored by a model that never saw it")
    print_summary(across)
    print(f"\nOpen {within.folder / 'report.html'} and {across.folder / 'report.html'}. Then try:")
    corpus, model = within.results.corpus, within.model_folder
    print_command("explain", corpus.sources[0], "--model", model, "--id", corpus.ids[0])


def inspect(config: Config, args: Namespace) -> None:
    if config.dump:
        corpus = workflows.Inputs(config).essays()
        targets = corpus.targets
        for at, essay in enumerate(corpus):
            line = {key: getattr(essay, key) for key in ("id", "prompt", "text", "human")}
            if len(targets) > 1:
                line["ratings"] = {target: own.essays[at].human for target, own in targets.items()}
            print(json.dumps(line))
        return
    corpus = workflows.inspect(config)
    print_concerns(aesfeat.concerns(corpus))
    rated, empty = sum(e.human is not None for e in corpus), len(corpus) - len(corpus.written())
    size = f"{counted(len(corpus), 'essay')}, {counted(len(corpus.prompts), 'prompt')}"
    print(f"{size}: {rated:,} rated, {empty:,} empty\n")
    print(*(f"- {harmless(decision)}" for decision in corpus.decisions), "", sep="\n")
    print_prompts(corpus)


def extract(config: Config, args: Namespace) -> None:
    found, rows = workflows.extract(config), []
    for name, (files, fits, measured) in found.items():
        widths = sorted({file["columns"] for file in files})
        width = "-".join(f"{width:,}" for width in dict.fromkeys([widths[0], widths[-1]]))
        safe = "yes" if files[0]["safe_to_cross_validate"] else "NO: chosen with ratings"
        size = len(files), f"{sum(file['rows'] for file in files):,}", width
        rows.append([name, *size, fits, f"{measured:,}", safe])
    counts = ["files", "rows", "columns", "new fits", "new rows"]
    print_table(["featurizer", *counts, "safe to cross-validate"], rows)
    if not any(one.new_fits or one.new_rows for one in found.values()):
        print("Nothing was computed: everything came from the cache.")
    print_written(config.out, "manifest.json")


def score(config: Config, args: Namespace) -> None:
    print_run(workflows.score(config))


def report(config: Config, args: Namespace) -> None:
    print_run(workflows.report(config))


def train(config: Config, args: Namespace) -> None:
    model = workflows.train(config, print_concerns)
    rows = [
        (shorten(target), shorten(prompt or "any"), f"{len(r.trained_on):,}", _chosen(r.chosen))
        for target, own in model.trained.items()
        for prompt, r in own.regressors.items()
    ]
    header, shown = ["target", "prompt", "rated essays", "tuning chose"], int(len(model.ids) == 1)
    print_table(header[shown:], [row[shown:] for row in rows])
    for target, own in model.trained.items():
        say(f"{shorten(target)}, model {own.id}: agreement {own.describe_agreement()}.")
    features = ", ".join(model.plan.selection.names)
    print(f"Saved {model.plan.scorer.name} on {features}: {config.out}")


def _chosen(chosen: dict[str, object]) -> str:
    return ", ".join(f"{name}={value}" for name, value in chosen.items())


def explain(config: Config, args: Namespace) -> None:
    index, text = workflows.explain(config)
    print(f"{text}\n\nWrote {index}".lstrip())


def feedback(config: Config, args: Namespace) -> None:
    pages = workflows.feedback(config)
    print_concerns(aesfeat.concerns(pages.results))
    is_ranked = print_ranking(pages.results)
    say(*pages.warnings)
    print(f"Wrote feedback on {counted(len(pages.feedback), 'essay')}.")
    if not is_ranked and (held := sum(bool(one.held) for one in pages.feedback)):
        print(f"Held for a person, and left off the page: the score of {counted(held, 'essay')}.")
    first = pages.teachers_page
    print(f"Read {first} first, and print {first.with_name('all.html')}")


def ablate(config: Config, args: Namespace) -> None:
    study = workflows.ablate(config)
    for target, own in study.targets.items():
        if len(study.targets) > 1:
            print(f"\n{harmless(target)}")
        print_table(*own.table())
    print(*map(harmless, study.notes), sep="\n")
    print_written(config.out, "ablation.csv", "report.html")


def compare(config: Config, args: Namespace) -> None:
    runs = [args.run_a, *args.others]
    comparison = aesfeat.compare(
        *runs,
        metrics=args.metrics,
        seed=config.seed or 0,
        names=args.name,
        system_col=args.system_cols,
    )
    if config.out:
        aesfeat.write_comparison(comparison, config.out, inputs=filter(Path.is_file, runs))
    for letter, path in zip(ascii_uppercase, runs, strict=False):
        say(f"{letter}: {path}")
    print(f"Rated essays in {'all' if runs[2:] else 'both'}: {comparison.essays:,}")
    for target in comparison.runs:
        print(f"\n{harmless(target)}" if len(comparison.runs) > 1 else "")
        print_table(*comparison.summary(target))
    print("* differs from A: the 95% interval of the difference leaves out 0.\n")
    print_table(*comparison.table())
    say(*comparison.notes)
    if config.out:
        print_written(config.out, "comparison.csv", "comparison.tex")


def anchors(config: Config, args: Namespace) -> None:
    picked = workflows.anchors(config, print_concerns)
    columns = "column for each target" if len(picked.targets) > 1 else "rating column"
    print(f"Wrote {len(picked):,} essays to {config.out}. Fill in its {columns}, then run:")
    use = "--anchors" if config.model else "--labels"
    model = config.model or aesfeat.Recipe.model
    words = ["score", config.corpus, "--model", model, use, config.out]
    for name, value in config.given(*filter(vars(args).__contains__, config.recorded())).items():
        is_list = name in ("groups", "only_prompts")
        values = [",".join(value)] if is_list else value if isinstance(value, tuple) else [value]
        if name not in NOT_FOR_SCORING:
            words += [word for one in values for word in (option(name), one)]
    print_command(*words, "--out", "scores")


def keywords(config: Config, args: Namespace) -> None:
    inputs = workflows.Inputs(config)
    drafts = aesfeat.write_keywords(inputs.essays(), inputs.out)
    rows = [(shorten(prompt), len(draft.components)) for prompt, draft in drafts.items()]
    print_table(["prompt", "components"], rows)
    print(f"Wrote {config.out}. Edit it, then give it with --keywords.")


def topics(config: Config, args: Namespace) -> None:
    ratings = workflows.topics(config)
    print_table(["prompt", "topics"], [(shorten(p), len(rated)) for p, rated in ratings.items()])
    print(f"Wrote {config.out}. Edit its ratings, then give it with --topic-ratings.")


def reader(config: Config, args: Namespace) -> None:
    print(f"Fitted a reader to {counted(workflows.reader(config), 'essay')}.")
    say(f"Wrote {config.out}. To use it, set AESFEAT_READER to its path.")


def featurizers(config: Config, args: Namespace) -> None:
    wrapped = partial(textwrap.fill, width=100, initial_indent=" " * 4, subsequent_indent=" " * 8)
    for kind, found in workflows.components(config).items():
        print(f"{kind.capitalize()}s\n")
        for title, lines in found.items():
            print(title, *map(wrapped, lines), "", sep="\n")
    print("Change a setting with --set NAME.SETTING=VALUE.")


def cache(config: Config, args: Namespace) -> None:
    most_bytes = 0 if args.clear else args.max_size and args.max_size * 1e9
    freed, sizes = workflows.cache(config, unused_days=args.prune, most_bytes=most_bytes)
    if (args.prune, most_bytes) != (None, None):
        print(f"Freed {freed / 1e6:,.1f} MB.")
    print(f"Cache: {workflows.Inputs(config).workspace.cache}")
    rows = [(name, f"{size / 1e6:,.1f}") for name, size in sizes.items()]
    print_table(["holds", "MB"], [*rows, ("total", f"{sum(sizes.values()) / 1e6:,.1f}")])


def doctor(config: Config, args: Namespace) -> None:
    encoder, device, found = workflows.doctor(config)
    print(f"Device     {device}\nPrecision  {encoder.arithmetic}")
    say(f"Encoder    {encoder.name}, up to layer {found.depth}")
    if found.error is None:
        print("Results    not compared: float32 on the CPU is the reference")
    else:
        limit = f"the limit is {found.most_error:.0%}"
        print(f"Results    {found.error:.2%} from float32 on the CPU ({limit})")
    size = f"of {found.words_an_essay:.0f} words on average"
    print(f"Speed      {found.essays_a_second:,.1f} essays a second, {size}")
    found.require_agreement()


def serve(config: Config, args: Namespace) -> None:
    if not all(map(find_spec, SERVER_PACKAGES)):
        raise AesfeatError(
            "The server's packages are not installed. Add them with: "
            f'"{sys.executable}" -m pip install "aesfeat[serve]"'
        )
    from aesfeat.server import running

    token, inputs = args.token or os.environ.get("AESFEAT_TOKEN"), workflows.Inputs(config)
    with running.listen(args.host, args.port, token) as listener:
        address, workspace = running.address_of(listener), inputs.workspace
        if args.models:
            from aesfeat.server.api import api_app
            from aesfeat.server.pool import Pool

            with closing(Pool(_loaders(config, args, workspace), workspace.processes)) as pool:
                greeting = harmless(f"Serving {', '.join(pool.loaders)} at {address}")
                running.serve(api_app(pool), listener, token, greeting)
        else:
            from aesfeat.server.desk import desk_app

            link = address + (f"?token={quote(token, safe='')}" if token else "")
            greeting = f"Open {link} in your browser. Ctrl+C stops aesfeat."
            app = desk_app(args.folder, inputs.recipe, workspace)
            running.serve(app, listener, token, greeting)


def _loaders(config: Config, args: Namespace, workspace: aesfeat.Workspace) -> dict[str, Any]:
    """By each folder's name; or, where two share one, by what tells their paths apart."""
    for name in (name for name in (*FOR_THE_PAGE, "folder") if vars(args)[name] is not None):
        raise AesfeatError(f"{option(name)} is for the page, and not for --model.")
    given = (replace(config, model=name) for name in args.models)
    shipped = {str(own.model) for own in given if own.has_saved_model and not own.model_path}
    paths = (Path(os.path.abspath(name)) for name in args.models if name not in shipped)  # noqa: PTH100
    folders = list(dict.fromkeys(paths))
    names = [folder.name for folder in folders]
    if len(set(names)) < len(names):
        names = [folder.relative_to(os.path.commonpath(folders)).as_posix() for folder in folders]
    workspace = replace(workspace, caching=False)
    load = partial(
        aesfeat.load_model, encoder=config.encoder, plugins=config.plugin, workspace=workspace
    )
    names = [f"./{name}" if name in shipped else name for name in names]
    models = dict(zip(names, folders, strict=True)) | {name: name for name in sorted(shipped)}
    return {name: partial(load, model) for name, model in models.items()}
