"use strict";

const CONFIG = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "resetScale2d", "toImage"]],
};
const ROW_PIXELS = 20;
const COLUMNS = 600;

function decode(flat) {
  const spans = [];
  for (let i = 0, end = 0; i < flat.length; i += 4) {
    const start = end + flat[i];
    end = start + flat[i + 1];
    spans.push({ start, end, kind: flat[i + 2], label: flat[i + 3] });
  }
  return spans;
}

// Where a row has more spans than the screen can tell apart, each column of it shows the kinds
// that fill it, side by side, in their true shares.
function inView(spans, from, to) {
  const seen = spans.filter((span) => span.end > from && span.start < to);
  if (seen.length <= COLUMNS) return seen;
  const width = (4 * (to - from)) / COLUMNS;
  const columns = new Map();
  for (const span of seen) {
    const first = Math.max(Math.floor((span.start - from) / width), 0);
    for (let n = first; from + n * width < Math.min(span.end, to); n++) {
      const left = from + n * width;
      if (!columns.has(n)) columns.set(n, new Map());
      const part = columns.get(n).get(span.kind) ?? { ...span, cycles: 0, merged: true };
      part.cycles += Math.min(span.end, left + width) - Math.max(span.start, left);
      columns.get(n).set(span.kind, part);
    }
  }
  return [...columns].flatMap(([n, parts]) => {
    let end = from + n * width;
    return [...parts.values()]
      .sort((a, b) => a.kind - b.kind)
      .map((part) => ({ ...part, start: end, end: (end += part.cycles) }));
  });
}

function traces(timeline, rows, from, to) {
  const result = timeline.kinds.map((kind) => ({
    name: kind.name,
    mode: "lines",
    line: { color: kind.colour, width: kind.waits ? 6 : 14, simplify: false },
    hoverinfo: "text",
    x: [],
    y: [],
    text: [],
  }));
  rows.forEach((spans, row) => {
    for (const span of inView(spans, from, to)) {
      const trace = result[span.kind];
      const length = span.merged ? "and more: zoom in" : `${span.end - span.start} cycles`;
      const text = `${timeline.labels[span.label]}<br>${trace.name}, ${length}`;
      const [start, end] = [Math.max(span.start, from), Math.min(span.end, to)];
      const gap = span.merged ? 0 : Math.min((to - from) / 1500, (end - start) / 8);
      const points = [start, (start + end) / 2, end - gap];
      trace.x.push(...points.map((cycle) => cycle / timeline.cyclesPerUnit), null);
      trace.y.push(row, row, row, null);
      trace.text.push(text, text, text, "");
    }
  });
  return result;
}

async function drawTimeline(element, timeline) {
  const rows = timeline.rows.map((row) => decode(row.spans));
  const whole = timeline.range.map((cycle) => cycle / timeline.cyclesPerUnit);
  const layout = {
    height: 90 + ROW_PIXELS * rows.length,
    margin: { l: 90, r: 16, t: 30, b: 44 },
    font: { family: "system-ui, sans-serif", size: 12 },
    legend: { orientation: "h", y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: "closest",
    xaxis: { range: [...whole], title: { text: timeline.unit }, zeroline: false },
    yaxis: {
      range: [rows.length - 0.4, -0.6],
      tickvals: rows.map((_, row) => row),
      ticktext: timeline.rows.map((row) => row.name),
      fixedrange: true,
      showgrid: false,
      zeroline: false,
    },
  };
  element.style.height = `${layout.height}px`;
  const config = { ...CONFIG, doubleClick: "reset" };
  await Plotly.newPlot(element, traces(timeline, rows, ...timeline.range), layout, config);
  element.on("plotly_relayout", () => {
    const [from, to] = element.layout.xaxis.range.map((time) => time * timeline.cyclesPerUnit);
    Plotly.react(element, traces(timeline, rows, from, to), element.layout, config);
  });
}

Promise.all(
  [...document.querySelectorAll("[data-chart]")].map((element) => {
    const figure = JSON.parse(element.nextElementSibling.textContent);
    return element.dataset.chart === "timeline"
      ? drawTimeline(element, figure)
      : Plotly.newPlot(element, figure.data, figure.layout, { ...CONFIG, displayModeBar: false });
  }),
).then(() => (document.body.dataset.drawn = "yes"));
