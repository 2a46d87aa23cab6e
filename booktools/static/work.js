// A student's work, kept in the browser: what is in each box, and the answer that solved each exercise.
"use strict";

const bookWork = (() => {
  // These keys are a stored format: every edition must find what an earlier one left.
  const PREFIXES = { drafts: "mlebook:", solved: "mlebook-solved:" };
  const FORMAT = { format: "mlebook-answers", version: 1 };
  const LARGEST_FILE = 5e6; // bytes; about all that a browser stores for a site
  const watchers = [];
  const announce = () => watchers.forEach((watcher) => watcher());
  addEventListener("storage", announce); // from another tab
  addEventListener("pageshow", (event) => event.persisted && announce());

  // A browser may refuse storage, or have none left. The boxes then work without it.
  function read(kind, id) {
    try {
      return localStorage.getItem(PREFIXES[kind] + id);
    } catch {
      return null;
    }
  }

  function write(kind, id, text) {
    try {
      localStorage.setItem(PREFIXES[kind] + id, text);
    } catch {
      return false;
    }
    if (kind === "solved") announce();
    return true;
  }

  function toFile() {
    const stored = (prefix) =>
      Object.keys(localStorage).sort().filter((key) => key.startsWith(prefix))
        .map((key) => [key.slice(prefix.length), localStorage.getItem(key)]);
    const kinds = Object.entries(PREFIXES).map(([kind, prefix]) => [kind, Object.fromEntries(stored(prefix))]);
    return JSON.stringify({ ...FORMAT, ...Object.fromEntries(kinds) }, null, 1) + "\n";
  }

  // The file's [kind, id, text] entries. Any fault in it is found before anything is stored.
  async function entriesOf(file) {
    const foreign = new Error(`${file.name} is not a file of answers saved from this book.`);
    if (file.size > LARGEST_FILE) throw foreign;
    const saved = await file.text().then(JSON.parse).catch(() => null);
    if (saved?.format !== FORMAT.format) throw foreign;
    if (saved.version !== FORMAT.version) throw new Error(`${file.name} is from a later edition of the book.`);
    return Object.keys(PREFIXES).flatMap((kind) => {
      const entries = saved[kind]?.constructor === String ? null : Object.entries(saved[kind] ?? {});
      if (!entries?.every(([, text]) => typeof text === "string")) throw foreign;
      return entries.map(([id, text]) => [kind, id, text]);
    });
  }

  // Adds the file's work to the browser's. Text that is here is replaced only if `mayReplace(count)` agrees.
  async function load(file, mayReplace) {
    const entries = (await entriesOf(file)).filter(([, , text]) => text.trim());
    const clashes = ([kind, id, text]) => kind === "drafts" && read(kind, id)?.trim() && read(kind, id) !== text;
    const count = entries.filter(clashes).length;
    const chosen = count && !mayReplace(count) ? entries.filter((entry) => !clashes(entry)) : entries;
    const isStored = chosen.every((entry) => write(...entry));
    announce();
    if (!isStored) throw new Error("This browser would not store all of the answers.");
    return chosen.filter(([kind]) => kind === "drafts").length;
  }

  return { read, write, toFile, load, watch: (watcher) => watchers.push(watcher) };
})();
