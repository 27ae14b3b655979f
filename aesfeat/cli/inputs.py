"""From parsed arguments to the library's objects."""

import re
import tomllib
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import aesfeat
from aesfeat.cli.options import CORPUS_KEYWORDS, several
from aesfeat.support.messages import AesfeatError, notice
from aesfeat.support.workspace import Workspace

if TYPE_CHECKING:
    from aesfeat import Corpus, Recipe
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.bundle import Bundle
    from aesfeat.outputs.review import AnyResults

SETTING_FLAGS = {
    **{name: name for name in ("keywords", "background", "vectors", "tune", "trainable_layers")},
    "topic_ratings": "ratings",
}
"""Flags that are short for `--set`, on every component that has a setting of that name."""
FITTING_FLAGS = (*SETTING_FLAGS, "preset", "set", "folds", "seeds")


def traits_from(
    args: Namespace, bundle: "Bundle | None" = None, *, unrated: bool = False
) -> "dict[str, Corpus]":
    """A corpus for each `--target`, or for each of a saved model's.

    `unrated` allows several targets that are no columns yet.
    """
    from aesfeat.corpora.names import column_key
    from aesfeat.corpora.traits import read_traits

    if args.corpus is None:
        raise AesfeatError(f"Name a corpus: aesfeat {args.command} CORPUS. `--help` says more.")
    source = "-" if str(args.corpus) == "-" else args.corpus
    keywords = {name: getattr(args, name) for name in CORPUS_KEYWORDS}
    keywords["scale"] = _scales(args)
    named = set(map(column_key, several(args.target))) - {"all"}
    if bundle and len(bundle) == 1 and named - set(map(column_key, bundle)):
        # A lone model may be tested against a column of any name.
        ((target, prompts),) = bundle.prompts.items()
        column = several(keywords.pop("target"))[0]
        (corpus,) = read_traits(source, column, known_prompts=prompts, **keywords).values()
        return {target: corpus}
    return read_traits(
        source, known=bundle.prompts if bundle else None, unrated=unrated, **keywords
    )


def _scales(args: Namespace) -> dict[str, str]:
    """TRAIT=SCALE, unless the = is one of a list of levels."""
    pairs = (
        text.split("=") if re.fullmatch(r"[^,<>=]+=[^=>][^=]*", text) else ("all", text)
        for text in several(args.scale)
    )
    return {target.strip(): scale for target, scale in pairs}


def corpus_from(args: Namespace) -> "Corpus":
    """For commands that need one target at most: the first one's corpus."""
    from aesfeat.corpora.traits import described

    return described(traits_from(args))


def traits_with_anchors(
    args: Namespace, traits: "dict[str, Corpus]"
) -> "tuple[dict[str, Corpus], list[str] | None]":
    from aesfeat.corpora.traits import with_trait_ratings

    return with_trait_ratings(traits, args.anchors) if args.anchors else (traits, None)


def protocol_from(args: Namespace) -> dict[str, Any]:
    """The keywords that `evaluate` and `ablate` share."""
    seeds, adapt = 1 if args.seeds is None else args.seeds, args.adapt or "none"
    return {"folds": args.folds, "adapt": adapt, "seeds": seeds, "workspace": workspace_from(args)}


def workspace_from(args: Namespace) -> Workspace:
    device, precision = args.device or "auto", args.precision or "auto"
    return Workspace(args.cache_dir, args.jobs, device, precision, args.scheduler)


def input_paths(args: Namespace) -> list[Path]:
    """Every file that the command line names, but for its output."""
    named = [value for key, value in vars(args).items() if key not in ("out", "cache_dir")]
    flat = [item for value in named for item in (value if isinstance(value, list) else [value])]
    paths = [*(item for item in flat if isinstance(item, Path)), *_tables(args)]
    if is_saved_model(args):
        from aesfeat.models.storage import model_folder

        paths.append(model_folder(Path(args.model)))
    return paths


def _tables(args: Namespace) -> list[Path]:
    features = (name.lstrip("+") for name in vars(args).get("features") or ())
    return [Path(name.removeprefix("file:")) for name in features if name.startswith("file:")]


def settings_from(args: Namespace) -> dict[str, dict[str, Any]]:
    settings = {owner: dict(values) for owner, values in args.settings.items()}
    for assignment in args.set or ():
        key, equals, value = assignment.partition("=")
        owner, *path = key.strip().split(".", 2)
        if not (equals and path):
            raise AesfeatError(f"--set {assignment} must look like --set lda.topics=100.")
        values = settings.setdefault(owner, {})
        name = path[0].replace("-", "_")
        if len(path) == 1:
            values[name] = _value(value)
        else:
            earlier = values[name] if isinstance(values.get(name), dict) else {}
            values[name] = {**earlier, path[1]: _value(value)}
    for flag, name in SETTING_FLAGS.items():
        if (given := vars(args).get(flag)) is not None:
            value = _value(given) if isinstance(given, str) else given
            for kind in components(args.plugin or ()):
                if name in kind.Settings.model_fields:
                    settings.setdefault(kind.name, {})[name] = value
    return settings


