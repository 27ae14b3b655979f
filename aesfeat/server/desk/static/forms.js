// Forms are sent one at a time, and the page is never left with something typed and unsaved.
const UNREACHED = "aesfeat does not answer, so this was not saved. Start it again, then repeat it.";
let turn = Promise.resolve();
let unanswered = 0;
let isLeaving = false;
// What each box held when it was last sent.
const sent = new WeakMap();

export const made = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const isTyped = (box) => box.value !== (sent.get(box) ?? box.defaultValue);
const boxesIn = (place) => [...place.querySelectorAll("[data-saves]")];
const unsaved = () => boxesIn(document).filter(isTyped);
export const isSettled = () => unanswered === 0 && unsaved().length === 0;

for (const list of document.querySelectorAll("select[data-saves]")) list.defaultValue = list.value;

export function fill(box, text) {
  sent.set(box, (box.value = text));
}

export function leave(address) {
  isLeaving = document.body.inert = true;
  const target = new URL(address, location);
  if (target.hash && target.href.split("#")[0] === location.href.split("#")[0]) {
    history.replaceState(null, "", target);
    location.reload();
  } else location.assign(target);
}

// Saves what is typed, and then goes on only if all of it was taken.
function onceSaved(next) {
  for (const form of new Set(unsaved().map((box) => box.form))) send(form);
  turn = turn.then(() => {
    if (isLeaving) return;
    const [refused] = unsaved();
    return refused ? refused.focus() : next();
  });
}

// Each answer to a question writes itself into the field, and sends the form again.
function answers(control, texts) {
  const row = made("span", { className: "buttons" });
  for (const [label, text] of Object.entries(texts)) {
    row.appendChild(made("button", { type: "button", textContent: label })).onclick = () => {
      control.value = text;
      control.form.requestSubmit();
    };
  }
  return row;
}

function clearError(form) {
  form.querySelector(".error")?.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

export function showError(form, { error, field, choices = [] }) {
  clearError(form);
  const control = form.querySelector(`:not(button)[name="${CSS.escape(field ?? "")}"]`);
  const message = made("p", { className: "error", role: "alert", textContent: error });
  (control?.closest(".field") ?? form).append(message);
  if (!control) return;
  for (let part = control; part !== form; part = part.parentElement) {
    part.hidden = false;
    if (part.matches("details")) part.open = true;
  }
  const offered = Array.isArray(choices) ? choices.map((one) => [one, one]) : Object.entries(choices);
  if (offered.length && control.matches("select")) {
    control.replaceChildren(...offered.map((choice) => new Option(...choice)));
    control.selectedIndex = 0;
  } else if (offered.length) message.append(answers(control, choices));
  Object.assign(control, { disabled: false, ariaInvalid: "true", ariaErrorMessageElements: [message] });
  // The teacher may be typing the next mark already.
  if (!control.matches("[data-saves]")) control.focus();
  message.scrollIntoView({ block: "nearest" });
}

async function post(form, body) {
  const button = form.dataset.busy && form.querySelector("button.primary, :scope > button");
  const label = button?.textContent;
  if (button) Object.assign(button, { disabled: true, textContent: form.dataset.busy });
  const answer = await fetch(form.getAttribute("action"), { method: "POST", body })
    .then((response) => response.json())
    .catch(() => ({ error: UNREACHED }));
  if (button && !answer.go) Object.assign(button, { disabled: false, textContent: label });
  if (answer.error) showError(form, answer);
  else clearError(form);
  return answer;
}

// For a form that saves in place. It hears `saved` once the server has it.
function send(form, submitter) {
  const body = new FormData(form, submitter);
  const typed = boxesIn(form).map((box) => [box, box.value]);
  for (const [box, text] of typed) sent.set(box, text);
  unanswered += 1;
  turn = turn.then(async () => {
    const answer = await post(form, body);
    unanswered -= 1;
    for (const [box, text] of typed) {
      if (!answer.error) box.defaultValue = text;
      else if (sent.get(box) === text) sent.delete(box);
    }
    if (answer.go) onceSaved(() => leave(answer.go));
    else if (!answer.error) form.dispatchEvent(new CustomEvent("saved", { detail: answer, bubbles: true }));
  });
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method === "dialog") return;
  event.preventDefault();
  if (form.matches("[data-stays]")) return send(form, event.submitter);
  const body = new FormData(form, event.submitter);
  onceSaved(async () => {
    const answer = await post(form, body);
    if (answer.go) leave(answer.go);
  });
});

document.addEventListener("focusout", ({ target }) => {
  // A look at another window is no reason to send half a mark.
  const isLeft = document.activeElement !== target;
  const savesAlone = target.matches("[data-saves]") && !target.form.matches("[data-whole]");
  if (savesAlone && isTyped(target) && isLeft) send(target.form);
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (event.target.matches("[data-opens]")) event.target.nextElementSibling.showModal();
  if (!link || isSettled()) return;
  event.preventDefault();
  onceSaved(() => isSettled() && link.click());
});

addEventListener("beforeunload", (event) => isSettled() || event.preventDefault());
