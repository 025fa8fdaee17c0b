// What a graph shows. Each function gives ever coarser pictures, and the graph takes the first that is legible.
// A picture maps each node to what stands for it: itself, or a group.

const MAX_BOXES = 80;

// Steps from `start` to each node along "parents" or "children", nearest first.
function reach(start, direction, limit = Infinity) {
  const steps = new Map([[start, 0]]);
  for (const [node, distance] of steps) {
    if (distance === limit) break;
    for (const next of node[direction]) if (!steps.has(next)) steps.set(next, distance + 1);
  }
  return steps;
}

function picture(shown, groupOf) {
  const groups = new Map();
  return new Map(shown.map((node) => {
    const group = groupOf(node);
    if (!group) return [node, node];
    const key = JSON.stringify(group.path ?? group.name);
    if (!groups.has(key)) groups.set(key, { ...group, members: [] });
    groups.get(key).members.push(node);
    return [node, groups.get(key)];
  }));
}

function* dwindling(total) {
  for (let count = total; count > 0; count = Math.min(Math.floor(count * 0.8), MAX_BOXES)) yield count;
}

// The farthest nodes fold first, into one group on each side.
function* around(focus, up, down) {
  const sides = [reach(focus, "parents", up), reach(focus, "children", down)];
  const turns = new Map(sides.flatMap((side) => [...side].map(([node, steps], index) => [node, steps * 1e6 + index])));
  const nearest = [...turns.keys()].sort((a, b) => turns.get(a) - turns.get(b));
  for (const count of dwindling(nearest.length)) {
    const kept = new Set(nearest.slice(0, count));
    for (const side of sides) {
      const rest = [...side.keys()].filter((node) => !kept.has(node));
      if (rest.length === 1) kept.add(rest[0]); // a group of one would save nothing
    }
    yield picture(nearest, (node) => !kept.has(node) && { name: sides[0].has(node) ? "More upstream" : "More downstream" });
  }
}

const folderOf = (node) => [KINDS[node.kind][1], ...node.folders];

function sharedDepth(node, path) {
  const own = folderOf(node);
  const depth = path.findIndex((name, index) => name !== own[index]);
  return depth < 0 ? path.length : depth;
}

const inFolder = (path) => listed.filter((node) => node.kind !== "macro" && sharedDepth(node, path) === path.length);

// The folder at that depth on the way to a node.
function folderAt(node, depth) {
  const path = folderOf(node).slice(0, depth);
  return { name: path.at(-1), path, kind: node.kind };
}

// A folder's nodes, between the folders that they read and feed. Its subfolders close from the deepest up,
// and then the smallest of them fold into the folder itself.
function* overview(path) {
  const inside = new Set(inFolder(path));
  const all = [...new Set([...inside].flatMap((node) => [node, ...node.parents, ...node.children]))];
  const beside = (node) => !inside.has(node) && { ...folderAt(node, sharedDepth(node, path) + 1), isOutside: true };
  const deepest = [...inside].reduce((depth, node) => Math.max(depth, folderOf(node).length), 0);
  for (let depth = deepest + 1; depth > path.length; depth--) {
    yield picture(all, (node) => beside(node) || (folderOf(node).length >= depth && folderAt(node, depth)));
    if (depth <= deepest) yield picture(all, (node) => beside(node) || folderAt(node, depth));
  }
  const closed = picture([...inside], (node) => folderAt(node, path.length + 1));
  const largest = [...new Set(closed.values())].sort((a, b) => b.members.length - a.members.length);
  const rest = { name: "The rest", path };
  const keeping = (count) => (node) => (largest.indexOf(closed.get(node)) < count ? closed.get(node) : rest);
  for (const count of dwindling(largest.length)) {
    yield picture(all, (node) => beside(node) || keeping(count)(node));
    if (count > 1) yield picture([...inside], keeping(count));
  }
  yield picture([...inside], keeping(0));
}

// The boxes of a picture, as a graph. Folders may feed each other, so an arrow can also run `back`.
function boxesOf(standIns) {
  const boxes = new Map([...standIns.values()].map((item) => [item, { item, parents: [], children: [], feeds: new Set() }]));
  for (const [node, item] of standIns) {
    for (const parent of node.parents) {
      if (standIns.has(parent) && standIns.get(parent) !== item) boxes.get(standIns.get(parent)).feeds.add(boxes.get(item));
    }
  }
  const sorted = [...boxes.values()].sort((a, b) => byName(a.item, b.item));
  const ranks = new Map(flowOrder(sorted).map((box, rank) => [box, rank]));
  for (const box of sorted) {
    for (const other of box.feeds) {
      const [left, right] = ranks.get(box) < ranks.get(other) ? [box, other] : [other, box];
      if (right.parents.includes(left)) continue;
      right.parents.push(left);
      left.children.push(right);
    }
  }
  return sorted;
}

// Parents first. In a circle, the box that the fewest others feed goes first.
function flowOrder(boxes) {
  const waiting = new Map(boxes.map((box) => [box, 0]));
  for (const box of boxes) for (const other of box.feeds) waiting.set(other, waiting.get(other) + 1);
  return boxes.map(() => {
    const [next] = [...waiting].reduce((best, entry) => (entry[1] < best[1] ? entry : best));
    waiting.delete(next);
    for (const other of next.feeds) if (waiting.has(other)) waiting.set(other, waiting.get(other) - 1);
    return next;
  });
}
