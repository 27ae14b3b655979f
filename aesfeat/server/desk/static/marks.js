// Giving marks, by mouse or by keys. A key always belongs to the essay that is on the screen.
import { fill, isSettled, isTyped, leave, showError } from "./forms.js";

// Longer than a slow double click, and shorter than any look at an essay.
const UNSEEN_MILLISECONDS = 900;
const panel = document.querySelector("[data-marks]");
const scorers = [...document.querySelectorAll(".scorer")];
const afterRating = panel?.dataset.then;
const firstOpen = () => scorers.find((scorer) => !scorer.dataset.saved);
const wasRated = !firstOpen();
let isEntered = false;
let opening;
let lastPoint = -Infinity;

function focusOn(scorer) {
  const control = scorer?.querySelector("input[name=value]") ?? scorer?.querySelector("fieldset");
  control?.focus({ preventScroll: true });
  control?.select?.();
}

// What was typed or clicked for the essay before must not land on this one.
function openWhenQuiet() {
  clearTimeout(opening);
  opening = setTimeout(() => {
    panel.inert = false;
    if (afterRating) focusOn(firstOpen() ?? scorers[0]);
  }, UNSEEN_MILLISECONDS);
}
if (panel) openWhenQuiet();

function describe({ target }) {
  const row = target.closest(".scorer")?.dataset.row;
  if (!row) return;
  for (const levels of document.querySelectorAll("[data-levels]")) levels.hidden = levels.dataset.levels !== row;
}
for (const kind of ["focusin", "mouseover"]) panel?.addEventListener(kind, describe);

// On the window, so that the form has been sent before the focus leaves its box.
addEventListener("submit", ({ target: form, submitter }) => {
  if (!scorers.includes(form) || submitter?.name === "clear") return;
  const box = form.querySelector("input[name=value]");
  if (box && submitter?.name === "value") fill(box, submitter.value);
  const next = scorers[scorers.indexOf(form) + 1];
  isEntered = !next || !wasRated;
  // The next key belongs to the next row, even while this one is being saved.
  if (afterRating || box) focusOn(next ?? form);
});

panel?.addEventListener("saved", ({ target: form, detail: { saved } }) => {
  const taken = form.dataset.saved ? `${form.dataset.saved} was taken back.` : "";
  form.dataset.saved = saved;
  form.querySelector("[role=status]").textContent = saved ? `Your score: ${saved}. Saved.` : taken;
  form.elements.clear.hidden = !saved;
  for (const button of form.querySelectorAll("button[name=value]")) {
    button.ariaPressed = String(button.value === saved);
  }
  const box = form.querySelector("input[name=value]");
  if (box && !isTyped(box) && (!saved || (isSettled() && box !== document.activeElement))) {
    fill(box, (box.defaultValue = saved));
  }
  if (!isSettled()) return;
  if (afterRating && isEntered && !firstOpen() && !panel.querySelector(".error")) leave(afterRating);
  else if (afterRating && form === scorers.at(-1) && form.contains(document.activeElement)) {
    focusOn(firstOpen());
  }
  isEntered = false;
});

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const box = event.target.closest("input, textarea, select");
  if (box && (box.value !== "" || !key.startsWith("arrow") || !box.closest(".scorer"))) return;
  const link = document.querySelector(`a[data-key="${CSS.escape(key)}"]`);
  if (link) return link.click();
  if (!panel || !/^(\S|enter)$/u.test(key)) return;
  if (panel.inert) {
    panel.querySelector("[data-early]")?.removeAttribute("hidden");
    return openWhenQuiet();
  }
  // Away from rating, a stray key must not change a score.
  const scorer = event.target.closest(".scorer") ?? (afterRating && (firstOpen() ?? (scorers[1] ? null : scorers[0])));
  if (!scorer || key === "enter") return;
  if (scorer.querySelector("input[name=value]")) return focusOn(scorer);
  event.preventDefault();
  // The 5 of a 3.5 that the scale lacks is no mark, for this row or the next.
  const isFraction = event.timeStamp - lastPoint < UNSEEN_MILLISECONDS;
  lastPoint = /[.,]/.test(key) ? event.timeStamp : -Infinity;
  if (isFraction) return;
  const button = scorer.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (button) return button.click();
  isEntered = false;
  showError(scorer, { error: `“${event.key}” is not on the scale. ${scorer.dataset.hint}` });
});
