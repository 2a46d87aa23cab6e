// Which exercises are solved: on each one, in the menu, and on the page that saves and loads the answers.
"use strict";

(() => {
  if (!window.bookChecker) return;
  const isSolved = ({ id }) => bookWork.read("solved", id) !== null;
  const tally = (exercises) => `${exercises.filter(isSolved).length} of ${exercises.length}`;
  const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

  // An element whose text follows the student's work.
  function live(tag, className, text) {
    const element = make(tag, { className });
    const update = () => (element.textContent = text());
    update();
    bookWork.watch(update);
    return element;
  }

  const here = [...document.querySelectorAll(".mle-exercise")];
  for (const exercise of here) {
    const mark = live("span", "mle-solved mle-is-proved", () => (isSolved(exercise) ? "✓ Solved" : ""));
    exercise.querySelector(".mle-status").before(mark);
  }
  const link = make("a", { href: new URL("docs/progress.html", bookRoot) }, "Your progress and saved answers");
  const count = live("span", "", () => `${tally(here)} solved in this chapter. `);
  here[0]?.closest("section > *").before(make("aside", { className: "mle-tally" }, count, link));

  const menu = [...document.querySelectorAll(".bd-docs-nav a")];
  for (const { page, exercises } of bookExercises) {
    const entry = menu.find((each) => each.pathname === new URL(page, bookRoot).pathname);
    entry?.append(live("small", "mle-count", () => (exercises.some(isSolved) ? tally(exercises) : "")));
  }

  function chapter({ page, title, exercises }) {
    const items = exercises.map((exercise) => {
      const state = () => (isSolved(exercise) ? "✓ Solved" : bookWork.read("drafts", exercise.id)?.trim() ? "Begun" : "");
      const link = make("a", { href: new URL(`${page}#${exercise.id}`, bookRoot) }, ...withMaths(exercise.title));
      return make("li", {}, link, live("small", "mle-count", state));
    });
    const summary = make("summary", {}, title, live("small", "mle-count", () => tally(exercises)));
    return make("details", {}, summary, make("ul", {}, ...items));
  }

  function fileControls() {
    const status = make("span", { role: "status" });
    const chooser = make("input", { type: "file", accept: ".json", hidden: true });
    const mayReplace = (count) =>
      confirm(`The file differs from this browser in ${plural(count, "answer")}. OK takes the file's; Cancel keeps the browser's.`);
    chooser.addEventListener("change", async () => {
      try {
        status.textContent = `Loaded ${plural(await bookWork.load(chooser.files[0], mayReplace), "answer")}.`;
      } catch (error) {
        status.textContent = error.message;
      }
      chooser.value = ""; // so that the same file can be chosen again
    });
    const save = makeButton("Save my answers", () => bookFiles.save("mlebook-answers.json", bookWork.toFile()));
    return make("div", { className: "mle-actions" }, save, makeButton("Load answers", () => chooser.click()), chooser, status);
  }

  for (const place of document.querySelectorAll(".mle-progress")) {
    const total = live("p", "mle-total", () => `${tally(bookExercises.flatMap((each) => each.exercises))} exercises solved`);
    place.className = "mle mle-is-open mle-progress mle-typeset-later";
    place.replaceChildren(total, fileControls(), ...bookExercises.map(chapter));
    bookMaths.typeset(place);
  }
})();
