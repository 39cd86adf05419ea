// What a bar says of itself, in the tooltip and below the timeline. All text goes in as text.

function element(tag, attributes = {}, ...children) {
  const result = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) result.setAttribute(name, value);
  result.append(...children);
  return result;
}

const dot = (colour) => element("i", { class: "dot", style: `--c:var(--${colour})` });
const link = (attributes, text) =>
  element("span", { class: "at", role: "link", tabindex: 0, ...attributes }, text);

function quoted({ at, text }) {
  const name = link({ "data-at": at, title: at }, at.split(/[\\/]/).pop());
  return [element("div", { class: "line" }, name, " ", element("code", {}, text))];
}

// `mostLines` of the chain of calls are given: the innermost ones, and the outermost.
function describe({ lane, i }, mostLines = Infinity) {
  const { cyclesPerUs, roles } = lane.launch;
  const micro = (cycles) => (cyclesPerUs ? ` (${number(cycles / cyclesPerUs, 3)} µs)` : "");
  const length = (cycles) => `${number(cycles)} cycle${cycles === 1 ? "" : "s"}${micro(cycles)}`;
  const moment = (cycle) => `cycle ${number(cycle)}${micro(cycle)}`;
  const { name, operands, wait, lines } = lane.label(i);
  const { core, pipe } = lane.owner(i);
  const [before, after] = [lane.value("before", i), lane.value("after", i)];
  const [start, end] = [lane.starts[i] - before, lane.ends[i] + after];
  const isPath = lane.number === "path";

  const facts = [
    ["Where", `${core.name}, ${pipe} (${roles[pipe]})`],
    ["Start", moment(start)],
    [isPath ? "On the path" : "Duration", length(end - start)],
  ];
  if (before || after) {
    const text = `${number(end - start - before - after)} in this bar, the rest under its neighbours`;
    facts.push(["", element("span", { class: "note" }, text)]);
  }
  const stalls = lane.stalls(i);
  stalls.forEach(([cause, cycles], n) => {
    facts.push([n ? "" : "Stalls", dot(cause), `${cause}, ${length(cycles)}`]);
  });
  if (!wait && !isPath && !stalls.length) facts.push(["Stalls", "none"]);
  lines.forEach((line, n) => {
    if (n >= mostLines - 1 && n < lines.length - 1) return;
    facts.push([n ? "Called from" : "Line", ...quoted(line)]);
  });
  const release = lane.release(i);
  if (release) {
    const text = `${release.label.name} on ${release.lane.core.name}, ${release.lane.pipe}`;
    facts.push(["Released by", link({ "data-key": "r" }, text), `, at ${moment(release.time)}`]);
    for (const line of release.label.lines.slice(0, 1)) facts.push(["", ...quoted(line)]);
  }
  if (isPath) facts.push(["", link({ "data-key": "r" }, `Show it on ${core.name}`)]);

  const remarks = [operands, lane.value("critical", i) ? "on the critical path" : ""];
  const remark = element("span", { class: "note" }, remarks.filter(Boolean).join(" · "));
  const rows = facts.flatMap(([term, ...value]) => [element("dt", {}, term), element("dd", {}, ...value)]);
  return [
    element("div", {}, dot(wait ?? pipe), element("b", {}, name), " ", remark),
    element("dl", {}, ...rows),
  ];
}
