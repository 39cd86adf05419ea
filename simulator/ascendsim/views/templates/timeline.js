// The state of one launch's timeline, and what the mouse and the keys do to it.
// A bar is {lane, i}. The view is a stretch of cycles.

const LEAST_VIEW_CYCLES = 8;
const REACH_PIXELS = 3; // to a bar, from the pointer; and the most that a click may move
const ZOOM = 1.5;
const PAN = 0.2;
const TOOLTIP_LINES = 4;

class Timeline {
  static async open(root) {
    const launch = await Launch.from(root.querySelector("script").textContent);
    const timeline = new Timeline(root, launch);
    await timeline.showCores(launch.shown.map((n) => launch.cores[n]));
    timeline.listen();
    timeline.paint();
    return timeline;
  }

  constructor(root, launch) {
    Object.assign(this, { root, launch, view: launch.range, cores: [], chips: new Map() });
    this.canvas = root.querySelector("canvas");
    this.tooltip = root.querySelector(".tooltip");
    const groups = new Map();
    for (const core of launch.cores) {
      const [, kind, index] = core.name.match(/^(.*?)(\d*)$/);
      const title = [core.name, core.blob ? core.why : "not on this page"].filter(Boolean).join(": ");
      const chip = element("button", { title, "aria-label": core.name, class: core.why && "named" }, index);
      chip.disabled = !core.blob;
      chip.onclick = (event) => this.choose(core, event.shiftKey || event.ctrlKey || event.metaKey);
      if (!groups.has(kind)) groups.set(kind, element("span", {}, element("b", {}, kind)));
      groups.get(kind).append(chip);
      this.chips.set(core, chip);
    }
    root.querySelector(".cores").append(...groups.values());
  }

  // Cores and rows

  choose(core, keepsOthers) {
    const others = keepsOthers ? this.cores.filter((each) => each !== core) : [];
    const isRemoved = others.length && others.length < this.cores.length;
    return this.showCores(isRemoved ? others : [...others, core]);
  }

  stepCore(way) {
    const cores = this.launch.cores.filter((core) => core.blob);
    return this.choose(cores.at((cores.indexOf(this.cores[0]) + way) % cores.length));
  }

  async showCores(cores) {
    this.cores = cores = this.launch.cores.filter((core) => cores.includes(core));
    await Promise.all(cores.map((core) => this.launch.load(core)));
    if (this.cores !== cores) return; // a later choice came first
    for (const [core, chip] of this.chips) chip.setAttribute("aria-pressed", cores.includes(core));
    const row = (attributes, ...text) => ({ name: element("div", attributes, ...text) });
    this.overview = row({ class: "overview" }, "all");
    this.ruler = row({ class: "ruler" }, this.launch.cyclesPerUs ? "µs\ncycles" : "cycles");
    const path = row({ "data-lane": "path" }, element("span", { class: "roomy" }, "critical "), "path");
    this.rows = [{ ...path, lane: this.launch.path }];
    for (const core of cores) {
      this.rows.push(row({ class: "core" }, core.name, element("small", {}, core.why)));
      for (const lane of core.lanes) {
        const { pipe } = lane.owner(0);
        const attributes = { "data-lane": `${core.name} ${pipe}`, title: this.launch.roles[pipe] };
        this.rows.push({ ...row(attributes, dot(pipe), pipe), lane });
      }
    }
    const all = [this.overview, this.ruler, ...this.rows];
    this.root.querySelector(".names").replaceChildren(...all.map((each) => each.name));
    this.measure();
    this.listColours();
    this.hover(null);
    if (this.selected && !this.rowOf(this.selected.lane.number)) this.select(null);
  }

  measure() {
    for (const row of [this.overview, this.ruler, ...this.rows]) {
      Object.assign(row, { top: row.name.offsetTop, height: row.name.offsetHeight });
    }
    this.redraw();
  }

