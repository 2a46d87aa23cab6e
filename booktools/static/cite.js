// Copying the link or the citation of a result, or of one step.
"use strict";

(() => {
  // `control` opens and closes a row of buttons at the end of `place`.
  function offer(control, place, id, hint = "") {
    const { link, cite = "{}" } = control.dataset;
    const address = new URL(link ?? `#${id}`, location.href).href;
    let row;
    control.ariaExpanded = false;
    control.addEventListener("click", (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      if (row) {
        row.remove();
        row = null;
      } else {
        const texts = Object.entries({ Link: address, ...JSON.parse(cite) }).map(([name, text]) => [name, () => text]);
        const name = make("span", { className: "mle-cited-id" }, make("a", { href: address }, make("code", {}, id)), hint);
        row = make("div", { className: "mle-cite" }, name, ...makeCopier(Object.fromEntries(texts)));
        place.append(row);
      }
      control.ariaExpanded = Boolean(row);
    });
  }

  for (const toggle of document.querySelectorAll(".mle-cite-toggle")) {
    toggle.hidden = false;
    offer(toggle, toggle.parentElement, toggle.closest(".mle").id, " For one step, choose its ✓.");
  }
  for (const mark of document.querySelectorAll("a.mle-mark")) {
    const step = mark.closest(".mle-step");
    mark.title = `${mark.dataset.cite ? "Cite" : "Link to"} ${step.id}`;
    mark.ariaLabel = `${mark.ariaLabel}. ${mark.title}`;
    offer(mark, step, step.id);
  }
})();
