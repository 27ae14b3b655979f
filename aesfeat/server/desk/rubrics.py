"""A rubric in a form: pasted, uploaded, or typed in a grid."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from aesfeat import AesfeatError, Scale
from aesfeat.server.desk.forms import Posted, beside_fields, saved_as
from aesfeat.server.desk.saved import read_passed
from aesfeat.workflows import Question, Rubric, read_rubric

Grid = list[list[str]]
BLANK = [["Criterion", "4", "3", "2", "1", "Weight"], *[[""] * 6] * 3]
FIELDS = {name: name for name in ("scale", "rubric", "best", "points")}
SCALE_CELL = -2


@dataclass(frozen=True)
class Typed:
    """What the form's fields hold."""

    scale: str = ""
    grid: Grid = field(default_factory=list)
    points: str = ""

    @classmethod
    def of(cls, rubric: Rubric) -> Self:
        """A scale is written once where it can be, and not at all where the levels say it."""
        first, *others = rubric.criteria
        if first.name == "score" and not (others or first.levels):
            return cls(_written(first.scale), [], rubric.points_text)
        grid = replace(rubric, title="", bands=()).grid()
        plain = [row[:SCALE_CELL] + row[SCALE_CELL + 1 :] for row in grid]
        for scale in ("", _written(first.scale)):
            with suppress(AesfeatError):
                if read_rubric(plain, scale).scales == rubric.scales:
                    return cls(scale, plain, rubric.points_text)
        return cls("", grid, rubric.points_text)

    @property
    def cells(self) -> Grid:
        width = max(map(len, self.grid or BLANK))
        return [row + [""] * (width - len(row)) for row in self.grid or BLANK]


def _written(scale: Scale) -> str:
    return scale.in_words() if scale.step and not scale.levels else scale.as_cell()


def rubric_in(
    form: Posted, place: Path, earlier: Rubric | None = None
) -> tuple[Rubric, list[dict[str, Any]]]:
    """With any lessons that its file holds. A file comes before pasted text, and the grid last."""
    scale, pasted, best, points = (form.fields.get(name, "") for name in FIELDS)
    with beside_fields(FIELDS, place, "rubric"):
        files, grid = form.files("rubric-file"), _grid_in(form)
        source = saved_as(files[0], place) if files else pasted
        if isinstance(source, Path) and source.suffix.lower() == ".json":
            return read_passed(source)
        offered = Typed.of(earlier) if earlier else Typed()
        is_same = (scale, grid) == (offered.scale, offered.grid and offered.cells)
        if earlier and is_same and not source:
            return earlier if points == offered.points else earlier.with_points(points), []
        rubric = read_rubric(source or grid or "", scale, best=best, points=points)
        if earlier and points and points == offered.points and rubric.out_of != earlier.out_of:
            raise Question(
                f"The total is now out of {rubric.out_of:g}, and this table was made for "
                f"{earlier.out_of:g}. Correct it, or keep it.",
                "points",
                {"Keep this table": f"{points},"},
            )
        return replace(rubric, title=earlier.title) if earlier and not source else rubric, []


def _grid_in(form: Posted) -> Grid:
    """Empty while it holds nothing below its header."""
    try:
        grid = TypeAdapter(Grid).validate_json(form.fields.get("grid") or "[]")
    except ValidationError:
        raise AesfeatError("The grid could not be read. Reload this page.") from None
    return grid if any(cell.strip() for row in grid[1:] for cell in row) else []
