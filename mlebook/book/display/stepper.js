/* Shows one frame of a figure at a time, on the book's pages and in a notebook. */
for (const figure of document.querySelectorAll(".mle-frames:not(.mle-stepping)")) {
  const frames = [...figure.querySelectorAll("img")];
  const bar = document.createElement("div");
  bar.className = "mle-stepper";
  bar.innerHTML = `<button type="button">Back</button>
    <input type="range" min="1" max="${frames.length}" value="1" aria-label="Frame of the figure">
    <button type="button">Next</button><span aria-hidden="true"></span>`;
  const [back, slider, next, count] = bar.children;
  const show = (number) => {
    slider.value = number; /* which keeps it in range */
    const at = slider.valueAsNumber - 1;
    frames.forEach((frame, index) => frame.classList.toggle("mle-current", index === at));
    slider.setAttribute("aria-valuetext", frames[at].alt.split(". ")[0]);
    count.textContent = `${at + 1} / ${frames.length}`;
    back.ariaDisabled = at === 0;
    next.ariaDisabled = at === frames.length - 1;
  };
  back.addEventListener("click", () => show(slider.valueAsNumber - 1));
  next.addEventListener("click", () => show(slider.valueAsNumber + 1));
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  figure.classList.add("mle-stepping");
  frames.at(-1).after(bar);
  show(1);
}
