// The forms that check an answer: one in each exercise, and one for any claim.
"use strict";

(() => {
  function makeForm(fields, request, onRight = () => {}) {
    const check = make("button", { type: "submit" }, "Check");
    const stop = makeButton("Stop", () => bookChecker.stop(hear));
    const status = make("span", { role: "status" });
    const bar = make("progress", { ariaLabel: "Loaded so far" });
    const output = make("div", { className: "mle-output" });
    const actions = make("div", { className: "mle-actions" }, check, stop, status, bar);
    const form = make("form", { className: "mle-form" }, ...fields.map((each) => each.element), actions, output);
    stop.hidden = bar.hidden = true;
    let sent; // the last request
    const isBusy = () => !stop.hidden;
    const isCurrent = () => JSON.stringify(request()) === JSON.stringify(sent);

    function hear({ progress, share, html, correct, failure, stopped }) {
      if (!progress && document.activeElement === stop) check.focus();
      stop.hidden = !progress;
      bar.hidden = share === undefined;
      bar.value = share ?? 0;
      const words = progress ?? failure ?? (stopped ? "Stopped." : "");
      if (status.textContent !== words) status.textContent = words; // a screen reader speaks each change
      if (correct) onRight(sent.answer);
      if (html === undefined) return;
      if (!isCurrent()) return void (status.textContent = "The text has changed. Check it again.");
      output.innerHTML = html; // drawn by the package, which escapes all that the reader typed
      status.textContent = output.querySelector(".mle-status").lastChild.textContent.trim();
      bookMaths.typeset(output);
    }

    function dropVerdict() {
      if (isCurrent()) return;
      output.replaceChildren();
      if (!isBusy()) status.textContent = "";
    }

    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (isBusy() && isCurrent()) return;
      output.replaceChildren();
      if (!request().answer.trim()) return void (status.textContent = "Type something to check.");
      sent = request();
      bookChecker.ask(sent, hear);
    });
    form.addEventListener("input", dropVerdict);
    form.addEventListener("change", dropVerdict);
    form.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
      if (event.key === "Escape") bookChecker.stop(hear);
    });
    return form;
  }

  const asChain = (text) => [/&|\\\\/.test(text) && !text.includes("\\begin") ? `\\begin{aligned}${text}\\end{aligned}` : text];

  function fillExercise(box) {
    const { exercise, kind, example } = box.dataset;
    const answer = makeField({
      key: exercise,
      ...{
        derivation: { label: "Your answer (Ctrl+Enter checks it)", placeholder: `For example: ${example}`, formulas: asChain },
        "find-the-error": { label: "The number of the first wrong line", placeholder: `A number from ${example}`, rows: 1 },
        code: { label: "Your function, with NumPy as np (Ctrl+Enter checks it)", initial: example, placeholder: example, rows: 4 },
      }[kind],
    });
    const request = () => ({ exercise, kind, answer: answer.input.value });
    const form = makeForm([answer], request, (text) => bookWork.write("solved", exercise, text));
    if (kind === "code") indentAsPython(answer.input);
    if (kind === "find-the-error") {
      answer.input.inputMode = "numeric";
      answer.input.addEventListener("beforeinput", (event) => {
        if (event.inputType !== "insertLineBreak") return;
        event.preventDefault();
        form.requestSubmit();
      });
    }
    box.replaceChildren(form);
  }

  // With no checker to ask, the claim is handed over as Python.
  function withoutChecker(given, claim, note) {
    const quoted = (text) => (/["\n]|\\$/.test(text) ? JSON.stringify(text) : `r"${text}"`);
    const python = () => {
      const setting = lines(given.input.value).map((line) => `        ${quoted(line)},\n`).join("");
      return `import mlebook\n\nmlebook.check(\n    ${quoted(claim.input.value)},\n    given=[\n${setting}    ],\n)`;
    };
    const published = document.querySelector("link[rel=canonical]");
    if (published) note.append(" ", make("a", { href: published.href }, "The published page"), " has the checker.");
    const copier = make("div", { className: "mle-cite" }, ...makeCopier({ Python: python }));
    return make("div", { className: "mle-form" }, given.element, claim.element, note, copier);
  }

  const lines = (text) => text.split("\n").filter((line) => line.trim());

  function fillFreeForm(box) {
    const given = makeField({
      key: "free:given",
      label: "Given (one formula a line)",
      initial: "z \\in \\mathbb{R}\ng(z) := \\frac{1}{1 + e^{-z}}",
      placeholder: "For example: a > 0",
      rows: 4,
      formulas: lines,
    });
    const claim = makeField({
      key: "free:claim",
      label: window.bookChecker ? "Claim (Ctrl+Enter checks it)" : "Claim",
      initial: "g'(z) = g(z) (1 - g(z))",
      placeholder: "For example: \\log(a^2) = 2 \\log a, or paste a whole note",
      formulas: (text) => (/\$|(^|[^\\])\\\[/.test(text) ? [] : asChain(text)), // a note is no one formula
    });
    const request = () => ({ given: given.input.value, answer: claim.input.value });
    box.className = "mle mle-is-open mle-free-form";
    box.replaceChildren(window.bookChecker ? makeForm([given, claim], request) : withoutChecker(given, claim, box.querySelector("p")));
  }

  if (window.bookChecker) document.querySelectorAll(".mle-answer").forEach(fillExercise);
  document.querySelectorAll(".mle-free-form").forEach(fillFreeForm);
})();
