// The tree at the side, by folder or by schema. A folder's rows are made when it is opened.

const OPEN_UP_TO = 40;
const ARRANGEMENTS = {
  Project: folderOf,
  Warehouse: (node) => node.schema && [node.schema],
};

function buildTree(pathOf) {
  const newFolder = () => ({ folders: new Map(), nodes: [], size: 0 });
  const root = newFolder();
  for (const node of listed) {
    const path = pathOf(node);
    if (!path) continue;
    let folder = root;
    for (const name of path) {
      if (!folder.folders.has(name)) folder.folders.set(name, newFolder());
      folder = folder.folders.get(name);
      folder.size++;
    }
    folder.nodes.push(node);
  }
  return root;
}

function treeRows(folder, order = alphabetical) {
  const folders = [...folder.folders.keys()].sort(order).map((name) => {
    const inner = folder.folders.get(name);
    const summary = [html("span", null, name), html("small", null, number(inner.size))];
    inner.element = disclosure(null, summary, () => html("div", null, treeRows(inner)));
    return inner.element;
  });
  return [folders, folder.nodes.map((node) => nodeLink(node))];
}

function contents(element) {
  const rows = html("div", { class: "tree" });
  const kindOrder = Object.values(KINDS).map(([, plural]) => plural);
  let root, pathOf, current;
  const reveal = (node) => {
    current = node;
    rows.querySelector("[aria-current]")?.removeAttribute("aria-current");
    if (!node || node.hidden || !pathOf(node)) return;
    let folder = root;
    for (const name of pathOf(node)) (folder = folder.folders.get(name)).element.expand();
    const link = folder.element.querySelector(`a[href="${address(node.id)}"]`);
    link.setAttribute("aria-current", "page");
    link.scrollIntoView({ block: "nearest" });
  };
  const arrangeBy = (index) => {
    pathOf = Object.values(ARRANGEMENTS)[index];
    root = buildTree(pathOf);
    const order = (a, b) => kindOrder.indexOf(a) - kindOrder.indexOf(b) || alphabetical(a, b);
    rows.replaceChildren(html("div", null, treeRows(root, order)));
    const models = root.folders.get(KINDS.model[1]);
    models?.element.expand();
    if (models?.size <= OPEN_UP_TO) for (const folder of models.folders.values()) folder.element.expand();
    reveal(current);
  };
  element.append(switcher(Object.keys(ARRANGEMENTS), arrangeBy), rows);
  return reveal;
}
