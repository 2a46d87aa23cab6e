// The controls that every build has: citing a result, and stepping through a figure.
"use strict";

// With no list of contents, the theme's scroll spy reads every link as a selector, and fails on a step's colon.
if (!document.querySelector(".bd-toc-nav")) delete document.body.dataset.bsSpy;
// MyST-NB's label for folded code hides the words that are on the screen.
for (const summary of document.querySelectorAll("summary[aria-label]")) summary.removeAttribute("aria-label");

for (const toggle of document.querySelectorAll(".mle-cite-toggle")) {
  const panel = toggle.nextElementSibling;
  const status = panel.querySelector("[role=status]");
  const text = panel.querySelector("textarea");
  toggle.hidden = false;
  toggle.addEventListener("click", () => {
    panel.hidden = !panel.hidden;
    toggle.ariaExpanded = !panel.hidden;
  });
  for (const button of panel.querySelectorAll("button")) {
    button.addEventListener("click", async () => {
      text.value = button.dataset.copy ?? new URL(button.dataset.link, location.href).href;
      text.rows = Math.min(8, text.value.split("\n").length + 1);
      text.hidden = false;
      try {
        await navigator.clipboard.writeText(text.value);
        status.textContent = `${button.textContent} copied`;
      } catch {
        text.select(); // browsers keep the clipboard from pages served over plain http
        status.textContent = "Selected: press Ctrl+C";
      }
    });
  }
}
