// The pages that list nodes: the first one, with the project's overview, and a source's.

const ofKind = (kind) => listed.filter((node) => node.kind === kind);

function mostUsed(count) {
  const used = ofKind("model").filter((node) => node.children.length);
  return used.sort((a, b) => b.children.length - a.children.length).slice(0, count);
}

function cards(shown) {
  return html("div", { class: "cards" }, shown.map((node) => html("a", { class: "card", href: address(node.id) },
    html("strong", null, dot(node), node.name),
    html("p", null, gist(node.description)),
    html("small", null, [node.form, node.absent && "not in the warehouse", node.children.length && `used by ${node.children.length}`].filter(Boolean).join(" · ")))));
}

function homePage() {
  const [models, exposures, popular] = [ofKind("model"), ofKind("exposure"), mostUsed(6)];
  const troubled = listed.filter((node) => node.tests.some(hasTrouble));
  const share = (test) => `${Math.floor((100 * models.filter(test).length) / models.length)}%`;
  const figure = (value, label, title) => html("div", { title }, html("strong", null, value), label);
  const kinds = ["model", "source", "seed", "snapshot", "metric"].filter((kind) => ofKind(kind).length);
  return html("article", null,
    project.overview ? prose(project.overview) : html("div", { class: "prose" }, html("h1", null, project.name),
      html("p", null, "What each table holds, where its data comes from, and how it is checked. Search above, or browse the contents.")),
    html("div", { class: "figures" },
      kinds.map((kind) => figure(number(ofKind(kind).length), KINDS[kind][ofKind(kind).length === 1 ? 0 : 1], KINDS[kind][2])),
      models.length > 0 && [
        figure(share((node) => node.description), "Models described"),
        figure(share((node) => node.tests.length), "Models with tests"),
      ]),
    exposures.length > 0 && section("exposures", "Reports and applications", exposures.length, null, firstAndRest(exposures, cards)),
    troubled.length > 0 && section("troubled", "With tests that did not pass", troubled.length, null, firstAndRest(troubled, cards)),
    popular.length > 0 && section("popular", "Most used models", 0, null, cards(popular)),
    html("footer", null, "Generated ", moment(project.generated_at)));
}

function sourcePage(name) {
  const tables = listed.filter((node) => node.source === name);
  if (!tables.length) return missingPage(name);
  return html("article", null,
    html("p", { class: "crumbs" }, "Sources"),
    html("div", { class: "title" }, html("h1", null, name)),
    tables[0].source_description && prose(tables[0].source_description),
    section("tables", "Tables", tables.length, null, cards(tables)));
}

function missingPage(id) {
  return html("article", null, html("h1", null, "Not found"),
    html("p", null, html("code", null, id), " is not in this project. It may have been renamed or removed."),
    html("button", { onclick: () => searchFor(id.split(".").at(-1)) }, "Search for it"));
}
