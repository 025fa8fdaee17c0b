// A node's tests, and what its last build and their last runs gave.

const RESULTS = {
  pass: ["✓", "Passed"], reused: ["✓", "Passed"], warn: ["!", "Warned"], fail: ["✗", "Failed"], error: ["✗", "Could not run"],
};
const resultOf = (test) => RESULTS[test.last?.status] ?? ["○", "No run recorded"];
const resultClass = (test) => `result-${test.last?.status ?? "none"}`;
const hasTrouble = (test) => ["warn", "fail", "error"].includes(test.last?.status);
const allowances = (test) => [...(test.only_warns ? ["warning only"] : []), ...(test.thresholds ?? [])];

function resultText(test, node) {
  const { last } = test;
  if (!last) return resultOf(test)[1];
  const isOutdated = node.last?.status === "success" && test.kind !== "unit" && Date.parse(last.at) < Date.parse(node.last.at);
  const found = last.failures > 0 ? ` with ${counted(last.failures, "failure")}` : "";
  return `${resultOf(test)[1]}${found} on ${moment(last.at)}${isOutdated ? ", before the last build" : ""}`;
}

function testChip(test, node) {
  const title = [test.meaning, ...allowances(test), resultText(test, node)].join("\n");
  const leniency = test.only_warns ? " (warning only)" : test.thresholds && " (has a threshold)";
  return html("span", { class: `check ${resultClass(test)}`, title }, `${resultOf(test)[0]} ${test.kind.replaceAll("_", " ")}`, leniency);
}

function testsSection(node) {
  if (!node.tests.length) return null;
  const summary = (test) => [
    html("code", null, test.column ?? "whole table"),
    html("div", null, html("span", null, test.meaning), allowances(test).map((text) => html("span", { class: "tag" }, text))),
    html("small", { class: resultClass(test) }, `${resultOf(test)[0]} ${resultText(test, node)}`),
  ];
  const detail = (test) => [
    test.description && prose(test.description), html("p", { class: "muted" }, test.name), test.code && listing(test.code),
  ];
  return section("tests", "Tests", node.tests.length, null,
    html("div", { class: "panel" }, node.tests.map((test) => disclosure({ class: "test" }, summary(test), () => detail(test)))));
}

// What a reader should know before trusting the table.
function notices(node) {
  const notice = (...text) => html("p", { class: "notice" }, text);
  const troubled = node.tests.filter(hasTrouble).length;
  return [
    node.absent && notice(node.kind === "source" ? "Not found: the warehouse has no such table." : "Not built: the warehouse has no such table or view."),
    ["error", "partial success"].includes(node.last?.status) && notice(`Its last build failed, on ${moment(node.last.at)}.`),
    troubled > 0 && notice(html("a", { href: address(node.id, "tests") }, counted(troubled, "test")), " did not pass when last run."),
  ];
}

function buildFacts({ last, absent }) {
  const label = { success: "Last built", reused: "Found up to date" }[last?.status];
  return label && !absent ? [[label, moment(last.at)]] : [];
}
