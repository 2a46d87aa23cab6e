// What the full site adds to the book: the checker, and the PDF.
"use strict";

(() => {
  const PATIENCE = 20; // seconds that a download may bring nothing
  const RETRY = "Your answer is kept; choose Check to try again.";

  // One worker serves the page, a check at a time. It starts at the first, and only ending it stops a check.
  const queue = []; // the first is the worker's
  let worker = null;
  let isChecking = false; // and no longer loading
  let watchdog;

  function begin() {
    if (!queue.length) return;
    if (!worker) {
      worker = new Worker(new URL("checker/worker.js", bookRoot), { type: "module" });
      worker.onmessage = ({ data }) => hear(data);
      worker.onerror = () => hear({ lost: true });
      hear({ progress: "Loading the checker (once only)…", share: 0 });
    } else hear({ progress: "Starting…" });
    worker.postMessage({ prepare: queue[0].request.kind });
  }

  function hear(news) {
    clearTimeout(watchdog);
    if (news.share !== undefined) watchdog = setTimeout(() => hear({ stalled: true }), PATIENCE * 1000);
    isChecking = Boolean(news.ready);
    if (news.progress) return queue[0].listener(news);
    if (news.ready) {
      const { kind, ...question } = queue[0].request;
      worker.postMessage({ question });
      return queue[0].listener({ progress: "Checking…" });
    }
    const failure =
      (news.lost && `The connection was lost while the checker was loading. ${RETRY}`) ||
      (news.stalled && `Nothing has arrived for ${PATIENCE} seconds, so the connection may be down. ${RETRY}`) ||
      (news.failure && `The checker failed: ${news.failure}`);
    if (failure || news.stopped) {
      worker.onmessage = worker.onerror = null;
      worker.terminate();
      worker = null;
    }
    const ended = queue.splice(0, news.lost || news.stalled ? queue.length : 1); // the rest would fail alike
    for (const { listener } of ended) listener({ ...news, failure });
    begin();
  }

  // A listener has one check at most. Its new request takes the place of one that has not yet been begun.
  function ask(request, listener) {
    if (isChecking && queue[0].listener === listener) stop(listener);
    const earlier = queue.find((check) => check.listener === listener);
    if (earlier) earlier.request = request;
    else if (queue.push({ request, listener }) === 1) begin();
    else listener({ progress: "Waiting for an earlier check…" });
  }

  function stop(listener) {
    const at = queue.findIndex((check) => check.listener === listener);
    if (at === 0) hear({ stopped: true });
    else if (at > 0) queue.splice(at, 1)[0].listener({ stopped: true });
  }

  if (location.protocol !== "file:") window.bookChecker = { ask, stop }; // a browser starts no worker from disk

  const href = new URL("mlebook.pdf", bookRoot);
  const icon = () => make("i", { className: "fas fa-file-pdf", ariaHidden: true });
  document.querySelector(".bd-docs-nav")?.prepend(make("a", { href, className: "mle-pdf" }, icon(), "The whole book as a PDF"));
  const entry = make(
    "a",
    { href, className: "btn btn-sm dropdown-item" },
    make("span", { className: "btn__icon-container" }, icon()),
    make("span", { className: "btn__text-container" }, "The whole book (.pdf)"),
  );
  document.querySelector(".dropdown-download-buttons .dropdown-menu")?.prepend(make("li", {}, entry));
})();
