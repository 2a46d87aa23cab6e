// Ranks the book's entries for a query, by BM25 over their fields. The stemmer and the stop words are Sphinx's.
"use strict";

const bookRanking = (() => {
  const FIELDS = { title: 5, id: 3, within: 1, text: 1 }; // what a word is worth in each
  const KINDS = { Result: 1.25, Chapter: 1.2, "Cited theorem": 1.15, Exercise: 0.75, Step: 0.7 };
  const NAMED = 1.6; // for an entry whose whole id is in the query
  const WEAKEST = 0.15; // the share of the best score below which an entry is left out
  const SATURATION = 2;
  const LENGTH_MATTERS = 0.6;
  const IGNORED = new Set([...stopwords, "s", "an", "how", "what", "why", "do", "does", "i"]);
  const WORD = /[\p{L}\p{N}]+/gu;

  const stemmer = new Stemmer();
  const stems = new Map();
  const plain = (word) => word.toLowerCase().normalize("NFKD").replace(/\p{M}/gu, "");
  function stem(word) {
    // The book's spelling is British.
    if (!stems.has(word)) stems.set(word, stemmer.stemWord(plain(word).replace(/(..[iy])s(e[sdr]?|ers|ing|ations?)$/, "$1z$2")));
    return stems.get(word);
  }
  const wordsOf = (text) => (text.replace(/\$[^$]*\$/g, " ").match(WORD) ?? []).filter((word) => !IGNORED.has(word.toLowerCase()));

  // For each stem, how strongly each entry has it.
  const index = new Map();
  for (const [field, worth] of Object.entries(FIELDS)) {
    // A step is found by its own label and reason. The rest it shares with its result.
    const own = (entry) => (entry.kind !== "Step" ? entry[field] : { id: entry.id.split(":")[1], text: entry.text, within: entry.title }[field]);
    const texts = bookEntries.map((entry) => wordsOf([own(entry) ?? ""].flat().join(" ")));
    const usual = texts.flat().length / texts.filter((words) => words.length).length;
    texts.forEach((words, at) => {
      const weight = worth / (1 - LENGTH_MATTERS + (LENGTH_MATTERS * words.length) / usual);
      for (const term of words.map(stem)) {
        const postings = index.get(term) ?? index.set(term, new Map()).get(term);
        postings.set(at, (postings.get(at) ?? 0) + weight);
      }
    });
  }
  const spellings = new Map([...stems].map(([word, term]) => [plain(word), term]));

  function differsByOneSlip(a, b) {
    let at = 0;
    while (at < a.length && a[at] === b[at]) at++;
    const isSwap = a[at] === b[at + 1] && a[at + 1] === b[at];
    return [[1, 1], [1, 0], [0, 1], ...(isSwap ? [[2, 2]] : [])].some(([x, y]) => a.slice(at + x) === b.slice(at + y));
  }

  // A word that the book lacks may be unfinished, or mistyped.
  function termsFor(word) {
    if (index.has(stem(word))) return [stem(word)];
    const typed = plain(word);
    const like = (test) => [...new Set([...spellings].filter(([known]) => test(known)).map(([, term]) => term))];
    const longer = like((known) => known.startsWith(typed));
    return longer.length || typed.length < 5 ? longer : like((known) => differsByOneSlip(known, typed));
  }

  // The best entries first, and the stems that found them.
  function rank(query) {
    const wanted = [...new Set(wordsOf(query.replaceAll("$", " ")))].map(termsFor);
    const hits = bookEntries.map((entry) => ({ entry, score: 0, words: 0 }));
    for (const terms of wanted) {
      const postings = new Map(terms.flatMap((term) => [...index.get(term)]));
      const rarity = Math.log(1 + (hits.length - postings.size + 0.5) / (postings.size + 0.5));
      for (const [at, weight] of postings) {
        hits[at].score += ((KINDS[hits[at].entry.kind] ?? 1) * rarity * weight) / (weight + SATURATION);
        hits[at].words++;
      }
    }
    const terms = new Set(wanted.flat());
    const names = ({ id }) => id.includes("-") && wordsOf(id).every((word) => terms.has(stem(word)));
    const found = hits.filter((hit) => hit.words);
    for (const hit of found) hit.score *= hit.words * (names(hit.entry) ? NAMED : 1);
    const isCited = ({ entry }) => entry.id === query.trim();
    found.sort((a, b) => isCited(b) - isCited(a) || b.score - a.score);
    const good = found.filter((hit) => hit.score >= WEAKEST * found[0].score);
    const listed = new Set(); // a step says nothing new below its own result, or below a better step of it
    const isNew = ({ id }) => !id || (!listed.has(id.split(":")[0]) && listed.add(id.split(":")[0]));
    return { entries: good.map((hit) => hit.entry).filter(isNew), terms };
  }

  return { rank, stem, wordsOf, WORD };
})();
