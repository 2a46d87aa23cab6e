// A box to type in, which keeps its draft. With `formulas`, it typesets them as they are typed.
"use strict";

function makeField({ key, label, initial = "", placeholder = "", rows = 2, formulas }) {
  const input = make("textarea", { rows, placeholder, spellcheck: false, autocapitalize: "off", maxLength: 20000 });
  input.setAttribute("autocorrect", "off");
  input.setAttribute("autocomplete", "off"); // or Firefox refills it from a reload, over the draft
  const preview = make("div", { className: "mle-preview" });
  const warning = make("p", { className: "mle-call", hidden: true }, "This browser is not keeping what you type.");
  let timer;

  function typeset() {
    const lines = input.value.trim() ? formulas(input.value.trim()) : [];
    const maths = (line) => makeMaths(`\\displaystyle ${line.replace(/^\$+|\$+$/g, "")} `);
    preview.replaceChildren(...lines.map((line) => make("span", { className: "mle-formula" }, maths(line))));
    bookMaths.typeset(preview).finally(() => (preview.ariaBusy = false));
  }

  function show() {
    input.rows = Math.min(20, Math.max(rows, input.value.split("\n").length));
    if (!formulas) return;
    preview.ariaBusy = true;
    clearTimeout(timer);
    timer = setTimeout(typeset, 150);
  }

  input.value = bookWork.read("drafts", key) ?? initial;
  if (input.value) show();
  input.addEventListener("input", () => {
    warning.hidden = bookWork.write("drafts", key, input.value);
    show();
  });
  bookWork.watch(() => {
    const draft = bookWork.read("drafts", key);
    if (draft === null || draft === input.value || !warning.hidden) return;
    input.value = draft;
    input.dispatchEvent(new Event("change", { bubbles: true }));
    show();
  });
  return { input, element: make("div", {}, make("label", {}, label, input), preview, warning) };
}

// Enter keeps Python's indentation. Tab adds to it at the start of a line, and elsewhere leaves the box as usual.
function indentAsPython(input) {
  input.wrap = "off";
  let hasTyped = false; // so that tabbing through the page changes nothing
  input.addEventListener("input", () => (hasTyped = true));
  input.addEventListener("pointerdown", () => (hasTyped = true));
  input.addEventListener("blur", () => (hasTyped = false));
  input.addEventListener("keydown", (event) => {
    if (event.key === "Escape") hasTyped = false;
    if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey || event.isComposing) return;
    const before = input.value.slice(0, input.selectionStart).split("\n").at(-1);
    const isIndenting = event.key === "Tab" && hasTyped && !before.trim() && input.selectionStart === input.selectionEnd;
    if (event.key !== "Enter" && !isIndenting) return;
    event.preventDefault();
    const newLine = `\n${before.match(/^\s*/)[0]}${before.trimEnd().endsWith(":") ? "    " : ""}`;
    document.execCommand("insertText", false, isIndenting ? "    " : newLine); // the one way that Undo follows
  });
}
