// Which page an address means, and the controls around the page.

const REMEMBERED_VISITS = 50;
const DBT_SECTIONS = { depends_on: "lineage", referenced_by: "lineage", sql: "code", arguments: "columns" };

const page = byId("page");
const revealInContents = contents(byId("contents"));
const visits = new Map(); // by entry in the browser's history: its page as it was left
let visit;

function decoded(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // a link that was cut short in the middle of an escape
  }
}

// dbt's addresses, such as #!/model/<unique id>#columns, are in bookmarks and in descriptions.
function ownAddress(hash) {
  const [, kind, id = "", query, place = ""] = hash.match(/^#!\/?(\w*)\/?([^?#]*)([^#]*)#?(.*)/);
  if (/[?&]g_v=1/.test(query)) return address("lineage", nodes.has(id) ? id : "");
  if (kind === "source_list") return `#/source/${id}`;
  const tested = kind === "test" && project.nodes.find((node) => node.tests.some((test) => test.name === id.split(".")[2]));
  if (tested) return address(tested.id, "tests");
  return kind === "overview" ? "#/" : `#/${id}/${DBT_SECTIONS[place] ?? place}`;
}

function parseAddress() {
  const { hash } = location;
  if (/^#[^/!]/.test(hash)) { // a place on the page that is open
    const settings = new URLSearchParams(visit?.settings);
    settings.set("at", decoded(hash.slice(1)));
    history.replaceState(null, "", `${address(...(visit?.parts ?? []))}?${settings}`);
    return parseAddress();
  }
  const [path, query] = (hash.startsWith("#!") ? ownAddress(hash) : hash).slice(2).split("?");
  const settings = new URLSearchParams(query);
  const anchor = settings.get("at");
  settings.delete("at");
  const [id, ...rest] = path.split("/").map(decoded);
  const isNode = !["lineage", "source"].includes(id);
  const [sectionId, column] = isNode ? rest : [];
  const parts = isNode ? [id] : [id, ...rest];
  return { parts, settings, anchor: anchor ?? sectionId, column, key: `${parts}?${settings}`, node: nodes.get(parts.at(-1)) };
}

function pageFor({ parts: [first, second], settings, node }) {
  if (first === "source") return sourcePage(second ?? "");
  if (first === "lineage") return second && !node ? missingPage(second) : lineagePage(node, settings);
  return node ? nodePage(node) : first ? missingPage(first) : homePage();
}

function showPage() {
  const wanted = parseAddress();
  const known = visits.get(history.state);
  const last = visit;
  if (last) last.scroll = page.scrollTop;
  visit = known?.key === wanted.key ? known : { ...wanted, element: last?.key === wanted.key ? last.element : pageFor(wanted) };
  if (visit !== known) {
    history.replaceState(Math.random(), "");
    visits.set(history.state, visit);
    if (visits.size > REMEMBERED_VISITS) visits.delete(visits.keys().next().value);
  }
  const chooser = document.activeElement.matches("select") && document.activeElement.name;
  if (page.firstChild !== visit.element) page.replaceChildren(visit.element);
  document.title = [visit.node?.name, visit.parts[0] === "lineage" && "Lineage", project.name].filter(Boolean).join(" · ");
  revealInContents(visit.node);
  goToPlace();
  if (chooser) page.querySelector(`[name=${chooser}]`)?.focus();
  if (visit === known) page.scrollTop = known.scroll;
}

function focusPage() {
  showContents(false);
  (page.querySelector(".lineage-page svg") ?? page).focus({ preventScroll: true });
}

function goToPlace() {
  const { anchor, column } = parseAddress();
  focusPage();
  page.querySelector(".chosen")?.classList.remove("chosen");
  const row = column && page.querySelector(`[data-column="${CSS.escape(column.toLowerCase())}"]`);
  const target = row || (anchor && [...page.querySelectorAll("[data-anchor]")].find((one) => slug(one.dataset.anchor) === slug(anchor)));
  if (row?.hidden) row.closest("section").clearFilter();
  if (row) row.classList.add("chosen");
  if (!target) return page.scrollTo(0, 0);
  target.scrollIntoView({ block: row ? "center" : "start" });
  target.tabIndex = -1; // so that Tab goes on from there
  target.focus({ preventScroll: true });
}

function showContents(isShown) {
  document.body.classList.toggle("contents-open", isShown);
  byId("menu").setAttribute("aria-expanded", isShown);
}

// Storage is refused in sandboxed frames and some private windows; the choice then lasts for the visit.
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function startTheme() {
  const settings = document.documentElement.dataset;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => (settings.theme = withStorage((store) => store.getItem("theme")) ?? (system.matches ? "dark" : "light"));
  follow();
  system.addEventListener("change", follow);
  byId("theme").addEventListener("click", () => {
    settings.theme = settings.theme === "dark" ? "light" : "dark";
    withStorage((store) => store.setItem("theme", settings.theme));
  });
}

startTheme();
startSearch();
byId("menu").addEventListener("click", () => showContents(!document.body.classList.contains("contents-open")));
byId("skip").addEventListener("click", focusPage);
// The browser does nothing for a link to the address that is open.
addEventListener("click", ({ target }) => target.closest("a")?.getAttribute("href") === (location.hash || "#/") && goToPlace());
addEventListener("hashchange", showPage);
showPage();
