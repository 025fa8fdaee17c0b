// The lineage graph: the most detailed picture that is legible in the room that it has.

const LEGIBLE_SCALE = 0.8;
const INLINE_HEIGHT = 480;
const LINE_HEIGHT = 15;
const MAX_LINES = 4;
// Characters to a line of a label, and the gap between layers. Narrow boxes let a deep graph fit.
const BOX_STYLES = [{ line: 34, gap: 64 }, { line: 17, gap: 40 }, { line: 11, gap: 26 }];

const ruler = html("canvas").getContext("2d");

// Broken after `_`, `.` or a space where it can be.
function wrapped(name, length) {
  const lines = name.match(new RegExp(`.{1,${length}}$|.{1,${length}}[_. ]+|.{1,${length}}`, "gsu")) ?? [""];
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 2), "…", lines.at(-1)] : lines;
}

function captionOf({ members, kind, form }) {
  if (!members) return form ?? KINDS[kind][0].toLowerCase();
  const [one, many] = members.every((node) => node.kind === members[0].kind) ? KINDS[members[0].kind] : ["Node", "Nodes"];
  return `${number(members.length)} ${(members.length === 1 ? one : many).toLowerCase()}`;
}

function drawingOf(boxes, style) {
  ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
  const sizeOf = ({ item }) => {
    const lines = wrapped(item.name, style.line);
    const widths = lines.map((line) => ruler.measureText(line).width);
    const width = Math.max(...widths, 0.8 * ruler.measureText(captionOf(item)).width) + 22;
    return { lines, width, height: 27 + lines.length * LINE_HEIGHT };
  };
  return layOut(boxes, sizeOf, style.gap);
}

// If none is legible, the last one is drawn all the same.
function bestDrawing(pictures, room) {
  let last;
  for (const standIns of pictures) {
    last = standIns;
    if (new Set(standIns.values()).size > MAX_BOXES) continue;
    const drawing = largestDrawing(standIns, room);
    if (fittedScale(drawing, room) >= LEGIBLE_SCALE) return drawing;
  }
  return largestDrawing(last, room);
}

function largestDrawing(standIns, room) {
  const boxes = boxesOf(standIns);
  const worth = (drawing) => Math.min(fittedScale(drawing, room), 1);
  return BOX_STYLES.map((style) => drawingOf(boxes, style)).reduce((best, one) => (worth(one) > worth(best) + 0.05 ? one : best));
}

function drawEdge(slots, gap) {
  const [from, to] = [slots[0].node, slots.at(-1).node];
  const [forward, back] = [from.feeds.has(to), to.feeds.has(from)];
  const curves = slots.slice(1).map((slot, index) => {
    const middle = slot.x - gap / 2;
    const end = slot.node ? `${slot.x - 6 * forward},${slot.y}` : `${slot.x},${slot.y} h${slot.width}`;
    return `C${middle},${slots[index].y} ${middle},${slot.y} ${end}`;
  });
  const d = `M${slots[0].x + slots[0].width + 6 * back},${slots[0].y} ${curves.join(" ")}`;
  return svg("path", { class: "edge", d, "marker-end": forward && "url(#arrow)", "marker-start": back && "url(#arrow)" });
}

function drawBox({ node: { item }, lines, x, y, width, height }, isFocus, href) {
  const classes = ["box", item.kind ?? "mixed", item.members && "group", item.isOutside && "outside", isFocus && "focus"];
  const label = item.members ? `${(item.kind ? item.path : [item.name]).join(" / ")}: ${captionOf(item)}` : item.name;
  const element = svg("a", { href, class: classes.filter(Boolean).join(" "), "aria-label": label },
    svg("title", null, [label, gist(item.description)].filter(Boolean).join("\n")),
    svg("g", { transform: `translate(${x},${y - height / 2})` },
      item.members && svg("rect", { x: 4, y: -4, width, height, rx: 7 }),
      svg("rect", { width, height, rx: 7 }),
      svg("rect", { class: "stripe", x: 3, y: 7, width: 3, height: height - 14, rx: 1.5 }),
      svg("text", null, lines.map((line, index) => svg("tspan", { x: 12, y: 19 + index * LINE_HEIGHT }, line))),
      svg("text", { x: 12, y: height - 9, class: "caption" }, captionOf(item))));
  if (item.color && CSS.supports("color", item.color)) element.style.setProperty("--kind", item.color);
  return element;
}

