// The search page: what was found, each with the sentences that best show why.
"use strict";

(() => {
  const SHOWN = 25;
  const SNIPPET = 140; // characters, after which no further sentence is added
  const form = document.querySelector(".mle-search");
  const status = document.querySelector(".mle-found");
  const list = document.querySelector(".mle-hits");

  function snippet(paragraphs, terms) {
    const sentencesOf = (text) => text.match(/(?:\$[^$]*\$|[^$])+?(?:[.?!](?= \p{Lu})|$)/gu) ?? [];
    const matches = (text) => new Set(bookRanking.wordsOf(text).map(bookRanking.stem).filter((term) => terms.has(term))).size;
    // Each sentence, with those that follow it in its paragraph.
    const runs = paragraphs.map(sentencesOf).flatMap((sentences) => sentences.map((_, at) => sentences.slice(at)));
    const counts = runs.map(([first]) => matches(first));
    const best = runs[counts.indexOf(Math.max(...counts))] ?? [];
    return best.reduce((text, sentence) => (text.length < SNIPPET ? `${text} ${sentence.trim()}` : text), "");
  }

  function item({ kind, title, id, within, address, text, formula = [] }, terms) {
    const marked = (words) =>
      words.split(new RegExp(`(${bookRanking.WORD.source})`, "u"))
        .map((part, at) => (at % 2 && terms.has(bookRanking.stem(part)) ? make("mark", {}, part) : part));
    return make(
      "li",
      {},
      make("a", { href: new URL(address, bookRoot) }, ...withMaths(title)),
      make("small", {}, [kind, id, within].filter(Boolean).join(" · ")),
      make("span", { className: "mle-formula" }, ...formula.map(makeMaths)),
      make("p", {}, ...withMaths(snippet(text, terms), marked)),
    );
  }

  function search(limit = SHOWN) {
    const query = form.q.value;
    const { entries, terms } = bookRanking.rank(query);
    status.textContent = !query.trim() ? "" : entries.length ? `${entries.length} found` : "Nothing was found. Search by words, not by formulas.";
    list.replaceChildren(...entries.slice(0, limit).map((entry) => item(entry, terms)));
    if (entries.length > limit) list.append(make("li", {}, makeButton("Show more", () => search(4 * limit))));
    history.replaceState(null, "", `?${new URLSearchParams({ q: query })}`);
    bookMaths.typeset(list);
  }

  let timer;
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, 150);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    search();
  });
  form.q.value = (new URLSearchParams(location.search).get("q") ?? "").slice(0, form.q.maxLength);
  form.q.focus();
  search();
})();
