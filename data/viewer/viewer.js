// Zoom and window run in the browser, as a round trip to the server for each move would be too slow to read with.
const KEYS = { "+": "in", "=": "in", "-": "out", i: "invert", f: "reset" };
const PLAIN = { brightness: 0, contrast: 0, inverted: false };

class Pane {
  constructor(parent, { source, deep, caption }, shade) {
    this.element = parent.appendChild(Object.assign(document.createElement("div"), { className: "pane" }));
    this.canvas = this.element.appendChild(Object.assign(document.createElement("canvas"), { role: "img", ariaLabel: caption || "Image" }));
    this.element.append(Object.assign(document.createElement("span"), { className: "caption", textContent: caption }));
    Object.assign(this, { deep, shade, zoom: 1, x: 0, y: 0 });
    const image = Object.assign(new Image(), { src: source });
    image.decode().then(() => {
      this.shaded = new OffscreenCanvas(image.width, image.height).getContext("2d", { willReadFrequently: true });
      this.shaded.drawImage(image, 0, 0);
      this.original = this.shaded.getImageData(0, 0, image.width, image.height);
      this.applyWindow();
    });
  }

  applyWindow() {
    if (!this.original) return;
    const { brightness, contrast, inverted } = this.shade, top = this.deep ? 65535 : 255;
    const table = Uint8ClampedArray.from({ length: top + 1 }, (_, value) => {
      const shown = (value / top - 0.5 + brightness) * 2 ** contrast + 0.5;
      return 255 * (inverted ? 1 - shown : shown);
    });
    const from = this.original.data, result = new ImageData(this.original.width, this.original.height), to = result.data;
    for (let i = 0; i < from.length; i += 4) {
      if (this.deep) to[i] = to[i + 1] = to[i + 2] = table[256 * from[i] + from[i + 1]];
      else for (let colour = i; colour < i + 3; colour++) to[colour] = table[from[colour]];
      to[i + 3] = 255;
    }
    this.shaded.putImageData(result, 0, 0);
    this.draw();
  }

  draw() {
    if (!this.original || !this.canvas.clientWidth) return;
    const { canvas } = this, { width, height } = this.original, ratio = devicePixelRatio;
    Object.assign(canvas, { width: canvas.clientWidth * ratio, height: canvas.clientHeight * ratio });
    const scale = this.zoom * Math.min(canvas.width / width, canvas.height / height), context = canvas.getContext("2d");
    context.imageSmoothingQuality = "high";
    context.setTransform(scale, 0, 0, scale, canvas.width / 2 + this.x * ratio, canvas.height / 2 + this.y * ratio);
    context.drawImage(this.shaded.canvas, -width / 2, -height / 2);
    canvas.dataset.drawn = "";
  }

  // The point (x, y), from the centre, stays where it is.
  zoomBy(factor, x = 0, y = 0) {
    factor = Math.min(Math.max(this.zoom * factor, 1), 40) / this.zoom;
    this.zoom *= factor;
    [this.x, this.y] = this.zoom > 1.001 ? [x + (this.x - x) * factor, y + (this.y - y) * factor] : [0, 0];
    this.draw();
  }
}

export default function ({ data, parentElement }) {
  const viewer = parentElement.querySelector(".viewer"), grid = viewer.querySelector(".panes");
  const sliders = [...viewer.querySelectorAll("input")];
  viewer.style.setProperty("--around", `${data.around}px`);
  // A redraw of the same case keeps its zoom and window.
  if (viewer.shown?.id !== data.id) {
    const shade = { ...PLAIN };
    grid.replaceChildren();
    viewer.shown = { id: data.id, shade, panes: data.images.map((image) => new Pane(grid, image, shade)) };
  }
  const { shade, panes } = viewer.shown;

  function arrange() {
    const shown = panes.filter((pane) => !pane.element.hidden).length;
    const side = (columns) => Math.min(grid.clientWidth / columns, grid.clientHeight / Math.ceil(shown / columns));
    const best = Array.from({ length: shown }, (_, n) => n + 1).reduce((a, b) => (side(b) > side(a) ? b : a), 1);
    grid.style.gridTemplateColumns = `repeat(${best}, minmax(0, 1fr))`;
    panes.forEach((pane) => pane.draw());
  }

  let waiting = false;
  function setWindow(changes) {
    Object.assign(shade, changes);
    for (const slider of sliders) {
      slider.value = shade[slider.name];
      shade[slider.name] = slider.valueAsNumber;
    }
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      panes.forEach((pane) => pane.applyWindow());
    });
  }

  const actions = {
    in: () => panes.forEach((pane) => pane.zoomBy(1.5)),
    out: () => panes.forEach((pane) => pane.zoomBy(1 / 1.5)),
    invert: () => setWindow({ inverted: !shade.inverted }),
    reset: () => (panes.forEach((pane) => pane.zoomBy(0)), setWindow(PLAIN)),
  };
  for (const button of viewer.querySelectorAll("button")) button.onclick = actions[button.dataset.does];
  for (const slider of sliders) {
    slider.value = shade[slider.name];
    slider.oninput = () => setWindow({ [slider.name]: slider.valueAsNumber });
    slider.onpointerup = () => slider.blur(); // The keys for the answers rest while a field has the focus.
  }
  for (const pane of panes) {
    const { canvas } = pane;
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onwheel = (event) => {
      event.preventDefault();
      pane.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2);
    };
    canvas.onpointermove = ({ buttons, shiftKey, movementX, movementY }) => {
      if (buttons === 2 || (buttons === 1 && shiftKey)) {
        setWindow({ brightness: shade.brightness - movementY / 500, contrast: shade.contrast + movementX / 20 });
      } else if (buttons === 1) {
        Object.assign(pane, { x: pane.x + movementX, y: pane.y + movementY }).draw();
      }
    };
    canvas.ondblclick = () => {
      const alone = !panes.some((other) => other.element.hidden);
      panes.forEach((other) => (other.element.hidden = alone && other !== pane));
      arrange();
    };
  }
  const onKey = (event) => {
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=range])");
    if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
    actions[KEYS[event.key.toLowerCase()]]?.();
    // A key that is held down would answer case after case unseen.
    if (event.repeat && /^(\w|Enter| )$/.test(event.key)) event.stopImmediatePropagation(), event.preventDefault();
  };
  viewer.leave?.();
  const resizing = new ResizeObserver(arrange);
  resizing.observe(grid);
  window.addEventListener("keydown", onKey, true);
  viewer.leave = () => (resizing.disconnect(), window.removeEventListener("keydown", onKey, true));
  return viewer.leave;
}
