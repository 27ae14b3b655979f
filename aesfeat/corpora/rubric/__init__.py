"""A teacher's rubric: its rows and their levels, the total, and what each total is worth."""

import csv
import io
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from aesfeat.corpora import names
from aesfeat.corpora.corpus import UNNAMED
from aesfeat.corpora.formats.cells import parse_mark
from aesfeat.corpora.rubric.bands import Band, read_bands
from aesfeat.corpora.rubric.criteria import BEST_FIRST, Criterion, Level
from aesfeat.corpora.scale import PERCENT, TOLERANCE, Draft, Scale, level_scale
from aesfeat.support.messages import AesfeatError, check_format

FORMAT = 1
NEARLY_FULL = 90
"""A table whose best mark is above this, such as 95, gives marks out of 100."""


@dataclass(frozen=True)
class Rubric:
    criteria: tuple[Criterion, ...]
    title: str = ""
    bands: tuple[Band, ...] = ()
    """The teacher's table from totals to marks, from the lowest up."""
    notes: tuple[str, ...] = ()
    """How it was read."""

    @classmethod
    def of(cls, scales: Mapping[str, Scale]) -> Self:
        """Without descriptors. An overall row gives the mark, or else all count alike."""
        rows = [Criterion(name, scale) for name, scale in scales.items()]
        top = max((row.top for row in rows), default=1)
        return cls(tuple(row.worth(top) for row in rows)).by_overall_row()

    def by_overall_row(self) -> Self:
        """If a row is called `overall` or the like, the others count for nothing."""
        rows = {names.column_key(row.name): row for row in self.criteria}
        if not (overall := next((rows[key] for key in names.OVERALL_KEYS if key in rows), None)):
            return self
        weighed = (replace(row, weight=float(row is overall)) for row in self.criteria)
        return replace(self, criteria=tuple(weighed))

    def __getitem__(self, target: str) -> Criterion:
        return {row.name: row for row in self.criteria}[target]

    @property
    def scales(self) -> dict[str, Scale]:
        """By target."""
        return {row.name: row.scale for row in self.criteria}

    def settled(self, stated: Scale | None) -> Self:
        """`stated` is the files' scale. Their ratings may show that "out of 20" has half marks."""
        if not (rows := list(self.criteria) or ([Criterion(UNNAMED, stated)] if stated else [])):
            raise AesfeatError("Give the scale that you mark on, such as 1 to 6.", option="scale")
        for at, row in enumerate(rows):
            if isinstance(draft := row.scale, Draft):
                scale = stated if stated and stated in draft.readings else draft.readings[0]
                own = replace(row, scale=scale)
                rows[at] = own if row.weight == 1 else own.worth(row.out_of)
        return replace(self, criteria=tuple(rows))

    @property
    def counting(self) -> list[Criterion]:
        return [row for row in self.criteria if row.weight]

    @property
    def has_total(self) -> bool:
        """Whether there is more to say than one row's score."""
        return len(self.counting) > 1 or bool(self.bands) or self.is_weighted

    @property
    def is_weighted(self) -> bool:
        return any(row.weight != 1 for row in self.counting)

    @property
    def out_of(self) -> float:
        return round(sum(row.out_of for row in self.criteria), 6)

    @property
    def least(self) -> float:
        return round(sum(row.least for row in self.criteria), 6)

    def total(self, scores: Mapping[str, float | None]) -> float | None:
        """From each row's score, by target. None while a row that counts has none."""
        given = [(row, x) for row in self.counting if (x := scores.get(row.name)) is not None]
        if len(given) < len(self.counting):
            return None
        return round(sum(row.points(score) for row, score in given), 6)

    def mark(self, total: float) -> str:
        """What the teacher's table gives for it; empty if there is no table."""
        reached = [band for band in self.bands if band.least <= total + TOLERANCE]
        return (reached or self.bands[:1])[-1].mark if self.bands else ""

    @property
    def mark_scale(self) -> Scale:
        """That of the one mark that goes into a gradebook."""
        if not self.has_total:
            return self.counting[0].scale
        if not self.bands:
            return Scale(self.least, self.out_of, None, is_order_stated=True)
        marks = list(dict.fromkeys(band.mark for band in self.bands))
        if (best := parse_mark(marks[-1])) is None:
            return replace(level_scale(marks), is_order_stated=True)
        is_percent = marks[-1].endswith("%") or NEARLY_FULL < best < PERCENT
        top = PERCENT if is_percent else best
        # The best mark need not be all the points, and only a gradebook can tell.
        return Scale(0, top, None, inferred=not is_percent, is_order_stated=True)

    def with_points(self, table: str) -> Self:
        """With a table such as "14-16 = A, 11-13 = B, below 11 = C", or with none."""
        return replace(self, bands=read_bands(table, self.least, self.out_of))

    @property
    def points_text(self) -> str:
        """As `with_points` takes it."""
        return ", ".join(f"{band.least:.10g}+ = {band.mark}" for band in reversed(self.bands))

    def weight_of(self, row: Criterion) -> str:
        """As a teacher would write it: 40%, ×2 or 10 points."""
        if self.is_weighted and self.out_of == PERCENT and row.weight:
            return f"{row.out_of:g}%"
        return f"×{row.weight:g}" if row.weight * 2 % 1 == 0 else f"{row.out_of:g} points"

    def grid(self) -> list[list[str]]:
        """Cells that `read_rubric` reads back. A new header stands wherever the levels change."""
        grid, header = [[self.title]] if self.title else [], None
        for row in self.criteria:
            levels = row.levels[::-1]
            is_open = bool(row.scale.levels) and bool(levels)
            corner = f"Criterion ({BEST_FIRST})" if is_open else "Criterion"
            own = [corner, *map(row.heading, levels), "Scale", "Weight"]
            if own != header:
                grid.append(header := own)
            name, scale = f"{row.name}\n{row.about}".strip(), "" if is_open else row.scale.as_cell()
            grid.append([name, *(x.descriptor for x in levels), scale, self.weight_of(row)])
        return [*grid, [self.points_text]] if self.bands else grid

    def as_text(self) -> str:
        """The grid with tabs, as a spreadsheet copies it."""
        csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(
            self.grid()
        )
        return text.getvalue()

    def as_dict(self) -> dict[str, Any]:
        """For JSON."""
        settled = self.settled(None) if self.criteria else self
        return {"format": FORMAT, **asdict(settled)}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        def criterion(row: Mapping[str, Any]) -> Criterion:
            scale = Scale(**{**row["scale"], "levels": tuple(row["scale"]["levels"])})
            levels = tuple(Level(**level) for level in row["levels"])
            return Criterion(row["name"], scale, row["weight"], levels, row["about"])

        try:
            check_format("The rubric", stored["format"], FORMAT)
            rows = tuple(map(criterion, stored["criteria"]))
            bands = tuple(Band(**band) for band in stored["bands"])
            return cls(rows, stored["title"], bands, tuple(stored["notes"]))
        except (KeyError, TypeError) as error:
            message = "This is no rubric that aesfeat stored. Give it as a table instead."
            raise AesfeatError(message, option="rubric") from error
