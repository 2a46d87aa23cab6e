// Repairs to the theme's own controls.
"use strict";

// With no list of contents, the theme's scroll spy reads every link as a selector, and fails on a step's colon.
if (!document.querySelector(".bd-toc-nav")) delete document.body.dataset.bsSpy;
// MyST-NB's label for folded code hides the words that are on the screen.
for (const summary of document.querySelectorAll("summary[aria-label]")) summary.removeAttribute("aria-label");

// The theme moves the focus to the top of a phone's menu as it opens. It belongs at the current page.
document.querySelector(".bd-sidebar-primary a").addEventListener("focus", ({ relatedTarget }) => {
  const menu = document.querySelector(".bd-sidebar-primary");
  const current = menu.querySelector(".bd-docs-nav a.current");
  if (!current || menu.contains(relatedTarget) || getComputedStyle(menu).position !== "fixed") return;
  requestAnimationFrame(() => {
    current.focus({ preventScroll: true });
    menu.scrollTop += current.getBoundingClientRect().top - menu.clientHeight / 3;
  });
});

// Following the link would show the notebook's JSON. Its script saves it as a file, even from disk.
document.querySelector(".btn-download-source-button")?.addEventListener("click", (event) => {
  event.preventDefault();
  const { href } = event.currentTarget;
  document.head.append(make("script", { src: `${href}.js`, onerror: () => location.assign(href) }));
});
