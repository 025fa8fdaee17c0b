// A left-to-right layered drawing. An edge that skips layers gets a slot in each, so it crosses no node.

const LANE_HEIGHT = 2;
const ROW_GAP = 12;
const SWEEPS = 8;

function layOut(shown, sizeOf, gap) {
  const boxes = new Map(shown.map((node) => [node, newSlot({ node, ...sizeOf(node) })]));
  const links = shown.flatMap((node) => node.parents.filter((p) => boxes.has(p)).map((p) => [boxes.get(p), boxes.get(node)]));
  assignLayers([...boxes.values()], links);
  const layers = [];
  const place = (slot) => ((layers[slot.layer] ??= []).push(slot), slot);
  boxes.forEach(place);
  const edges = links.map(([from, to]) => route(from, to, place));
  const filled = layers.filter(Boolean);
  arrange(filled);
  return { boxes, edges, gap, ...position(filled, gap) };
}

const newSlot = (fields) => ({ layer: 0, y: 0, before: [], after: [], ...fields });

// Longest path from the left; then each node with more children than parents moves up to its children.
function assignLayers(boxes, links) {
  const children = new Map(boxes.map((box) => [box, []]));
  const parentCounts = new Map(boxes.map((box) => [box, 0]));
  for (const [from, to] of links) {
    children.get(from).push(to);
    parentCounts.set(to, parentCounts.get(to) + 1);
  }
  const waiting = new Map(parentCounts);
  const order = boxes.filter((box) => !waiting.get(box));
  for (const box of order) {
    for (const child of children.get(box)) {
      child.layer = Math.max(child.layer, box.layer + 1);
      waiting.set(child, waiting.get(child) - 1);
      if (!waiting.get(child)) order.push(child);
    }
  }
  for (const box of order.reverse()) {
    const next = children.get(box);
    if (next.length > parentCounts.get(box)) box.layer = Math.min(...next.map((child) => child.layer)) - 1;
  }
}

// The long edges of one node share their lanes until each turns off to its child.
function route(from, to, place) {
  const slots = [from];
  from.lanes ??= [];
  for (let layer = from.layer + 1; layer < to.layer; layer++) {
    slots.push((from.lanes[layer] ??= place(newSlot({ layer, width: 0, height: LANE_HEIGHT }))));
  }
  slots.push(to);
  slots.slice(1).forEach((slot, index) => {
    if (slot.before.includes(slots[index])) return;
    slot.before.push(slots[index]);
    slots[index].after.push(slot);
  });
  return slots;
}

// Sweeps back and forth, sorting each layer by where its neighbours are.
function arrange(layers) {
  layers.forEach(spread);
  for (let sweep = 0; sweep <= SWEEPS; sweep++) {
    const forward = sweep % 2 === 0;
    for (const layer of forward ? layers : [...layers].reverse()) {
      for (const slot of layer) {
        const near = sweep >= SWEEPS - 1 ? [...slot.before, ...slot.after] : forward ? slot.before : slot.after;
        if (near.length) slot.y = near.reduce((sum, other) => sum + other.y, 0) / near.length;
      }
      spread(layer.sort((a, b) => a.y - b.y));
    }
  }
}

// Moves the slots of a layer as little as possible so that none overlap: crowded runs move as one.
function spread(layer) {
  const runs = [];
  let offset = 0;
  for (const slot of layer) {
    slot.offset = offset + slot.height / 2;
    offset += slot.height + ROW_GAP;
    let run = { slots: [slot], sum: slot.y - slot.offset };
    while (runs.length && runs.at(-1).sum / runs.at(-1).slots.length > run.sum / run.slots.length) {
      const earlier = runs.pop();
      run = { slots: earlier.slots.concat(run.slots), sum: earlier.sum + run.sum };
    }
    runs.push(run);
  }
  for (const { slots, sum } of runs) for (const slot of slots) slot.y = sum / slots.length + slot.offset;
}

function position(layers, gap) {
  const top = Math.min(...layers.map((layer) => layer[0].y - layer[0].height / 2));
  let [x, height] = [0, 0];
  for (const layer of layers) {
    const width = Math.max(...layer.map((slot) => slot.width));
    for (const slot of layer) Object.assign(slot, { x, width, y: slot.y - top });
    height = Math.max(height, layer.at(-1).y + layer.at(-1).height / 2);
    x += width + gap;
  }
  return { width: x - gap, height };
}
