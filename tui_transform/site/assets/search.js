// Search over names, columns, tags, facts and descriptions. Every word must match; `tag:name` matches a tag.

const RESULTS_AT_ONCE = 40;
const TAG = /\btag:(?:"([^"]*)"?|(\S*))/g;
const searchBox = document.querySelector("#search input");
let searchIndex;

const wordsOf = (text) => text.toLowerCase().split(/[\s_."`[\]]+/).filter(Boolean);
// What a word's singular and plural both begin with.
const stem = (word) => word.replace(/(?<=\p{L}{3})(ies|y|(?<=s|x|ch|sh)es|(?<!s)s)$/u, "");

function indexEntries() {
  const entry = (node, column, place, texts) => ({
    node, column, place,
    name: wordsOf((column ?? node).name).map(stem).join(" "),
    text: [(column ?? node).name, ...texts.flat()].join(" ").toLowerCase(),
    tags: ((column ?? node).tags ?? []).map((tag) => tag.toLowerCase()),
  });
  return listed.flatMap((node) => {
    const relation = node.facts.find(([name]) => name === "In the warehouse")?.[1] ?? "";
    const place = `${node.name} ${relation}`.toLowerCase();
    const facts = [...node.facts, ...node.definition].map(([, value]) => value);
    return [
      entry(node, null, place, [node.id, node.description, node.tags, facts]),
      ...node.columns.map((column) => entry(node, column, place, [column.description, column.tags, column.notes])),
    ];
  });
}

function search(query) {
  const tags = [...query.matchAll(TAG)].map((match) => (match[1] ?? match[2]).toLowerCase());
  const words = wordsOf(query.replace(TAG, "")).map(stem);
  const phrase = words.join(" ");
  const found = [];
  for (const { node, column, name, text, place, tags: own } of (searchIndex ??= indexEntries())) {
    // "orders status" finds the column `status` of `orders`, and "tag:pii" a column with that tag.
    const isOwn = words.some((word) => text.includes(word)) || tags.some((tag) => own.includes(tag));
    if (!isOwn || !words.every((word) => text.includes(word) || place.includes(word))) continue;
    if (!tags.every((tag) => [...own, ...node.tags].some((other) => other.toLowerCase() === tag))) continue;
    const named = words.filter((word) => name.includes(word)).length / (words.length || 1);
    const isRelation = !column && words.length > 1 && place.endsWith(query.trim().toLowerCase().replace(/["`[\]]/g, ""));
    const score = 8 * isRelation + 4 * (name === phrase) + name.startsWith(phrase) + 4 * named + (column ? 0 : 2.5);
    found.push({ node, column, score: node.kind === "macro" ? score / 2 : score });
  }
  return { words, found: found.sort((a, b) => b.score - a.score) };
}

function marked(text, words) {
  if (!words.length) return text;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/\W/g, "\\$&")).join("|")})`, "i");
  return text.split(pattern).map((part, index) => (index % 2 ? html("mark", null, part) : part));
}

function resultRow({ node, column }, words) {
  return html("a", { role: "option", tabindex: -1, href: column ? address(node.id, "columns", column.name) : address(node.id) },
    html("div", null, dot(node), html("strong", null, marked((column ?? node).name, words)),
      html("small", null, column ? `in ${node.name}` : KINDS[node.kind][0].toLowerCase())),
    html("p", null, marked(gist((column ?? node).description), words)));
}

function showResults(visible) {
  const results = byId("results");
  results.hidden = !visible || !searchBox.value.trim();
  searchBox.setAttribute("aria-expanded", !results.hidden);
  if (results.hidden) return;
  const { words, found } = search(searchBox.value);
  const footer = html("footer", null, counted(found.length, "result"));
  // More rows are made as the end comes into view.
  results.onscroll = () => {
    if (results.scrollHeight - results.scrollTop > 2 * results.clientHeight) return;
    footer.before(...found.splice(0, RESULTS_AT_ONCE).map((result) => resultRow(result, words)));
  };
  results.replaceChildren(footer);
  results.onscroll();
  choose(results.querySelector("a"));
}

function choose(row) {
  document.querySelector("#results [aria-selected]")?.removeAttribute("aria-selected");
  if (!row) return searchBox.removeAttribute("aria-activedescendant");
  row.id ||= `result-${[...row.parentNode.children].indexOf(row)}`;
  row.setAttribute("aria-selected", true);
  searchBox.setAttribute("aria-activedescendant", row.id);
  row.scrollIntoView({ block: "nearest" });
  byId("results").onscroll();
}

function searchFor(text) {
  searchBox.value = text;
  searchBox.focus();
}

function onSearchKey(event) {
  const chosen = document.querySelector("#results [aria-selected]");
  const next = { ArrowDown: chosen?.nextElementSibling, ArrowUp: chosen?.previousElementSibling }[event.key];
  if (next?.matches("a")) {
    event.preventDefault();
    choose(next);
  } else if (event.key === "Enter" && !byId("results").hidden) chosen?.click();
  else if (event.key === "Escape") focusPage();
}

function startSearch() {
  const show = () => showResults(true);
  fill(searchBox, { oninput: show, onfocus: show, onblur: () => showResults(false), onkeydown: onSearchKey }, []);
  fill(byId("results"), { onmousedown: (event) => event.preventDefault(), onclick: () => searchBox.blur() }, []);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || document.activeElement.matches("input")) return;
    event.preventDefault();
    searchBox.select();
    searchBox.focus();
  });
}