  listColours() {
    const used = new Set(this.rows.flatMap((row) => row.lane?.sums.map(([name]) => name) ?? []));
    const names = [...this.launch.stalls, ...this.launch.waits].filter((name) => used.has(name));
    const stroke = (colour, height) =>
      element("i", { class: "stroke", style: `--c:var(--${colour});height:${height}px` });
    const sample = (name) => (this.launch.waits.has(name) ? stroke(name, 4) : dot(name));
    this.root.querySelector(".legend").replaceChildren(
      ...names.map((name) => element("span", {}, sample(name), name)),
      element("span", {}, stroke("text", 2), "on the critical path"),
    );
  }

  rowOf(number) {
    return this.rows.find((row) => row.lane?.number === number);
  }

  // The view

  get span() {
    return this.view[1] - this.view[0];
  }

  setView(from, to) {
    const [first, last] = this.launch.range;
    const span = Math.min(Math.max(to - from, LEAST_VIEW_CYCLES), last - first);
    const start = Math.max(first, Math.min((from + to - span) / 2, last - span));
    this.view = [start, start + span];
    this.redraw();
  }

  pan(cycles) {
    this.setView(this.view[0] + cycles, this.view[1] + cycles);
  }

  // A time stays where it is: the pointer's, the selected bar's, or the middle.
  zoom(factor, time = this.anchor()) {
    factor = Math.min(factor, this.span / LEAST_VIEW_CYCLES);
    this.setView(...this.view.map((edge) => time + (edge - time) / factor));
  }

  anchor() {
    if (this.pointer) return this.timeAt(this.pointer.x);
    const { lane, i } = this.selected ?? {};
    const time = lane && (lane.starts[i] + lane.ends[i]) / 2;
    return time > this.view[0] && time < this.view[1] ? time : this.view[0] + this.span / 2;
  }

  fit({ lane, i }, margin = 0.5) {
    const room = (lane.ends[i] - lane.starts[i]) * margin;
    this.setView(lane.starts[i] - room, lane.ends[i] + room);
  }

  timeAt(x, [from, to] = this.view) {
    return from + (x / this.canvas.clientWidth) * (to - from);
  }

  redraw() {
    [this.canvas.dataset.from, this.canvas.dataset.to] = this.view;
    this.frame ||= requestAnimationFrame(() => this.paint());
  }

  paint() {
    this.frame = 0;
    if (!this.canvas.clientWidth) return;
    if (this.pointer && !this.drag) this.showTooltip();
    new Painter(this).paint();
  }

  // Bars

  barAt({ x, y }) {
    const lane = this.rows.find((row) => y >= row.top && y < row.top + row.height)?.lane;
    const i = lane?.nearest(this.timeAt(x), (REACH_PIXELS * this.span) / this.canvas.clientWidth);
    return i >= 0 ? { lane, i } : null;
  }

  hover(pointer) {
    const before = this.hovered;
    this.pointer = pointer;
    this.showTooltip();
    if (before?.lane !== this.hovered?.lane || before?.i !== this.hovered?.i) this.redraw();
  }

  showTooltip() {
    const { pointer, tooltip, canvas } = this;
    const bar = (this.hovered = pointer && this.barAt(pointer));
    tooltip.hidden = !bar;
    canvas.style.cursor = bar ? "pointer" : pointer?.y < this.rows[0].top ? "ew-resize" : "";
    if (!bar) return;
    tooltip.replaceChildren(...describe(bar, TOOLTIP_LINES));
    const { offsetWidth: width, offsetHeight: height } = tooltip;
    const below = pointer.clientY + 18;
    const rightmost = document.documentElement.clientWidth - width - 8;
    tooltip.style.left = `${Math.max(Math.min(pointer.clientX + 14, rightmost), 8)}px`;
    tooltip.style.top = `${below + height < innerHeight ? below : pointer.clientY - height - 14}px`;
  }

  select(bar) {
    this.selected = bar;
    if (!bar || !this.marked?.has(bar.lane.label(bar.i))) this.marked = null;
    this.root.querySelector(".selection").replaceChildren(...(bar ? describe(bar) : []));
    this.redraw();
  }

