// Elements, and how each kind of value is written.
"use strict";

// Text goes into the page only as text nodes, so a name can never become markup. A child that is null or false is left out.
function element(tag, attributes = {}, ...children) {
  const node = Object.assign(document.createElement(tag), attributes);
  node.append(...children.filter(child => child !== null && child !== undefined && child !== false));
  return node;
}

const fixed = (value, digits) =>
  value.toLocaleString("en-US", { minimumFractionDigits: digits, maximumFractionDigits: digits, signDisplay: "negative" });
const signed = (value, digits) => (Number(value.toFixed(digits)) > 0 ? "+" : "") + fixed(value, digits);
const longDate = day => new Date(day).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });
const monthOf = day => new Date(day).toLocaleDateString("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });

function reason(text) {
  const direction = { "▲": "up", "▼": "down" }[text[0]];
  if (!direction) return element("div", {}, text);
  return element("div", {}, element("span", { className: direction }, text[0]), text.slice(1));
}

const FORMATS = {
  count: value => fixed(value, 0),
  number: value => fixed(value, 2),
  money: value => fixed(value, 2),
  metric: value => fixed(value, 3),
  share: value => fixed(100 * value, 1) + "%",
  points: value => signed(100 * value, 1) + " pt",
  pct: value => fixed(value, 1) + "%",
  band: value => element("span", { className: "pill " + value }, value),
  reasons: value => element("div", {}, ...value.split(/; (?=[▲▼])/).map(reason)),
};
const isText = column => ["text", "words", "ticker", "remark", "reasons", "band"].includes(column.format);

const classOf = (column, kind = column.format) => column.is_printed === false ? `${kind} unprinted` : kind;

// `row` holds a value by each column's name, and may hold a `link` for the column "name" and the ends of an interval.
function cell(column, row) {
  const value = row[column.name] ?? null;
  const format = FORMATS[column.format] ?? String;
  if (value === null) return element("td", { className: classOf(column, "gap") }, isText(column) ? "" : "n/a");
  const shown = row.link && column.name === "name" ? element("a", { href: row.link }, value) : format(value);
  const ends = [row[column.name + "_low"] ?? null, row[column.name + "_high"] ?? null];
  const interval = !ends.includes(null) && element("small", {}, ends.map(format).join(" to "));
  return element("td", { className: classOf(column) }, shown, interval);
}

const tableRow = (columns, row) => element("tr", { className: row.className ?? "" }, ...columns.map(column => cell(column, row)));

// A table that scrolls sideways, by the keyboard too.
function scrollingTable(headings, body) {
  const table = element("table", {}, element("thead", {}, element("tr", {}, ...headings)), body);
  return element("div", { className: "scroll", tabIndex: 0, role: "group", ariaLabel: "Table" }, table);
}

const heading = (column, content = column.label) =>
  element("th", { className: classOf(column), scope: "col", title: column.hint ?? "" }, content);

// A short table, with no search or sorting.
const plainTable = (columns, rows) =>
  scrollingTable(columns.map(column => heading(column)), element("tbody", {}, ...rows.map(row => tableRow(columns, row))));
