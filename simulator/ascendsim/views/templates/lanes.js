// The bars of a launch, as views/packed_timeline.py packs them. Times are cycles.

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// One pipe of one core, or the critical path. Its bars are in order, and never overlap.
class Lane {
  constructor(launch, number, columns) {
    Object.assign(this, { launch, number, columns, count: columns.label.length });
    this.starts = new Float64Array(this.count);
    this.ends = new Float64Array(this.count);
    for (let i = 0, end = 0; i < this.count; i++) {
      this.starts[i] = end + this.value("gap", i);
      this.ends[i] = end = this.starts[i] + this.value("length", i);
    }
    this.stallNames = launch.stalls.filter((name) => name in columns);
  }

  value(column, i) {
    return this.columns[column]?.[i] ?? 0;
  }

  label(i) {
    return this.launch.labels[this.columns.label[i]];
  }

  // The core and the pipe on which a bar runs.
  owner(i) {
    return this.launch.lanes[this.columns.lane?.[i] ?? this.number];
  }

  stalls(i) {
    return this.stallNames.map((name) => [name, this.columns[name][i]]).filter(([, n]) => n);
  }

  // A bar's cycles by colour: its work and then its stalls, or its wait.
  parts(i) {
    let left = this.ends[i] - this.starts[i];
    const stalls = this.stalls(i).map(([name, cycles]) => {
      const drawn = Math.min(cycles, left);
      left -= drawn;
      return [name, drawn];
    });
    return [[this.label(i).wait ?? this.owner(i).pipe, left], ...stalls];
  }

  // The set or the signal that ended a wait.
  release(i) {
    const lane = this.launch.lanes[this.value("setLane", i) - 1];
    const label = this.launch.labels[this.value("setLabel", i)];
    return lane && { lane, label, time: this.ends[i] - this.value("setAgo", i) };
  }

  // The first bar that ends after a time; `count` if there is none.
  after(time) {
    let [low, high] = [0, this.count];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ends[middle] > time) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  // The bar at a time, or else the nearest within reach; -1 if there is none.
  nearest(time, reach = Infinity) {
    const i = this.after(time);
    const ahead = i < this.count ? this.starts[i] - time : Infinity;
    const behind = i ? time - this.ends[i - 1] : Infinity;
    if (!this.count || Math.min(ahead, behind) > reach) return -1;
    return ahead <= behind ? i : i - 1;
  }

  // For each colour, its cycles before each bar. With these, drawing any stretch of time takes
  // one search for each column of pixels.
  get sums() {
    if (this.totals) return this.totals;
    const totals = new Map();
    for (let i = 0; i < this.count; i++) {
      for (const [colour, cycles] of this.parts(i)) {
        if (!totals.has(colour)) totals.set(colour, new Float64Array(this.count + 1));
        totals.get(colour)[i + 1] = cycles;
      }
    }
    for (const sum of totals.values()) for (let i = 0; i < this.count; i++) sum[i + 1] += sum[i];
    const rank = (colour) => (this.launch.waits.has(colour) ? 2 : +this.stallNames.includes(colour));
    return (this.totals = [...totals].sort(([a], [b]) => rank(a) - rank(b)));
  }

  // The cycles of each colour of `sums` up to a time.
  sumsAt(time) {
    const i = this.after(time);
    if (i === this.count || time <= this.starts[i]) return this.sums.map(([, sum]) => sum[i]);
    const share = (time - this.starts[i]) / (this.ends[i] - this.starts[i]);
    return this.sums.map(([, sum]) => sum[i] + share * (sum[i + 1] - sum[i]));
  }
}

class Launch {
  static async from(json) {
    const { tables, cores } = JSON.parse(json);
    return new Launch(await unpack(tables), cores);
  }

  constructor(tables, blobs) {
    Object.assign(this, tables);
    const lines = tables.lines.map(([file, line, text]) => ({ at: `${file}:${line}`, text }));
    this.labels = tables.labels.map(([name, operands, site, wait]) => {
      return { name, operands, wait, lines: tables.sites[site].map((n) => lines[n]) };
    });
    this.waits = new Set(this.labels.map((label) => label.wait).filter(Boolean));
    this.cores = tables.cores.map((core, n) => ({ ...core, blob: blobs[n] }));
    this.lanes = tables.lanes.map(([n, pipe], number) => ({ core: this.cores[n], pipe, number }));
    this.path = new Lane(this, "path", tables.path);
  }

  // Gives a core its `lanes`.
  async load(core) {
    core.loading ??= unpack(core.blob).then((lanes) => {
      core.lanes = Object.entries(lanes).map(([n, columns]) => new Lane(this, +n, columns));
    });
    await core.loading;
  }

  // The labels of a line, and of all that it calls.
  labelsOf(at) {
    return new Set(this.labels.filter((label) => label.lines.some((line) => line.at === at)));
  }
}