  // Selects a bar, and brings it into view.
  goTo(lane, i) {
    if (!(i >= 0 && i < lane.count)) return;
    this.select({ lane, i });
    const [start, end] = [lane.starts[i], lane.ends[i]];
    if (end <= this.view[0] || start >= this.view[1]) {
      this.pan((start + end - this.view[0] - this.view[1]) / 2);
    }
  }

  // Without a selection, the view moves instead.
  stepBar(way) {
    if (!this.selected) return this.pan(way * PAN * this.span);
    this.goTo(this.selected.lane, this.selected.i + way);
  }

  stepRow(way) {
    const lanes = this.rows.map((row) => row.lane).filter((lane) => lane?.count);
    const lane = this.selected ? lanes[lanes.indexOf(this.selected.lane) + way] : lanes[0];
    this.pointer = null;
    if (lane) this.goTo(lane, lane.nearest(this.anchor()));
  }

  // From a wait to the last bar before its set; from the critical path to the same instruction.
  async follow({ lane, i }) {
    const release = lane.release(i);
    const target = release?.lane ?? (lane.number === "path" && lane.owner(i));
    if (!target || !target.core.blob) return;
    if (!this.cores.includes(target.core)) await this.choose(target.core, true);
    const other = this.rowOf(target.number)?.lane;
    if (other) this.goTo(other, other.nearest((release?.time ?? lane.ends[i]) - 0.5));
  }

  // The nearest bar of these labels that starts after a time, or before it. Work is preferred to
  // waits, and both to their issue by S.
  findBar(labels, time, way) {
    const rank = (lane, i) => 2 * (lane.owner(i).pipe === "S") + !!lane.label(i).wait;
    const found = [];
    for (const lane of this.cores.flatMap((core) => core.lanes)) {
      const ranks = new Set();
      for (let i = Math.min(lane.after(time), lane.count - 1); i >= 0 && i < lane.count; i += way) {
        const distance = (lane.starts[i] - time) * way;
        if (distance <= 0 || !labels.has(lane.label(i)) || ranks.has(rank(lane, i))) continue;
        ranks.add(rank(lane, i));
        found.push({ lane, i, distance, rank: rank(lane, i) });
      }
    }
    return found.sort((a, b) => a.rank - b.rank || a.distance - b.distance)[0];
  }

  stepLine({ lane, i }, way) {
    const own = lane.label(i);
    const labels = this.marked ?? this.launch.labelsOf(own.lines[0]?.at);
    for (let n = i + way; n >= 0 && n < lane.count; n += way) {
      const label = lane.label(n);
      if (labels.has(label) && label.wait === own.wait) return this.goTo(lane, n);
    }
  }

  // Marks the bars of a source line, and goes to one of them.
  async showLine(at) {
    const labels = this.launch.labelsOf(at);
    const runsIt = (core) => core.labels?.some((n) => labels.has(this.launch.labels[n]));
    const core = this.cores.find(runsIt) ?? this.launch.cores.find(runsIt);
    if (core && !this.cores.includes(core)) await this.choose(core, true);
    const isSelected = this.selected && labels.has(this.selected.lane.label(this.selected.i));
    const bar = isSelected ? this.selected : this.findBar(labels, -1, 1);
    this.select(bar);
    if (bar) {
      this.marked = labels;
      const cycles = bar.lane.ends[bar.i] - bar.lane.starts[bar.i];
      if (cycles * this.canvas.clientWidth < 2 * REACH_PIXELS * this.span) this.fit(bar, 10);
      this.goTo(bar.lane, bar.i);
    } else {
      this.root.querySelector(".selection").append(`${at} takes no time on any pipe shown here.`);
    }
    this.focus();
  }

  focus() {
    this.root.scrollIntoView();
    this.canvas.focus({ preventScroll: true });
  }

  // Input

