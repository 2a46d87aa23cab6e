// Typesets the maths on screen first and the rest in short bursts, so that a long chapter can be read at once.
"use strict";

window.MathJax = {
  loader: { load: ["ui/safe"] },
  tex: {
    // Without "noundefined", an unknown command is an error that tests can find.
    packages: { "[-]": ["noundefined", "require"] },
    macros: { bm: ["\\boldsymbol{#1}", 1], coloneqq: "\\mathrel{:=}", lVert: "\\mathopen\\Vert", rVert: "\\mathclose\\Vert" },
  },
  chtml: { matchFontHeight: false, scale: 1.1 }, // measuring each formula's surroundings is what is slow
  options: {
    enableMenu: false,
    // What a reader types is typeset too, and must not become a link or a style.
    safeOptions: { allow: { URLs: "none", classes: "none", cssIDs: "none", styles: "none" } },
  },
  startup: { pageReady: () => bookMaths.typesetPage() },
};

window.bookMaths = (() => {
  const BURST = 60; // formulas
  const SMALLEST = 0.72; // to fit, a formula or an output shrinks this far; then it scrolls, or wraps
  const SHRINKING = ".mle-formula, .cell_output pre:not(.mle pre), .text_html div:has(> table)";
  const BOXES = ".mle-formula, .mle-fact, p:has(.math), pre, .text_html, .text_html div, table";
  let finish;
  const pageDone = new Promise((resolve) => (finish = resolve));

  function distanceFromScreen(element) {
    if (!element.checkVisibility?.() && element.closest("details:not([open])")) return Number.MAX_VALUE;
    const { top, bottom } = element.getBoundingClientRect();
    return Math.max(0, top - innerHeight, -bottom);
  }

  // A browser would break the line between a formula and its full stop.
  function keepPunctuation(formula) {
    const after = formula.nextSibling;
    const marks = after instanceof Text && after.data.match(/^[.,;:?!)]+/);
    if (!marks) return;
    after.splitText(marks[0].length);
    const together = document.createElement("span");
    together.style.whiteSpace = "nowrap";
    formula.before(together);
    together.append(formula, after);
  }

  // Reads and writes go in separate passes, so that the page is laid out a few times and not once a formula.
  function fit(root = document) {
    const boxes = [...root.querySelectorAll(BOXES)].filter((box) => box.closest("article"));
    const shrinking = boxes.filter((box) => box.matches(SHRINKING));
    for (const box of shrinking) {
      box.style.removeProperty("--mle-fit");
      box.classList.remove("mle-too-wide");
    }
    const ratios = shrinking.map((box) => box.clientWidth / box.scrollWidth);
    shrinking.forEach((box, at) => {
      const ratio = ratios[at] - (box.matches(".mle-formula") ? 0.01 : 0.04); // padding does not shrink
      if (ratios[at] < 0.999) box.style.setProperty("--mle-fit", Math.max(SMALLEST, ratio));
      box.classList.toggle("mle-too-wide", ratio < SMALLEST);
    });
    const scrolling = boxes.filter((box) => box.scrollWidth > box.clientWidth + 1);
    for (const box of scrolling) box.tabIndex = 0; // so that a keyboard can scroll it
  }

  let frame;
  function fitSoon() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => fit());
  }

  async function typesetPage() {
    const state = document.documentElement.dataset;
    let waiting = [...document.querySelectorAll(".math:not(.mle-preview *, .mle-typeset-later *)")];
    waiting.forEach(keepPunctuation);
    bookPlace.hold();
    while (waiting.length) {
      const distances = new Map(waiting.map((element) => [element, distanceFromScreen(element)]));
      waiting.sort((a, b) => distances.get(a) - distances.get(b));
      const onScreen = waiting.filter((element) => !distances.get(element)).length;
      await MathJax.typesetPromise(waiting.splice(0, Math.max(BURST, onScreen)));
      MathJax.typesetClear(); // or each burst would revisit all the earlier ones
      bookPlace.hold();
      if (!waiting.some((element) => !distanceFromScreen(element))) state.maths ??= "readable";
      if (state.maths) performance.mark("maths-readable");
      await new Promise((resolve) => setTimeout(resolve));
    }
    await document.fonts.ready;
    fit();
    bookPlace.hold();
    addEventListener("resize", () => fitSoon());
    document.addEventListener("toggle", () => fitSoon(), true);
    performance.mark("maths-done");
    state.maths = "done";
    finish();
  }

  async function typeset(element) {
    await pageDone;
    await MathJax.typesetPromise([...element.querySelectorAll(".math")]);
    MathJax.typesetClear();
    fit(element);
  }

  return { typesetPage, typeset, fit };
})();
