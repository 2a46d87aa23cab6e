// Typesetting moves everything on the page. This holds the reader's place in view until they move it themselves.
"use strict";

const bookPlace = (() => {
  const key = () => `mlebook-place:${location.href}`;
  const landmarks = () => [...document.querySelectorAll("article section > :not(section, aside), article > .mle")];
  // After a reload, or Back, the place is where the reader left off, whatever anchor the address still has.
  const isReturning = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  const left = isReturning && JSON.parse(sessionStorage.getItem(key()));

  let readerMoved = false;
  for (const event of ["wheel", "touchmove", "keydown", "pointerdown"]) {
    addEventListener(event, () => (readerMoved = true), { passive: true, once: true });
  }

  addEventListener("pagehide", () => {
    const boxes = landmarks().map((landmark) => landmark.getBoundingClientRect());
    const index = boxes.findIndex((box) => box.height && box.bottom > 0);
    if (index >= 0) sessionStorage.setItem(key(), JSON.stringify({ index, top: boxes[index].top }));
  });

  function hold() {
    if (readerMoved) return;
    const box = left && landmarks()[left.index]?.getBoundingClientRect();
    if (box) scrollBy(0, box.top - Math.max(left.top, -box.height)); // a solution that was open is now folded
    else document.querySelector(":target")?.scrollIntoView({ behavior: "instant" });
  }

  addEventListener("load", hold);
  return { hold };
})();
