// Listings. The search, filter, sort and page of each live in the address,
// as in ?list.search=ford&list.watched=1&list.sort=-probability&list.page=2.
const BANDS = ["low", "moderate", "high"];
const PRINTED_ROWS = 200;
const WATCHED_IDS = new Set(JSON.parse(document.getElementById("watched-ids").textContent));

const inAddress = name => new URLSearchParams(location.search).get(name);

function putInAddress(name, value) {
  const address = new URL(location);
  if (value) address.searchParams.set(name, value);
  else address.searchParams.delete(name);
  history.replaceState(null, "", address);
}

// A link to a detail page, which carries the way back to a list as it now stands.
function withWayBack(link, list = location.pathname.split("/").pop() + location.search) {
  return link?.includes("?") && list ? `${link}&from=${encodeURIComponent(list)}` : link;
}

// The deal or company that a row is about, if it is about one.
const idOfRow = row => row.deal_id ?? row.id ?? new URLSearchParams(row.link?.split("?")[1]).get("id");

function rowsOfListing({ columns, count, links, unlisted, watched }) {
  const rows = Array.from({ length: count }, (_, place) => ({ link: links?.[place], isUnlisted: place >= count - unlisted }));
  for (const { name, values, low, high } of columns) {
    rows.forEach((row, place) => {
      row[name] = values[place];
      if (low && high) Object.assign(row, { [name + "_low"]: low[place], [name + "_high"]: high[place] });
    });
  }
  rows.forEach((row, place) => { row.isWatched = watched?.[place] ?? WATCHED_IDS.has(idOfRow(row)); });
  return rows;
}

// Gaps go last, whichever way it runs.
function sorted(rows, column, isAscending) {
  const keyOf = value => column.format === "band" ? BANDS.indexOf(value) : isText(column) ? value.toLowerCase() : value;
  const filled = rows.filter(row => row[column.name] !== null).map(row => ({ row, key: keyOf(row[column.name]) }));
  filled.sort((a, b) => (isAscending ? 1 : -1) * ((a.key > b.key) - (a.key < b.key)));
  return [...filled.map(each => each.row), ...rows.filter(row => row[column.name] === null)];
}

// The rows that fit a query, best first. In rows that the reader has sorted, only an exact ticker moves up.
function found(all, columns, { search: query, watched }, isSorted) {
  const rows = watched ? all.filter(row => row.isWatched) : all;
  if (!lettersOf(query)) return rows.filter(row => watched || !row.isUnlisted);
  const fit = matcher(query);
  const fitting = rows.map(row => ({ row, fit: fit(row.entry ??= searchEntry(columns, row)) })).filter(each => each.fit !== null);
  const place = each => isSorted ? Number(each.fit !== EXACT_TICKER) : each.fit;
  return fitting.sort((a, b) => place(a) - place(b)).map(each => each.row);
}

function glossary(columns) {
  const terms = columns.filter(column => column.hint).flatMap(column => [element("dt", {}, column.label), element("dd", {}, column.hint)]);
  return terms.length ? [element("details", {}, element("summary", {}, "What the columns mean"), element("dl", {}, ...terms))] : [];
}

function noMatch(query) {
  const everywhere = element("a", { href: "index.html?search.search=" + encodeURIComponent(query) }, "Search all companies and deals");
  return ["No match. ", everywhere];
}

function showListing(box) {
  const listing = JSON.parse(box.textContent);
  const { columns, count, links, pageRows, unlisted } = listing;
  if (!count) return box.replaceChildren(element("p", { className: "muted" }, listing.empty));
  const rows = rowsOfListing(listing);
  const state = Object.fromEntries(["search", "watched", "sort", "page"].map(part => [part, inAddress(`${box.id}.${part}`) ?? ""]));
  const onlySearches = unlisted === count;
  const canFilter = WATCHED_IDS.size > 0 && (listing.watched ? listing.watched.includes(false) : rows.some(idOfRow));
  if (!canFilter) state.watched = "";
  let page;

  function change(changes) {
    Object.assign(state, { page: "" }, changes);
    Object.entries(state).forEach(([part, value]) => putInAddress(`${box.id}.${part}`, value));
    show();
  }

  function turn(step, button, other) {
    change({ page: page + step > 1 ? page + step : "" });
    // A button that has just been disabled would strand the keyboard.
    if (button.disabled) other.focus();
  }

  function sortBy(column) {
    const startsAscending = (isText(column) && column.format !== "band") || column.name.endsWith("rank");
    const [first, second] = startsAscending ? [column.name, "-" + column.name] : ["-" + column.name, column.name];
    change({ sort: state.sort === first ? second : first });
  }

  function show(shownRows = pageRows) {
    const isAscending = !state.sort.startsWith("-");
    const sortColumn = columns.find(column => column.name === state.sort.replace(/^-/, ""));
    const matches = found(sortColumn ? sorted(rows, sortColumn, isAscending) : rows, columns, state, Boolean(sortColumn));
    const pages = Math.max(1, Math.ceil(matches.length / pageRows));
    page = Math.min(Math.max(1, parseInt(state.page) || 1), pages);
    const start = matches.length > shownRows ? (page - 1) * pageRows : 0;
    const shown = matches.slice(start, start + shownRows);
    body.replaceChildren(...shown.map(row => tableRow(columns, { ...row, link: withWayBack(row.link) })));
    headings.forEach((each, place) => {
      each.ariaSort = columns[place] !== sortColumn ? null : isAscending ? "ascending" : "descending";
    });
    if (shown.length) status.textContent = `${fixed(start + 1, 0)} to ${fixed(start + shown.length, 0)} of ${fixed(matches.length, 0)}`;
    else if (state.watched) status.textContent = "No held or watched name matches";
    else if (links && !onlySearches) status.replaceChildren(...noMatch(state.search));
    else status.textContent = state.search ? "No match" : "";
    table.hidden = previous.hidden = next.hidden = !shown.length;
    previous.disabled = page === 1;
    next.disabled = page === pages;
  }

  const body = element("tbody");
  const headings = columns.map(column => heading(column, element("button", { onclick: () => sortBy(column) }, column.label)));
  const table = scrollingTable(headings, body);
  const status = element("span", { role: "status" });
  const previous = element("button", { onclick: () => turn(-1, previous, next) }, "Previous");
  const next = element("button", { onclick: () => turn(1, next, previous) }, "Next");
  const search = element("input", {
    type: "search", value: state.search, ariaLabel: "Search", autocomplete: "off",
    placeholder: columns.some(column => column.format === "ticker") ? "Name or ticker" : "Search",
    oninput: () => change({ search: search.value }),
    onkeydown: event => { if (event.key === "Enter") body.querySelector("a")?.click(); },
  });
  const watched = element("input", {
    type: "checkbox", checked: Boolean(state.watched), onchange: () => change({ watched: watched.checked ? "1" : "" }),
  });
  const filter = canFilter && element("label", {}, watched, "Held or watched");
  box.replaceChildren(table, ...glossary(columns));
  if (count > pageRows || links || state.search || canFilter) {
    box.prepend(element("div", { className: "tools" }, search, filter, status, previous, next));
  }
  addEventListener("beforeprint", () => show(count <= PRINTED_ROWS ? count : pageRows));
  addEventListener("afterprint", () => show());
  show();
}

document.querySelectorAll(".listing").forEach(showListing);

addEventListener("keydown", event => {
  const search = document.querySelector(".tools input");
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("[type=search]") || !search) return;
  event.preventDefault();
  search.focus();
});
