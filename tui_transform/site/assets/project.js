// The project's content, and the addresses of its pages.

const project = JSON.parse(byId("content").textContent);

const KINDS = {
  model: ["Model", "Models", "A table or view that is built from other data"],
  source: ["Source", "Sources", "Raw data that another system loads"],
  seed: ["Seed", "Seeds", "A small table that is kept as a file in the project"],
  snapshot: ["Snapshot", "Snapshots", "The history of a table as it changes"],
  function: ["Function", "Functions", "A calculation that is stored in the warehouse, for queries to call"],
  exposure: ["Exposure", "Exposures", "A report or application that reads the data"],
  metric: ["Metric", "Metrics", "An agreed way to calculate a number"],
  semantic_model: ["Semantic model", "Semantic models", "The measures and dimensions of a model"],
  saved_query: ["Saved query", "Saved queries", "A named group of metrics"],
  analysis: ["Analysis", "Analyses", "A query that is kept but not built"],
  macro: ["Macro", "Macros", "A reusable piece of SQL"],
};

const nodes = new Map();
for (const node of project.nodes) {
  node.children = [];
  for (const list of ["parents", "columns", "tests", "tags", "facts", "folders", "definition"]) node[list] ??= [];
  nodes.set(node.id, node);
}
for (const node of project.nodes) {
  node.parents = node.parents.map((index) => project.nodes[index]);
  for (const parent of node.parents) parent.children.push(node);
}
const byName = (a, b) => alphabetical(a.name, b.name);
const listed = project.nodes.filter((node) => !node.hidden).sort(byName);

const address = (...parts) => `#/${parts.map(encodeURIComponent).join("/")}`;
const dot = (node) => html("span", { class: `dot ${node.kind}`, title: KINDS[node.kind][0] });
const nodeLink = (node, href = address(node.id), note) =>
  html("a", { class: "node-link", href, title: node.name }, dot(node), html("span", null, node.name), note && html("small", null, note));
