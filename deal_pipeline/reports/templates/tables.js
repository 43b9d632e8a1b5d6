"use strict";

// Text goes into the page only as text nodes, so a name can never become markup.
function element(tag, attributes = {}, ...children) {
  const node = Object.assign(document.createElement(tag), attributes);
  node.append(...children.filter(child => child !== null));
  return node;
}

const fixed = (value, digits) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
const signed = (value, digits) => (Number(value.toFixed(digits)) > 0 ? "+" : "") + fixed(value, digits);
const FORMATS = {
  count: value => fixed(value, 0),
  number: value => fixed(value, 2),
  money: value => fixed(value, 2),
  metric: value => fixed(value, 3),
  share: value => fixed(100 * value, 1) + "%",
  points: value => signed(100 * value, 1) + " pt",
  pct: value => fixed(value, 1) + "%",
  band: value => element("span", { className: "pill " + value }, value),
  reasons: value => element("div", {}, ...value.split(/; (?=[▲▼])/).map(reason =>
    element("div", {}, element("span", { className: reason[0] === "▲" ? "up" : "down" }, reason.slice(0, 1)), reason.slice(1)))),
};
const isText = column => ["text", "words", "reasons", "band"].includes(column.format);

function cell(column, row, link) {
  const value = column.values[row], format = FORMATS[column.format] ?? String;
  if (value === null) return element("td", { className: "gap" }, isText(column) ? "" : "n/a");
  const shown = link && column.name === "name" ? element("a", { href: link }, value) : format(value);
  const hasRange = column.low && column.low[row] !== null && column.high[row] !== null;
  const range = hasRange ? element("small", {}, `${format(column.low[row])} to ${format(column.high[row])}`) : null;
  return element("td", { className: column.format }, shown, range);
}

function showListing(box) {
  const { columns, count, links, pageRows, empty } = JSON.parse(box.textContent);
  if (!count) return box.replaceChildren(element("p", { className: "muted" }, empty));
  const order = Array.from({ length: count }, (_, row) => row);
  const searched = columns.filter(column => column.format !== "reasons" && (isText(column) || ["date", "year"].includes(column.format)));
  const body = element("tbody"), status = element("span");
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search", oninput: () => show(0) });
  const back = element("button", { onclick: () => show(start - pageRows) }, "Previous");
  const next = element("button", { onclick: () => show(start + pageRows) }, "Next");
  let start = 0, texts;

  function show(first) {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= Array.from(order, (_, row) => searched.map(column => column.values[row] ?? "").join(" ").toLowerCase());
    const found = order.filter(row => words.every(word => texts[row].includes(word)));
    const rows = found.slice(start = first, start + pageRows);
    body.replaceChildren(...rows.map(row => element("tr", {}, ...columns.map(column => cell(column, row, links?.[row])))));
    status.textContent = found.length ? `${fixed(start + 1, 0)} to ${fixed(start + rows.length, 0)} of ${fixed(found.length, 0)}` : "No match";
    back.disabled = start === 0;
    next.disabled = start + pageRows >= found.length;
  }

  function sortBy(column, heading) {
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : isText(column);
    headings.forEach(each => { each.ariaSort = null; });
    heading.ariaSort = ascending ? "ascending" : "descending";
    const keys = isText(column) ? column.values.map(value => value?.toLowerCase() ?? null) : column.values;
    order.sort((a, b) => (keys[a] === null) - (keys[b] === null) || (ascending ? 1 : -1) * ((keys[a] > keys[b]) - (keys[a] < keys[b])));
    show(0);
  }

  const headings = columns.map(column => {
    const heading = element("th", { className: column.format, title: column.hint, onclick: () => sortBy(column, heading) }, element("button", {}, column.label));
    return heading;
  });
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  box.replaceChildren(element("div", { className: "scroll" }, table));
  if (count > pageRows || links) box.prepend(element("div", { className: "tools" }, search, status, back, next));
  show(0);
}

document.querySelectorAll(".listing").forEach(showListing);
