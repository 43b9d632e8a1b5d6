const years = {}, detail = document.getElementById("detail");
const chance = logOdds => FORMATS.share(1 / (1 + Math.exp(-logOdds)));
const left = (...children) => element("td", { className: "words" }, ...children);
const right = (...children) => element("td", {}, ...children);

function receiveYear(year, data) {
  years[year] = data;
  route();
}

function bar(from, to, low, high) {
  const place = value => 100 * (value - low) / (high - low || 1);
  const style = `left:${place(Math.min(from, to))}%;width:${Math.abs(place(to) - place(from))}%`;
  return element("td", { className: "track" }, element("div", { className: "bar " + (to > from ? "up" : "down"), style }));
}

function tableOf(headings, rows) {
  const head = element("tr", {}, ...headings.map((text, place) => element("th", { className: place ? "" : "text" }, text)));
  const body = rows.map(cells => element("tr", {}, ...cells));
  return element("div", { className: "scroll" }, element("table", {}, element("thead", {}, head), element("tbody", {}, ...body)));
}

function waterfall(data, row) {
  const steps = data.top[row].map((feature, slot) => ({
    label: data.labels[feature], push: data.push[row][slot], value: data.value[row][slot],
    peers: data.peers[row][slot], percentile: data.percentile[row][slot],
  }));
  const levels = [data.base[row]], probability = data.about.probability[row];
  steps.forEach(step => levels.push(levels.at(-1) + step.push));
  levels.push(Math.log(probability / (1 - probability)));
  steps.push({ label: "All other inputs", push: levels.at(-1) - levels.at(-2), value: "" });
  const low = Math.min(...levels), high = Math.max(...levels);
  return tableOf(["Input", "Its value", "Percentile", "Peer median", "Push", "", "Chance so far"], [
    [left(element("b", {}, "A typical case")), ...Array.from({ length: 5 }, () => right()), right(chance(levels[0]))],
    ...steps.map((step, place) => [
      left(step.label), right(step.value ?? "not known"), right(step.percentile ?? ""),
      right(step.peers ?? ""), right(signed(step.push, 2)), bar(levels[place], levels[place + 1], low, high),
      right(chance(levels[place + 1])),
    ]),
  ]);
}

function byTheme(data, row) {
  const themes = Object.entries(data.themes).map(([theme, pushes]) => [theme, pushes[row]]).sort((a, b) => b[1] - a[1]);
  const low = Math.min(0, ...themes.map(each => each[1])), high = Math.max(0, ...themes.map(each => each[1]));
  return tableOf(["Theme", "Push", ""], themes.map(([theme, push]) => [left(theme), right(signed(push, 2)), bar(0, push, low, high)]));
}

function describe(data, row) {
  const fact = name => data.about[name]?.[row] ?? null;
  const happened = fact("ending") ?? { 1: "it happened", 0: "it did not happen" }[fact("outcome")];
  const facts = [
    fact("id"), fact("industry"), fact("bidder_name") && "bid by " + fact("bidder_name"),
    `rank ${fixed(fact("rank"), 0)} of ${fixed(data.base.length, 0)} that year`, happened && "outcome: " + happened,
  ];
  return [
    element("h1", {}, fact("name")),
    element("p", { className: "muted" }, facts.filter(Boolean).join(" · ")),
    element("p", {}, element("b", { className: "headline" }, FORMATS.share(fact("probability"))), ` chance of ${EVENT}, as forecast on ${fact("as_of")} `, FORMATS.band(fact("band"))),
    element("h2", {}, "From a typical case to this one"),
    element("p", { className: "muted" }, "A SHAP waterfall. Each push is in log-odds: red raises the chance and blue lowers it. Peers are the same industry in the same year."),
    waterfall(data, row),
    element("div", { className: "pair" }, element("section", {}, element("h2", {}, "All inputs, by theme"), byTheme(data, row))),
  ];
}

function route() {
  const [, year, id] = location.hash.match(/^#(\d{4})\/(.+)$/) ?? [];
  const show = (...parts) => detail.replaceChildren(element("p", {}, element("a", { href: "#" }, "← Back to the list")), ...parts);
  const gone = () => show(element("p", { className: "notice" }, "This row is not in the report as it now stands. Reload the page."));
  detail.hidden = !year;
  document.getElementById("overview").hidden = Boolean(year);
  if (!year) return;
  scrollTo(0, 0);
  if (years[year]) {
    const row = years[year].about.id.indexOf(decodeURIComponent(id));
    return row < 0 ? gone() : show(...describe(years[year], row));
  }
  if (!YEAR_SCRIPTS[year]) return gone();
  show();
  document.head.append(element("script", { src: YEAR_SCRIPTS[year], onerror: gone }));
}

addEventListener("hashchange", route);
route();