// Pointing at a box fades everything that is neither upstream nor downstream of it.
function traceOnHover(canvas, { boxes, edges }) {
  const trace = (node) => {
    const sides = node ? ["parents", "children"].map((side) => reach(node, side)) : [];
    const lit = (...ends) => sides.some((side) => ends.every((end) => side.has(end)));
    canvas.classList.toggle("tracing", Boolean(node));
    for (const box of boxes.values()) box.element.classList.toggle("lit", lit(box.node));
    for (const edge of edges) edge.element.classList.toggle("lit", lit(edge[0].node, edge.at(-1).node));
  };
  for (const { node, element } of boxes.values()) {
    for (const event of ["pointerenter", "focus"]) element.addEventListener(event, () => trace(node));
    for (const event of ["pointerleave", "blur"]) element.addEventListener(event, () => trace(null));
  }
  trace(null);
}

// `pictures` is asked again when the room changes. `onDraw` is told the items that are shown.
function graph(pictures, { focus, linkTo, fullPage = false, onDraw }) {
  const scene = svg("g");
  const arrow = svg("marker",
    { id: "arrow", markerUnits: "userSpaceOnUse", markerWidth: 7, markerHeight: 8, refX: 1, refY: 4, orient: "auto-start-reverse" },
    svg("path", { d: "M0,0 L7,4 L0,8 z" }));
  const label = "Lineage graph. Arrow keys pan, + and - zoom, 0 fits, and Tab visits each box.";
  const canvas = svg("svg", { role: "group", tabindex: 0, "aria-label": label }, arrow, scene);
  const camera = new Camera(canvas, scene, fullPage);
  const element = html("div", { class: "graph", onfocusin: ({ target }) => target.matches(".box:focus-visible") && camera.bringIntoView(target) },
    canvas,
    html("div", { class: "zoom" },
      html("button", { onclick: () => camera.zoom(ZOOM_STEP), "aria-label": "Zoom in" }, "+"),
      html("button", { onclick: () => camera.zoom(1 / ZOOM_STEP), "aria-label": "Zoom out" }, "−"),
      html("button", { onclick: () => camera.fit() }, "Fit")));
  const draw = (room) => {
    const drawing = bestDrawing(pictures(), room);
    const boxes = [...drawing.boxes.values()].sort((a, b) => a.x - b.x || a.y - b.y); // the order of Tab
    scene.replaceChildren();
    fill(scene, null, [
      drawing.edges.map((edge) => (edge.element = drawEdge(edge, drawing.gap))),
      boxes.map((box) => (box.element = drawBox(box, box.node.item === focus, linkTo(box.node.item)))),
    ]);
    traceOnHover(canvas, drawing);
    if (!fullPage) canvas.style.height = `${drawing.height * fittedScale(drawing, room) + 2 * MARGIN}px`;
    camera.fit(drawing);
    onDraw?.(boxes.map((box) => box.node.item));
  };
  let drawnFor; // a page that is shown again keeps its zoom
  new ResizeObserver(() => {
    const room = { width: canvas.clientWidth, height: fullPage ? canvas.clientHeight : INLINE_HEIGHT };
    if (!room.width || drawnFor === (drawnFor = `${room.width} ${room.height}`)) return;
    requestAnimationFrame(() => draw(room)); // it changes the size that is being observed
  }).observe(canvas);
  return element;
}
