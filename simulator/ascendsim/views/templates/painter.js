// Draws a timeline on its canvas. It changes nothing.

const LEAST_BAR_PIXELS = 3; // on average; narrower bars are drawn as shares of columns
const COLUMN_PIXELS = 2;
const TICK_PIXELS = 110;
const FADED = 0.2;
const FADED_WAIT = 0.3;

const number = (value, digits = 0) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits });

class Painter {
  constructor(timeline) {
    const { canvas } = timeline;
    Object.assign(this, { timeline, width: canvas.clientWidth, height: canvas.clientHeight });
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.style = getComputedStyle(canvas);
    this.colours = new Map();
    this.pen = canvas.getContext("2d");
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${this.style.fontFamily}`;
    this.pen.textBaseline = "middle";
  }

  paint() {
    const { overview, ruler, rows, view, hovered, selected, band } = this.timeline;
    this.ruler(ruler);
    for (const row of rows) {
      if (row.lane) this.lane(row, view);
      else this.fill("panel", 0, row.top, this.width, row.height);
    }
    this.overview(overview);
    if (hovered) this.outline(hovered, 1);
    if (selected) this.outline(selected, 2);
    if (band) this.faded(() => this.fill("link", band[0], ruler.top, band[1] - band[0], this.height));
  }

  colour(name) {
    if (!this.colours.has(name)) this.colours.set(name, this.style.getPropertyValue(`--${name}`));
    return this.colours.get(name) || this.colour("bad");
  }

  fill(colour, ...rectangle) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(...rectangle);
  }

  text(colour, ...text) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(...text);
  }

  faded(draw, alpha = FADED) {
    this.pen.globalAlpha = alpha;
    draw();
    this.pen.globalAlpha = 1;
  }

  // Kept near the canvas, where its coordinates are still exact.
  x(time, [from, to] = this.timeline.view) {
    return Math.max(-20, Math.min(((time - from) / (to - from)) * this.width, this.width + 20));
  }

  ruler({ top, height }) {
    const [from, to] = this.timeline.view;
    const clock = this.timeline.launch.cyclesPerUs;
    const least = Math.max(((to - from) / this.width) * TICK_PIXELS, 1) / (clock ?? 1);
    const power = Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].map((n) => n * 10 ** power).find((each) => each >= least);
    const digits = Math.max(-Math.floor(Math.log10(step) + 1e-9), 0);
    const cycles = step * (clock ?? 1);
    for (let n = Math.floor(from / cycles); n * cycles <= to; n++) {
      const x = Math.round(((n * cycles - from) / (to - from)) * this.width);
      this.fill("idle", x, top, 1, this.height);
      if (clock) this.text("text", number(n * step, digits), x + 4, top + 9);
      this.text("dim", number(n * cycles), x + 4, top + (clock ? 25 : 9));
    }
    this.fill("rule", 0, top + height - 1, this.width, 1);
  }

  // The critical path over all of the time, and where the view lies in it.
  overview({ top, height }) {
    const { launch, view } = this.timeline;
    this.fill("panel", 0, top, this.width, height);
    this.faded(() => this.columns(launch.path, top + 7, height - 14, launch.range), 0.7);
    const [left, right] = view.map((time) => this.x(time, launch.range));
    const width = Math.max(right - left, 3);
    this.faded(() => this.fill("link", left, top, width, height), 0.15);
    this.fill("link", left, top, 2, height);
    this.fill("link", left + width - 2, top, 2, height);
  }

  lane({ lane, top, height }, view) {
    const { marked } = this.timeline;
    const first = lane.after(view[0]);
    const last = Math.min(lane.after(view[1]), lane.count - 1);
    const box = [top + 2, height - 4];
    if (last - first < this.width / LEAST_BAR_PIXELS) {
      for (let i = first; i <= last; i++) {
        const alpha = !marked || marked.has(lane.label(i)) ? 1 : FADED;
        this.faded(() => this.bar(lane, i, ...box), alpha);
      }
      return;
    }
    this.faded(() => this.columns(lane, ...box, view), marked ? FADED : 1);
    for (let i = first; marked && i <= last; i++) {
      if (!marked.has(lane.label(i))) continue;
      this.bar(lane, i, ...box);
      i = Math.max(i, lane.after(lane.starts[i] + (view[1] - view[0]) / this.width) - 1);
    }
  }

  // Work is a thick bar with its stalls at the end, and a wait is a thin one.
  bar(lane, i, top, height) {
    const { name, operands, wait } = lane.label(i);
    const [left, end] = [this.x(lane.starts[i]), this.x(lane.ends[i])];
    const right = Math.max(end - Math.min((end - left) / 6, 1), left + 0.7);
    if (wait) return this.fill(wait, left, top + height / 2 - 2, right - left, 4);
    let time = lane.starts[i];
    const parts = lane.parts(i);
    for (const [colour, cycles] of parts) {
      const x = this.x(time);
      time += cycles;
      if (x < right) this.fill(colour, x, top, right - x, height);
    }
    if (lane.value("critical", i)) this.fill("text", left, top + height - 2, right - left, 2);
    const x = Math.max(left, 0) + 4;
    const room = Math.min(right, this.width) - x - 2;
    if (room < 16) return;
    const fits = (text) => this.pen.measureText(text).width <= room;
    const text = [`${name}  ${operands}`, name].find(fits);
    if (text) this.text("on-bar", text, x, top + height / 2);
  }

  // Each column is filled from the bottom by the shares of its colours, in whole pixels. Equal
  // neighbours are one rectangle.
  columns(lane, top, height, [from, to]) {
    const { pen } = this;
    const count = Math.ceil(this.width / COLUMN_PIXELS);
    const cycles = ((to - from) / this.width) * COLUMN_PIXELS;
    const edges = Array.from({ length: count + 1 }, (_, n) => lane.sumsAt(from + n * cycles));
    const filled = new Float64Array(count);
    const alpha = pen.globalAlpha;
    let floors = new Int32Array(count);
    lane.sums.forEach(([colour], k) => {
      const tops = floors.map((_, n) => {
        filled[n] += ((edges[n + 1][k] - edges[n][k]) / cycles) * height;
        return Math.max(Math.round(filled[n]), filled[n] > 0);
      });
      pen.globalAlpha = lane.launch.waits.has(colour) ? alpha * FADED_WAIT : alpha;
      pen.fillStyle = this.colour(colour);
      for (let first = 0, n = 1; n <= count; n++) {
        if (tops[n] === tops[first] && floors[n] === floors[first]) continue;
        const [x, width] = [first * COLUMN_PIXELS, (n - first) * COLUMN_PIXELS];
        const rise = tops[first] - floors[first];
        if (rise) pen.fillRect(x, top + height - tops[first], width, rise);
        first = n;
      }
      floors = tops;
    });
  }

  // A frame round a bar, and for a wait an arrow from what released it.
  outline({ lane, i }, lineWidth) {
    const { pen, timeline } = this;
    const row = timeline.rowOf(lane.number);
    if (!row) return;
    const [left, right] = [this.x(lane.starts[i]), this.x(lane.ends[i])];
    pen.strokeStyle = pen.fillStyle = this.colour("text");
    pen.lineWidth = lineWidth;
    pen.strokeRect(left, row.top + 1.5, Math.max(right - left, 1), row.height - 3);
    const release = lane.release(i);
    const source = release && timeline.rowOf(release.lane.number);
    if (!source) return;
    const [x, y] = [this.x(release.time), source.top + source.height / 2];
    const way = Math.sign(row.top - source.top);
    const tip = row.top + (row.height * (1 - way)) / 2;
    pen.lineWidth = 1.5;
    pen.stroke(new Path2D(`M${x} ${y}C${x} ${tip} ${right} ${y} ${right} ${tip}`));
    pen.fill(new Path2D(`M${right} ${tip}l4 ${-7 * way}h-8z M${x - 3} ${y}a3 3 0 1 0 0 -.01`));
  }
}
