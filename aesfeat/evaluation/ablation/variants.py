"""The variants of a model that an ablation tries."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from aesfeat.featurizers.catalog import Catalog
from aesfeat.featurizers.selection import Selection
from aesfeat.models.recipe import Plan
from aesfeat.support.messages import AesfeatError, notice


@dataclass(frozen=True)
class Configuration:
    plan: Plan
    removed: tuple[str, ...] = ()
    """What this step takes away: featurizers, or settings as `name=value`."""
    variant: str = ""
    """Its name among the scorer's components."""

    @property
    def features(self) -> tuple[str, ...]:
        return self.plan.selection.names


def without(plan: Plan, left_out: Collection[str], catalog: Catalog) -> Configuration:
    """The plan that naming only the other featurizers would give."""
    names = plan.selection.names
    selection = Selection.of([name for name in names if name not in left_out], catalog.featurizer)
    selection = replace(selection, replaced=tuple(plan.scorer.replaced(selection)))
    removed = tuple(name for name in names if name in left_out)
    return Configuration(replace(plan, selection=selection), removed)


def scorer_variants(plan: Plan, catalog: Catalog) -> list[Configuration]:
    """The scorer's components, the full variant first."""
    scorer, names = plan.scorer, set(plan.selection.names)
    if len(scorer.components) < 2:
        raise AesfeatError(
            f"The scorer {scorer.name} has no components to switch off. "
            "Leave --components out to ablate its features, or give --model pann."
        )
    found: list[Configuration] = []
    for variant, changes in scorer.components.items():
        listed = changes.get("features", ())
        left_out = set(listed) if isinstance(listed, tuple | list | set) else {str(listed)}
        if names <= left_out or (left_out and not names & left_out):
            notice(f"Left out the variant {variant}: --features lacks a block that sets it apart.")
            continue
        switches = {name: value for name, value in changes.items() if name != "features"}
        others = {name: switches.pop(name) for name in list(switches) if "." in name}
        varied = type(scorer)(**dict(scorer.settings) | switches)
        reduced = without(replace(plan, scorer=varied), left_out, catalog.with_settings(others))
        full = _settings(found[0].plan if found else reduced.plan)
        switched = [
            f"{name}={value}"
            for name, value in _settings(reduced.plan).items()
            if value != full.get(name, value)
        ]
        found.append(Configuration(reduced.plan, (*reduced.removed, *switched), variant))
    if len(found) < 2:
        raise AesfeatError("These features leave no variants to compare. Leave --features out.")
    return found


def _settings(plan: Plan) -> dict[str, object]:
    """By the names that a scorer's components use."""
    return dict(plan.scorer.settings) | {
        f"{owner}.{name}": value
        for owner, featurizer in plan.selection.featurizers.items()
        for name, value in featurizer.settings
    }


def side_effects(configurations: Sequence[Configuration]) -> Iterator[str]:
    """What removing a block did to those that read it, in the configurations that were tried."""
    full = configurations[0].plan.selection
    still_read: dict[str, dict[str, None]] = {}
    refitted: dict[str, dict[str, None]] = {}
    for selection in (configuration.plan.selection for configuration in configurations):
        for name in selection.names:
            before, now = (_inputs(s, name, full.names) for s in (full, selection))
            for block in (block for block in full.names if block not in selection.names):
                if block in now:
                    still_read.setdefault(block, {})[name] = None
                elif block in before:
                    refitted.setdefault(name, {})[block] = None
    for block, readers in still_read.items():
        optional = [name for name in readers if block in refitted.get(name, {})]
        if always := [name for name in readers if name not in optional]:
            yield (
                f"Removing {block} takes away only its own columns: it is still fitted, for "
                f"{', '.join(always)}. So its rows understate what it gives."
            )
        if optional:
            yield f"In some configurations without {block}, {', '.join(optional)} still reads it."
    for name, blocks in refitted.items():
        yield (
            f"{name} reads {', '.join(blocks)} only while they are in the model. Removing one "
            f"also refits {name} without it."
        )


def _inputs(selection: Selection, name: str, blocks: Collection[str]) -> set[str]:
    """Those of the `blocks` that a featurizer reads, itself or through its private steps."""
    return {
        found
        for need in selection.needs.get(name, ())
        for found in ({need} if need in blocks else _inputs(selection, need, blocks))
    }
