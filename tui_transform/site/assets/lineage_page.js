// The graph with the whole page to itself: around one node, or by folder.

const DEPTHS = ["0", "1", "2", "3", "4", "6", "all"];
const MAX_UNFOLDED = 300;

const lineageAddress = (node, settings) => `${node ? address("lineage", node.id) : address("lineage")}?${new URLSearchParams(settings)}`;
const folderAddress = (path, ...more) => lineageAddress(null, [...path.map((name) => ["in", name]), ...more]);

function lineagePage(focus, settings) {
  const { title, controls, pictures, linkTo, contentsOf } = focus ? aroundNode(focus, settings) : byFolder(settings.getAll("in"));
  const [whole] = pictures();
  if (!whole.size) return html("article", null, html("h1", null, title), html("p", { class: "muted" }, "There is nothing to draw."));
  const canUnfold = new Set(whole.values()).size <= MAX_UNFOLDED;
  const isUnfolded = canUnfold && settings.has("unfolded");
  const toggled = new URLSearchParams(settings);
  if (isUnfolded) toggled.delete("unfolded");
  else toggled.set("unfolded", "1");
  const toggle = html("a", { class: "button", href: lineageAddress(focus, toggled) }, isUnfolded ? "Fold to fit" : "Draw everything");
  const folded = html("aside", { "aria-label": "Folded nodes", hidden: true });
  const onDraw = (items) => {
    toggle.hidden = !canUnfold || !(isUnfolded || items.some((item) => item.members && !item.isOutside));
    const groups = items.filter((item) => item.members && contentsOf(item));
    folded.hidden &&= !groups.length; // it takes room from the graph, so coming and going could have no end
    folded.replaceChildren(...groups.map((group) => html("div", { "data-anchor": group.name },
      html("h2", null, group.name, html("span", { class: "count" }, number(group.members.length))),
      html("div", null, contentsOf(group).map((item) => nodeLink(item, linkTo(item), item.members && captionOf(item)))))));
  };
  const kinds = new Set([...whole.keys()].map((node) => node.kind));
  return html("div", { class: "lineage-page" },
    html("header", null, html("h1", null, title), controls, toggle,
      html("div", { class: "legend" }, Object.keys(KINDS).map((kind) => kinds.has(kind) && html("span", null, dot({ kind }), KINDS[kind][0])))),
    graph(isUnfolded ? () => [whole] : pictures, { focus, linkTo, fullPage: true, onDraw }), folded);
}

function aroundNode(focus, settings) {
  const depths = { up: "all", down: "all" };
  for (const side in depths) if (DEPTHS.includes(settings.get(side))) depths[side] = settings.get(side);
  const chooser = (label, side) => html("label", null, label,
    html("select", { name: side, onchange: ({ target }) => location.replace(lineageAddress(focus, { ...depths, [side]: target.value })) },
      DEPTHS.map((depth) => html("option", { selected: depth === depths[side] }, depth))));
  const steps = (side) => (depths[side] === "all" ? Infinity : Number(depths[side]));
  return {
    title: ["Lineage of ", html("a", { href: address(focus.id) }, focus.name)],
    controls: [chooser("Steps upstream", "up"), chooser("Steps downstream", "down")],
    pictures: () => around(focus, steps("up"), steps("down")),
    linkTo: (item) => (item.members ? `#${item.name}` : item === focus ? address(item.id) : lineageAddress(item, depths)),
    contentsOf: (group) => group.members,
  };
}

function byFolder(path) {
  const isListed = (group) => !group.isOutside && group.path.length === path.length;
  const subfolder = (node) => folderOf(node).length > path.length && folderAt(node, path.length + 1);
  const crumb = (name, depth) => (depth < path.length ? [html("a", { href: folderAddress(path.slice(0, depth)) }, name), " / "] : name);
  return {
    title: ["Lineage", ...path].map(crumb),
    pictures: () => overview(path),
    linkTo: (item) => (!item.members ? lineageAddress(item) : isListed(item) ? `#${item.name}` : folderAddress(item.path)),
    contentsOf: (group) => isListed(group) && [...new Set(picture(group.members, subfolder).values())].sort(byName),
  };
}
