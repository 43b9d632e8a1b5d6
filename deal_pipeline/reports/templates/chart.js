// A chart over time, in SVG, so that it takes the page's colours and prints sharply.
const DAY = 24 * 3600 * 1000;
const MOST_DOTS = 40;

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

// About four round values that span the given ones.
function roundTicks(values) {
  const low = Math.min(...values);
  const high = Math.max(...values);
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.floor(low / step);
  const steps = Math.max(1, Math.ceil(high / step) - first);
  return Array.from({ length: steps + 1 }, (_, place) => (first + place) * step);
}

// The first days of months between two times, each with its label.
function timeTicks(from, to) {
  const months = (to - from) / DAY / 30;
  const step = [1, 2, 3, 6, 12, 24, 60].find(each => months / each <= 6) ?? 120;
  const ticks = [];
  for (let month = 0, time; (time = Date.UTC(new Date(from).getUTCFullYear(), month)) <= to; month += step) {
    if (time >= from) ticks.push({ time, label: monthOf(time) });
  }
  return ticks;
}

// `series` is a list of { label, points, format, axis }. A point is { on, value, note }, and a null value breaks the line.
// The axis is "left", which starts at zero, or "right", which does not. `marks` is a list of { on, label }.
function timeChart({ title, series, marks = [], marksLabel = "Event", width = 520, height = 170 }) {
  const sideOf = each => each.axis ?? "left";
  const filled = each => each.points.filter(point => point.value !== null);
  const drawn = series.filter(each => filled(each).length);
  if (!drawn.length) return null;
  const times = [...drawn.flatMap(each => each.points), ...marks].map(point => Date.parse(point.on));
  const margin = Math.max((Math.max(...times) - Math.min(...times)) / 30, 7 * DAY);
  const from = Math.min(...times) - margin;
  const to = Math.max(...times) + margin;
  const box = { left: 46, right: width - (drawn.some(each => sideOf(each) === "right") ? 52 : 14), top: 12, bottom: height - 22 };
  const x = time => box.left + (box.right - box.left) * (time - from) / (to - from);
  const tooltip = (on, ...words) => shape("title", {}, [longDate(on), ...words].filter(Boolean).join(": "));

  function axis(side) {
    const members = drawn.filter(each => sideOf(each) === side);
    if (!members.length) return { shapes: [] };
    const ticks = roundTicks([...(side === "left" ? [0] : []), ...members.flatMap(filled).map(point => point.value)]);
    const y = value => box.bottom - (box.bottom - box.top) * (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
    const place = side === "left" ? { x: box.left - 6, "text-anchor": "end" } : { x: box.right + 6 };
    const labels = ticks.map(tick => shape("text", { ...place, y: y(tick) + 4 }, FORMATS[members[0].format](tick)));
    const grid = ticks.map(tick => shape("line", { class: "grid", x1: box.left, x2: box.right, y1: y(tick), y2: y(tick) }));
    return { y, shapes: side === "left" ? [...grid, ...labels] : labels };
  }

  // A series keeps its colour when one before it has nothing to draw.
  const colourOf = each => `series-${series.indexOf(each)}`;

  function line(each) {
    const { y } = axes[sideOf(each)];
    const at = point => ({ cx: x(Date.parse(point.on)), cy: y(point.value) });
    const steps = each.points.map((point, index) => {
      if (point.value === null) return "";
      const continues = index > 0 && each.points[index - 1].value !== null;
      return `${continues ? "L" : "M"}${at(point).cx} ${at(point).cy}`;
    });
    const dots = filled(each).map(point => shape("circle", { ...at(point), r: 3.5, opacity: Number(each.points.length <= MOST_DOTS) },
      tooltip(point.on, `${each.label} ${FORMATS[each.format](point.value)}`, point.note)));
    return shape("g", { class: `series ${colourOf(each)}` }, shape("path", { d: steps.join("") }), ...dots);
  }

  function mark({ on, label }) {
    const at = x(Date.parse(on));
    return shape("path", { class: "mark", d: `M${at} ${box.bottom}V${box.top}l-4 -7h8l-4 7` }, tooltip(on, label));
  }

  const axes = { left: axis("left"), right: axis("right") };
  const dates = timeTicks(from, to).flatMap(({ time, label }) => [
    shape("line", { class: "grid", x1: x(time), x2: x(time), y1: box.top, y2: box.bottom + 4 }),
    shape("text", { x: x(time), y: height - 5, "text-anchor": "middle" }, label),
  ]);
  const picture = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title },
    ...axes.left.shapes, ...axes.right.shapes, ...dates, ...marks.map(mark), ...drawn.map(line));
  const keys = drawn.map(each => element("span", { className: colourOf(each) }, "● ", each.label));
  const legend = element("div", { className: "legend" }, ...keys, marks.length > 0 && element("span", { className: "up" }, "▾ ", marksLabel));
  return element("div", { className: "chart" }, picture, legend);
}
