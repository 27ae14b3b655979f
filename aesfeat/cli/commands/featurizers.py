"""List featurizers and scorers with their settings."""

import json
import textwrap
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

import aesfeat
from aesfeat.cli import options
from aesfeat.support.messages import AesfeatError

if TYPE_CHECKING:
    from aesfeat.support.settings import Component


def add_arguments(parser: ArgumentParser) -> None:
    options.add_plugins(parser)


def run(args: Namespace) -> None:
    from aesfeat.featurizers.catalog import Catalog
    from aesfeat.models.recipe import registries

    for registry in registries(Catalog(args.plugin or ())):
        print(f"{registry.kind.capitalize()}s\n")
        for name in registry.names():
            try:
                _describe(registry[name], sorted(registry.versions(name))[:-1])
            except AesfeatError as error:  # One broken plugin must not hide the others.
                print(f"{name}\n    {error}\n")
    print("Change a setting with --set NAME.SETTING=VALUE.")


def _describe(kind: type["Component"], older: list[int]) -> None:
    lines = [kind.summary()]
    if issubclass(kind, aesfeat.Featurizer):
        traits = {
            f"learns from {kind.learns_from}": kind.learns_from != "nothing",
            "fitted for each prompt": kind.per_prompt,
            "crosses prompts": kind.crosses_prompts and not kind.per_prompt,
            "needs prompt text": kind.needs_prompt_text,
            "needs the encoder": kind.needs_encoder,
        }
        lines.append(", ".join(trait for trait, has in traits.items() if has).capitalize())
    elif issubclass(kind, aesfeat.Scorer):
        lines.append(f"By default {kind.default_protocol}, on {','.join(kind.default_features)}")
    for name, field in kind.Settings.model_fields.items():
        default = json.dumps(field.get_default(call_default_factory=True), default=str)
        value = "(required)" if field.is_required() else default
        lines.append(
            f"{kind.name}.{name} = {value}   {' '.join((field.description or '').split())}"
        )
    also = "".join(f", also {kind.name}.v{version}" for version in older)
    print(f"{kind.name} (version {kind.version}){also}")
    for line in filter(None, lines):
        print(textwrap.fill(line, 100, initial_indent=" " * 4, subsequent_indent=" " * 8))
    print()