  // What a key does, if anything.
  action(key, withShift) {
    const bar = this.selected;
    const anywhere = {
      w: () => this.zoom(ZOOM),
      "+": () => this.zoom(ZOOM),
      "=": () => this.zoom(ZOOM),
      s: () => this.zoom(1 / ZOOM),
      "-": () => this.zoom(1 / ZOOM),
      a: () => this.pan(-PAN * this.span),
      d: () => this.pan(PAN * this.span),
      0: () => this.setView(...this.launch.range),
      home: () => this.setView(...this.launch.range),
      arrowleft: () => this.stepBar(-1),
      arrowright: () => this.stepBar(1),
      arrowup: () => this.stepRow(-1),
      arrowdown: () => this.stepRow(1),
      "[": () => this.stepCore(-1),
      "]": () => this.stepCore(1),
    };
    const onBar = {
      f: () => this.fit(bar),
      r: () => this.follow(bar),
      n: () => this.stepLine(bar, withShift ? -1 : 1),
      enter: () => this.root.querySelector(".selection [data-at]")?.click(),
      escape: () => this.select(null),
    };
    return anywhere[key] ?? (bar && onBar[key]);
  }

  listen() {
    const { canvas, root } = this;
    const pointerOf = ({ clientX, clientY }) => {
      const box = canvas.getBoundingClientRect();
      return { x: clientX - box.left, y: clientY - box.top, clientX, clientY };
    };
    new ResizeObserver(() => this.measure()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.redraw());
    addEventListener("scroll", () => this.pointer && this.hover(null));
    addEventListener("keydown", (event) => {
      const isLetter = event.key.length === 1;
      const isMine = event.target === canvas || (isLetter && (this.pointer || root.contains(event.target)));
      const action = this.action(event.key.toLowerCase(), event.shiftKey);
      if (!isMine || !action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      action();
    });
    root.addEventListener("click", ({ target }) => {
      if (!target.dataset.key) return;
      this.action(target.dataset.key)?.();
      if (target.tagName !== "BUTTON") canvas.focus({ preventScroll: true });
    });
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      this.press(pointerOf(event), event.shiftKey);
    };
    canvas.onpointermove = (event) => (this.drag ? this.move(pointerOf(event)) : this.hover(pointerOf(event)));
    canvas.onpointerup = (event) => this.drag && this.release(pointerOf(event));
    canvas.onpointercancel = () => {
      this.drag = this.band = null;
      this.redraw();
    };
    canvas.onpointerleave = () => this.hover(null);
    canvas.ondblclick = () => (this.selected ? this.fit(this.selected) : this.setView(...this.launch.range));
    // The wheel scrolls the page, unless the timeline has the focus.
    const onWheel = (event) => {
      const pixels = event.deltaMode ? 20 : 1;
      if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) {
        this.pan(((event.deltaX || event.deltaY) * pixels * this.span) / canvas.clientWidth);
      } else if (event.ctrlKey || event.metaKey || document.activeElement === canvas) {
        this.zoom(ZOOM ** ((-event.deltaY * pixels) / 100), this.timeAt(pointerOf(event).x));
      } else return;
      event.preventDefault();
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  // A drag moves the view along the overview, marks a stretch to zoom into, or pans.
  press(pointer, withShift) {
    const marks = withShift || pointer.y < this.rows[0].top;
    const kind = pointer.y < this.ruler.top ? "overview" : marks ? "band" : "pan";
    this.drag = { kind, x: pointer.x, view: this.view, moved: kind === "overview" };
    this.move(pointer);
  }

  move({ x }) {
    const { drag } = this;
    drag.moved ||= Math.abs(x - drag.x) > REACH_PIXELS;
    if (!drag.moved) return;
    this.hover(null);
    const isAll = this.span === this.launch.range[1] - this.launch.range[0];
    if (drag.kind === "band" || isAll) {
      this.band = [Math.min(x, drag.x), Math.max(x, drag.x)];
      this.redraw();
    } else if (drag.kind === "overview") {
      this.pan(this.timeAt(x, this.launch.range) - this.view[0] - this.span / 2);
    } else {
      this.pan(this.timeAt(drag.x, drag.view) - this.timeAt(x));
    }
  }

  release(pointer) {
    const { band, drag } = this;
    this.drag = this.band = null;
    if (band && band[1] - band[0] > REACH_PIXELS) this.setView(...band.map((x) => this.timeAt(x)));
    if (!drag.moved) this.select(this.barAt(pointer));
    this.hover(pointer);
    this.redraw();
  }
}
