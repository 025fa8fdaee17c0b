// Panning and zooming a drawing, by mouse, touch and keys.

const MARGIN = 14;
const [MIN_SCALE, MAX_FITTED_SCALE, MAX_SCALE] = [0.02, 1.15, 2.5];
const PAN_KEYS = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] };
const ZOOM_STEP = 1.3;

const fittedScale = (drawing, room) =>
  Math.min((room.width - 2 * MARGIN) / drawing.width, (room.height - 2 * MARGIN) / drawing.height, MAX_FITTED_SCALE);

class Camera {
  #view = { x: 0, y: 0, scale: 1 };
  #pointers = new Map();

  constructor(canvas, scene, capturesWheel) {
    Object.assign(this, { canvas, scene });
    fill(canvas, {
      onpointerdown: (event) => {
        if (event.isPrimary) this.#pointers.clear(); // a button may have been let go outside
        this.#pointers.set(event.pointerId, event);
      },
      onpointermove: (event) => this.#drag(event),
      onpointerup: (event) => this.#pointers.delete(event.pointerId),
      onpointercancel: (event) => this.#pointers.delete(event.pointerId),
      ondragstart: (event) => event.preventDefault(),
      onkeydown: (event) => this.#press(event),
      onwheel: (event) => {
        if (!capturesWheel && !event.ctrlKey) return;
        event.preventDefault();
        this.zoom(Math.exp(-event.deltaY / 400), event);
      },
    }, []);
  }

  pan(dx, dy) {
    const view = this.#view;
    view.x += dx;
    view.y += dy;
    this.scene.setAttribute("transform", `translate(${view.x},${view.y}) scale(${view.scale})`);
  }

  // Around a point of the window, or the middle.
  zoom(factor, point) {
    const view = this.#view;
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    const [x, y] = point ? [point.clientX - left, point.clientY - top] : [width / 2, height / 2];
    const ratio = Math.min(Math.max(view.scale * factor, MIN_SCALE), MAX_SCALE) / view.scale;
    view.scale *= ratio;
    this.pan((x - view.x) * (1 - ratio), (y - view.y) * (1 - ratio));
  }

  fit(drawing = this.drawing) {
    this.drawing = drawing;
    const room = this.canvas.getBoundingClientRect();
    const scale = Math.max(fittedScale(drawing, room), MIN_SCALE);
    this.#view = { x: 0, y: 0, scale };
    this.pan((room.width - drawing.width * scale) / 2, (room.height - drawing.height * scale) / 2);
  }

  bringIntoView(element) {
    const [box, room] = [element, this.canvas].map((one) => one.getBoundingClientRect());
    const shift = (start, end) => Math.max(room[start] + MARGIN - box[start], 0) + Math.min(room[end] - MARGIN - box[end], 0);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  #drag(event) {
    const last = this.#pointers.get(event.pointerId);
    if (!last || !event.buttons) return;
    const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
    if (!this.canvas.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < 4) return; // still a click
    this.canvas.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((one) => one !== event);
    const spread = (finger) => Math.hypot(finger.clientX - other.clientX, finger.clientY - other.clientY) || 1;
    if (other) this.zoom(spread(event) / spread(last), other);
    else this.pan(dx, dy);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in PAN_KEYS) this.pan(...PAN_KEYS[event.key]);
    else if (["+", "="].includes(event.key)) this.zoom(ZOOM_STEP);
    else if (event.key === "-") this.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.fit();
    else return;
    event.preventDefault();
  }
}