def components(plugins: Sequence[Path]) -> Iterator[Any]:
    """The newest version of each featurizer, scorer and step that loads."""
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.recipe import registries

    for registry in registries(Catalog(plugins)):
        for name in registry.names():
            with suppress(AesfeatError):
                yield registry[name]


def _value(text: str) -> Any:
    """A TOML value where it is one, else the text itself."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def catalog_from(args: Namespace) -> "Catalog":
    """For commands that fit no scorer, which may share a configuration with those that do."""
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.recipe import registries

    plugins, settings = args.plugin or (), settings_from(args)
    _, *unused = registries(Catalog(plugins))
    for owner in (name for registry in unused for name in registry.names()):
        if settings.pop(owner, None):
            notice(f"The settings of {owner} have no effect on `aesfeat {args.command}`.")
    preset, features = args.preset, args.features or ()
    return Catalog(plugins, settings, preset=preset, features=features, versions=args.versions)


def recipe_from(args: Namespace) -> "Recipe":
    return aesfeat.Recipe(
        model=args.model or aesfeat.Recipe.model,
        features=args.features,
        protocol=args.protocol,
        encoder=args.encoder,
        preset=args.preset,
        seed=args.seed or 0,
        settings=settings_from(args),
        plugins=args.plugin or (),
        versions=args.versions,
    )


def is_saved_model(args: Namespace) -> bool:
    """A registered name beats a path."""
    model = vars(args).get("model")
    return bool(model) and names_a_folder(str(model), Path(), args.plugin or ())


def names_a_folder(model: str, beside: Path, plugins: Sequence[Path] = ()) -> bool:
    if not ((beside / model).exists() or Path(model).name != model):
        return False
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.recipe import scorer_registry

    return model not in scorer_registry(Catalog(plugins))


def saved_bundle_from(args: Namespace) -> "Bundle":
    """The saved model's targets, or those of them that `--target` names."""
    from aesfeat.models.bundle import load_bundle

    if not is_saved_model(args):
        raise AesfeatError(
            f"`aesfeat {args.command}` needs --model FOLDER, a folder that holds a model. "
            "Write ./svr for a folder that has a scorer's name."
        )
    if fixed := [flag for flag in FITTING_FLAGS if vars(args).get(flag) is not None]:
        raise AesfeatError(
            f"A saved model is already fitted, so --{fixed[0].replace('_', '-')} cannot apply. "
            "Leave it out, or give --model a scorer's name."
        )
    bundle = load_bundle(
        args.model,
        encoder=args.encoder,
        plugins=args.plugin or (),
        tables=_tables(args),
        workspace=workspace_from(args),
    )
    model = next(iter(bundle.values()))
    if vars(args).get("protocol") not in (None, model.plan.protocol):
        raise AesfeatError(
            f"The model {args.model} is {model.plan.protocol}, and --protocol cannot change that. "
            "Leave it out, or train another model."
        )
    named = {name for name in args.features or () if not name.startswith(("file:", "+file:"))}
    own = {name for name in model.plan.selection.names if not name.startswith("file:")}
    if named and named != own:
        raise AesfeatError(
            f"The model {args.model} uses {','.join(sorted(own))}, and --features cannot change "
            "that. Leave it out, or train another model."
        )
    return chosen_targets(args, bundle)


def chosen_targets(args: Namespace, bundle: "Bundle") -> "Bundle":
    wanted = several(vars(args).get("target"))
    return bundle.only(wanted) if len(bundle) > 1 or len(wanted) > 1 else bundle


def with_overrides(args: Namespace, results: "AnyResults") -> "AnyResults":
    """A model of several traits takes their columns by name, even where `--target` chooses one."""
    from aesfeat.models.storage import bundle_folders, model_folder
    from aesfeat.outputs.review import with_trait_overrides

    if not args.overrides:
        return results
    is_a_bundle = is_saved_model(args) and bundle_folders(model_folder(Path(args.model)))
    if is_a_bundle and isinstance(results, aesfeat.TraitResults):
        return with_trait_overrides(results, args.overrides)
    return aesfeat.with_overrides(results, args.overrides)


def overrides_from(
    args: Namespace, traits: "dict[str, Corpus]", bundle: "Bundle | None"
) -> dict[str, Mapping[str, float]]:
    """By target and essay ID. Nothing is scored, so a faulty sheet is refused before long work."""
    from aesfeat.corpora.traits import essays_of
    from aesfeat.models.splits import learnable_traits

    if not args.overrides:
        return {}
    if bundle:
        parts = {target: bundle.essays_for(target, own) for target, own in traits.items()}
    else:
        parts = learnable_traits(traits, recipe_from(args))[1] if len(traits) > 1 else traits
    unscored = {target: aesfeat.Results(part, ()) for target, part in parts.items()}
    results = aesfeat.TraitResults(unscored, essays_of(traits), asked=tuple(traits))
    return {target: own.overrides for target, own in with_overrides(args, results).items()}
