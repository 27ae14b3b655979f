// Files that are chosen or dropped add up, until they are sent or cleared.
const drop = document.querySelector(".drop");
let chosen = [];

function show(files) {
  chosen = files;
  const names = chosen.map(([, path]) => path).join(", ");
  drop.querySelector(".chosen").textContent = chosen.length > 3 ? `${chosen.length} files` : names;
  drop.querySelector("[data-clears]").hidden = !chosen.length;
  const part = drop.closest("form").elements.part;
  part.disabled = part.parentElement.hidden = true;
}

function choose(files) {
  const key = ([file, path]) => `${path} ${file.size} ${file.lastModified}`;
  if (files.length) show([...new Map([...chosen, ...files].map((one) => [key(one), one])).values()]);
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
  drop.addEventListener("change", ({ target }) => {
    choose([...target.files].map((file) => [file, file.webkitRelativePath || file.name]));
    target.value = "";
  });
  drop.querySelector("[data-clears]").addEventListener("click", () => show([]));
  drop.closest("form").addEventListener("formdata", ({ formData }) => {
    formData.delete("files");
    for (const [file, path] of chosen) formData.append("files", file, path);
  });
  // Anywhere on the page, since a near miss would open the file in its place.
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, async (event) => {
      const isOwnField = event.target.matches?.("[type=file]") && !drop.contains(event.target);
      if (isOwnField || !event.dataTransfer.types.includes("Files")) return;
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

// A lone file for one student needs no second click.
document.addEventListener("change", ({ target }) => {
  if (!target.matches("[data-sends]")) return;
  target.form.requestSubmit();
  target.value = "";
});
