// The rubric's grid grows and shrinks here, and is sent as rows of cells.
const grid = document.querySelector(".grid");

function blank(part) {
  const copy = part.cloneNode(true);
  for (const box of copy.querySelectorAll("textarea")) Object.assign(box, { value: "", ariaLabel: "New cell" });
  return copy;
}

const spare = grid && blank(grid.rows[1]);
const changes = {
  remove: (button) => button.closest("tr").remove(),
  row: () => grid.tBodies[0].appendChild(blank(spare)).querySelector("textarea").focus(),
  column() {
    for (const row of [...grid.rows, spare]) row.cells[0].after(blank(row.cells[0]));
    grid.rows[0].cells[1].firstChild.focus();
  },
};

grid?.parentElement.addEventListener("click", ({ target }) => changes[target.dataset.grid]?.(target));
grid?.closest("form").addEventListener("formdata", ({ formData }) => {
  const cells = [...grid.rows].map((row) => [...row.querySelectorAll("textarea")].map((box) => box.value));
  formData.set("grid", JSON.stringify(cells));
});
