// The server draws every page. This sends forms without losing their files, and adds the keys.
const UNREACHED = "aesfeat does not answer, so this was not saved. Start it again, then repeat it.";
const scorers = [...document.querySelectorAll(".scorer")];
const afterRating = document.querySelector("[data-then]")?.dataset.then;
const drop = document.querySelector(".drop");
let chosen = [];
// Keys that are typed ahead wait their turn, and none may land on an essay that was not seen.
let turn = Promise.resolve();
let isLeaving = false;

function leave(address) {
  isLeaving = true;
  location.assign(address);
}

// Each answer to a question writes itself into the field, and sends the form again.
function answers(control, texts) {
  const buttons = Object.entries(texts).map(([label, text]) => {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: label });
    button.addEventListener("click", () => {
      control.value = text;
      control.form.requestSubmit();
    });
    return button;
  });
  const row = Object.assign(document.createElement("span"), { className: "buttons" });
  row.append(...buttons);
  return row;
}

function showError(form, { error, field, choices = [] }) {
  const control = form.querySelector(`[name="${CSS.escape(field ?? "")}"]`);
  const message = Object.assign(document.createElement("p"), { className: "error", id: "error" });
  message.role = "alert";
  message.textContent = error;
  (control?.closest(".field") ?? form).append(message);
  if (!control) return;
  for (let part = control; part !== form; part = part.parentElement) {
    part.hidden = false;
    if (part.matches("details")) part.open = true;
  }
  if (!Array.isArray(choices)) message.append(answers(control, choices));
  else if (choices.length) {
    control.replaceChildren(...choices.map((name) => new Option(name, name)), control.lastChild);
    control.selectedIndex = 0;
  }
  control.disabled = false;
  control.ariaInvalid = "true";
  control.setAttribute("aria-errormessage", message.id);
  control.focus();
}

async function send(form, body) {
  if (isLeaving) return;
  document.querySelector("#error")?.remove();
  for (const control of document.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
  const button = form.dataset.busy && form.lastElementChild;
  const label = button?.textContent;
  if (button) Object.assign(button, { disabled: true, textContent: form.dataset.busy });
  const answer = await fetch(form.getAttribute("action"), { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: UNREACHED }));
  if (answer.go) return leave(answer.go);
  if (button) Object.assign(button, { disabled: false, textContent: label });
  if (answer.error) showError(form, answer);
  else showSaved(form, answer.saved);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  const body = new FormData(form, event.submitter);
  if (form.contains(drop)) {
    body.delete("files");
    for (const [file, path] of chosen) body.append("files", file, path);
  }
  // The next key belongs to the next criterion, even while this one is being saved.
  if (afterRating && event.submitter?.value) focusOn(scorers[scorers.indexOf(form) + 1]);
  turn = turn.then(() => send(form, body));
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-opens]")) target.nextElementSibling.showModal();
});

function focusOn(scorer) {
  const control = scorer?.querySelector("input[name=value]") ?? scorer?.querySelector("fieldset");
  control?.focus({ preventScroll: true });
  control?.select?.();
}

function showSaved(form, score) {
  form.dataset.saved = score;
  form.querySelector("[role=status]").textContent = score ? `Your score: ${score}. Saved.` : "Taken back.";
  form.elements.clear.hidden = !score;
  for (const control of form.querySelectorAll("[name=value]")) {
    if (control.matches("input")) control.value = score;
    else control.ariaPressed = String(control.value === score);
  }
  const open = scorers.find((scorer) => !scorer.dataset.saved);
  if (!score) focusOn(form);
  else if (afterRating && !open && (form === scorers.at(-1) || !wasRated)) leave(afterRating);
  else if (afterRating && form.contains(document.activeElement)) {
    focusOn(scorers[scorers.indexOf(form) + 1] ?? open);
  }
}

const wasRated = scorers.every((scorer) => scorer.dataset.saved);
if (afterRating) focusOn(scorers.find((scorer) => !scorer.dataset.saved) ?? scorers[0]);

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const isTyping = event.target.matches("input, textarea, select") && event.target.value !== "";
  if (isTyping || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  // Away from rating, a stray key must not change a score.
  const scorer = event.target.closest(".scorer") ?? (afterRating && scorers.length === 1 && scorers[0]);
  const wanted = `[data-key="${CSS.escape(key)}"]`;
  const control = (scorer && scorer.querySelector(wanted)) || document.querySelector(`a${wanted}`);
  if (!control) return;
  event.preventDefault();
  if (control.href) turn = turn.then(() => isLeaving || document.querySelector("#error") || leave(control.href));
  else control.click();
});

function choose(files) {
  if (!files.length) return;
  chosen = files;
  drop.querySelector(".chosen").textContent = files.length > 1 ? `${files.length} files` : files[0][1];
  const part = document.querySelector("#part");
  part.disabled = part.parentElement.hidden = true;
}

async function filesIn(entry) {
  if (entry.isFile) return [[await new Promise((done) => entry.file(done)), entry.fullPath.slice(1)]];
  const [reader, found] = [entry.createReader(), []];
  for (let some; (some = await new Promise((done) => reader.readEntries(done))).length; ) {
    found.push(...(await Promise.all(some.map(filesIn))).flat());
  }
  return found;
}

if (drop) {
  drop.addEventListener("change", ({ target }) =>
    choose([...target.files].map((file) => [file, file.webkitRelativePath || file.name])),
  );
  // Anywhere on the page, since a near miss would open the file in its place.
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, async (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      drop.classList.toggle("over", kind === "dragover");
      if (kind !== "drop") return;
      const { items, files } = event.dataTransfer;
      const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
      const inFolders = entries.some((entry) => entry.isDirectory);
      choose(inFolders ? (await Promise.all(entries.map(filesIn))).flat() : [...files].map((f) => [f, f.name]));
    });
  }
}

const model = document.querySelector("#model");
function showModelChoice() {
  for (const part of document.querySelectorAll("[data-with-model], [data-without-model]")) {
    part.hidden = "withModel" in part.dataset === !model?.value;
  }
}
model?.addEventListener("change", showModelChoice);

async function watch(bar) {
  const response = await fetch(bar.dataset.job).catch(() => null);
  const job = response?.ok ? await response.json() : null;
  if (response && (!job || job.error)) return location.reload();
  const stage = job ? `${job.stage}…` : "aesfeat has stopped. Start it again, and the work will go on.";
  if (bar.nextElementSibling.textContent !== stage) bar.nextElementSibling.textContent = stage;
  if (job?.done && job.done < job.total) Object.assign(bar, { max: job.total, value: job.done });
  else bar.removeAttribute("value");
  setTimeout(watch, 700, bar);
}
document.querySelectorAll("[data-job]").forEach(watch);

// What Back or another tab has left stale is drawn again.
addEventListener("pageshow", ({ persisted }) => (persisted ? location.reload() : showModelChoice()));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && document.querySelector("[data-fresh]")) location.reload();
});
