// The server draws every page. These scripts send its forms, and add the keys.
import "./forms.js";
import "./marks.js";
import "./files.js";
import "./grid.js";

// Until now a click would have sent a form as a page of its own.
document.querySelector("main").inert = false;

const model = document.querySelector("#model");
function showModelChoice() {
  const brought = model?.selectedOptions[0].dataset.brings?.split(" ") ?? [];
  for (const part of document.querySelectorAll("[data-part]")) part.hidden = brought.includes(part.dataset.part);
}
model?.addEventListener("change", showModelChoice);

for (const form of document.querySelectorAll(".remark")) {
  const status = form.querySelector("[role=status]");
  form.addEventListener("input", () => (status.textContent = ""));
  form.addEventListener("saved", () => (status.textContent = "Saved."));
}

async function watch(bar) {
  const response = await fetch(bar.dataset.job).catch(() => null);
  const job = response?.ok ? await response.json() : null;
  if (response && (job?.kind !== bar.dataset.kind || job.error)) return location.reload();
  const stage = job ? `${job.stage}…` : "aesfeat has stopped. Start it again, and the work will go on.";
  if (bar.nextElementSibling.textContent !== stage) bar.nextElementSibling.textContent = stage;
  if (job?.share) bar.value = job.share;
  setTimeout(watch, 700, bar);
}
document.querySelectorAll("[data-job]").forEach(watch);

// What Back or another tab has left stale is drawn again.
addEventListener("pageshow", ({ persisted }) => (persisted ? location.reload() : showModelChoice()));
document.addEventListener("visibilitychange", () => {
  if (!document.hidden && document.querySelector("[data-fresh]")) location.reload();
});
