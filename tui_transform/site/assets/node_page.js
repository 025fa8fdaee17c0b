// The page of one model, source or other resource.

const FILTER_FROM_COLUMNS = 12;
const LINKS_SHOWN = 12;

function section(id, title, count, aside, ...body) {
  return html("section", { id, "data-anchor": id },
    html("header", null, html("h2", null, title, count && html("span", { class: "count" }, number(count))), aside), body);
}

const tagButton = (tag) => html("button", { class: "tag", onclick: () => searchFor(/\s/.test(tag) ? `tag:"${tag}"` : `tag:${tag}`) }, tag);

function nodePage(node) {
  const sections = [definitionSection(node), columnsSection(node), lineageSection(node), testsSection(node), codeSection(node)].filter(Boolean);
  const [kind, , meaning] = KINDS[node.kind];
  return html("article", null,
    html("p", { class: "crumbs" }, folderOf(node).join("  /  ")),
    html("div", { class: "title" },
      html("h1", null, node.name),
      html("span", { class: `badge ${node.kind}`, title: meaning }, kind, node.form && ` · ${node.form}`),
      node.tags.map(tagButton)),
    notices(node),
    node.description ? prose(node.description) : html("p", { class: "muted" }, "No description yet."),
    node.source && html("div", { class: "about-source" },
      html("a", { href: address("source", node.source) }, `From the source ${node.source}`),
      node.source_description && prose(node.source_description)),
    html("dl", { class: "facts" }, [...node.facts, ...buildFacts(node)].map(([name, value]) =>
      html("div", null, html("dt", null, name), html("dd", null, safeLink(value.startsWith("#") ? "" : value, value))))),
    sections.length > 1 && html("nav", { class: "jumps" }, sections.map(({ id, firstChild }) =>
      html("a", { href: address(node.id, id) }, firstChild.firstChild.firstChild.textContent))),
    sections);
}

function definitionSection(node) {
  return node.definition.length > 0 && section("definition", "Definition", 0, null, html("div", { class: "panel" },
    html("table", { class: "columns" }, html("tbody", null, node.definition.map(([name, text]) =>
      html("tr", null, html("th", { scope: "row" }, html("span", null, name)), html("td", null, text)))))));
}

function columnsSection(node) {
  if (!node.columns.length) return null;
  const has = (field) => node.columns.some((column) => column[field]);
  const [typed, tested] = [has("type"), node.tests.some((test) => test.column)];
  const testsOf = (column) => node.tests.filter((test) => test.column?.toLowerCase() === column.name.toLowerCase());
  const rows = node.columns.map((column) => html("tr", { "data-column": column.name.toLowerCase() },
    html("th", { scope: "row" }, html("a", { href: address(node.id, "columns", column.name) }, column.name)),
    typed && html("td", { class: "type" }, column.type?.toLowerCase(),
      column.missing && html("span", { class: "missing", title: "Documented, but the warehouse has no such column" }, "not built")),
    html("td", column.inherited && { class: "muted", title: "The description of the upstream column that this one copies" },
      column.description && prose(column.description),
      column.notes?.map((note) => html("span", { class: "tag" }, note)), column.tags?.map(tagButton)),
    tested && html("td", { class: "checks" }, testsOf(column).map((test) => testChip(test, node)))));
  const filter = () => {
    for (const row of rows) row.hidden = !row.textContent.toLowerCase().includes(input.value.toLowerCase());
  };
  const input = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter columns", oninput: filter });
  const title = { macro: "Arguments", function: "Arguments", semantic_model: "Fields" }[node.kind] ?? "Columns";
  const element = section("columns", title, rows.length, rows.length > FILTER_FROM_COLUMNS && input,
    html("div", { class: "panel" }, html("table", { class: "columns" },
      html("thead", null, html("tr", null, ["Name", typed && "Type", "Description", tested && "Tests"].map((h) => h && html("th", null, h)))),
      html("tbody", null, rows))));
  element.clearFilter = () => {
    input.value = "";
    filter();
  };
  return element;
}

function lineageSection(node) {
  if (!node.parents.length && !node.children.length) return null;
  function* pictures() {
    yield around(node, 2, 2).next().value;
    yield* around(node, 1, 1);
  }
  const linkTo = (item) => (item.members ? address("lineage", node.id) : address(item.id, "lineage"));
  return section("lineage", "Lineage", 0, html("a", { class: "button", href: address("lineage", node.id) }, "Explore"),
    graph(pictures, { focus: node, linkTo }),
    html("div", { class: "relatives" }, relatives("Built from", node.parents), relatives("Used by", node.children)));
}

function relatives(title, others) {
  const sorted = [...others].sort(byName);
  const links = (some) => some.map((node) => nodeLink(node));
  return html("div", null, html("h3", null, title),
    sorted.length ? firstAndRest(sorted, links) : html("p", { class: "muted" }, "Nothing in this project"));
}

function firstAndRest(items, show) {
  const rest = items.slice(LINKS_SHOWN);
  return [show(items.slice(0, LINKS_SHOWN)), rest.length > 0 && disclosure({ class: "more" }, `${number(rest.length)} more`, () => show(rest))];
}

function codeSection(node) {
  if (!node.code) return null;
  const versions = [node.code, node.compiled].filter(Boolean);
  const shown = html("div");
  const choose = switcher(["Source", "Compiled"], (index) => shown.replaceChildren(listing(versions[index], node.language)));
  return section("code", { python: "Python", javascript: "JavaScript" }[node.language] ?? "SQL", 0, versions.length > 1 && choose, shown);
}
