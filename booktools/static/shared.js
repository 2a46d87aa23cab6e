// What the other scripts share. They are not modules, since a browser loads no module from disk.
"use strict";

const bookRoot = new URL("..", document.currentScript.src);

function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children); // strings become text, never markup
  return element;
}

const makeButton = (name, onclick) => make("button", { type: "button", onclick }, name);
const makeMaths = (latex) => make("span", { className: "math" }, `\\(${latex}\\)`);

// The nodes for text with $maths$ in it. `words` makes those for each stretch between the formulas.
function withMaths(text, words = (stretch) => [stretch]) {
  return text.split("$").flatMap((part, at) => (at % 2 ? makeMaths(part) : words(part)));
}

const bookFiles = {
  save(name, text) {
    const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
    make("a", { href, download: name }).click();
  },
};

// A row of buttons, each of which shows a text and copies it. `texts` maps a name to what makes its text.
function makeCopier(texts) {
  const status = make("span", { role: "status" });
  const shown = make("textarea", { readOnly: true, hidden: true, ariaLabel: "The text to copy" });
  async function copy(name) {
    shown.value = texts[name]();
    shown.rows = Math.min(8, shown.value.split("\n").length + 3);
    shown.hidden = false;
    try {
      await navigator.clipboard.writeText(shown.value);
      status.textContent = `${name} copied`;
    } catch {
      shown.select(); // browsers keep the clipboard from pages served over plain http
      status.textContent = "Selected: press Ctrl+C";
    }
  }
  const buttons = Object.keys(texts).map((name) => makeButton(name, () => copy(name)));
  return [make("span", { className: "mle-label" }, "Copy"), ...buttons, status, shown];
}
