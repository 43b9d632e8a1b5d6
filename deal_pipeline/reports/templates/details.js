// What all detail pages share: their data, as reports/details.py packs it, the way back, and a forecast's reasons.
const FRAMES = {};

// Each script of data calls this.
function receive(packed) {
  Object.assign(FRAMES, packed);
}

// The rows of a frame that are about one id. A frame that was not loaded has none.
function rowsOf(name, id) {
  const columns = Object.entries(FRAMES[name] ?? {});
  const ids = FRAMES[name]?.id;
  const code = ids?.levels?.indexOf(id) ?? -1;
  if (code < 0) return [];
  const rows = [];
  for (let place = ids.codes.indexOf(code); place >= 0; place = ids.codes.indexOf(code, place + 1)) {
    rows.push(Object.fromEntries(columns.map(([label, { values, levels, codes }]) => [label, values ? values[place] : levels[codes[place]]])));
  }
  return rows;
}

const muted = (...parts) => element("p", { className: "muted" }, ...parts);
const notice = (...parts) => element("p", { className: "notice" }, ...parts);
const section = (id, title, ...parts) => element("section", { id }, element("h2", {}, title), ...parts);
const pair = (...parts) => element("div", { className: "pair" }, ...parts);
const sentences = (...parts) => parts.filter(Boolean).join(" ");
const headline = (probability, ...words) =>
  element("p", { className: "figure" }, element("b", { className: "headline" }, FORMATS.share(probability)), " ", ...words);
const pastAccuracy = (what, rocAuc) => rocAuc !== null && `Past ${what} have a ROC AUC of ${fixed(rocAuc, 2)}, where 0.5 is chance.`;

function titleOf(name, ...facts) {
  document.title = `${name} · ${document.title}`;
  return [element("h1", {}, name), muted(facts.filter(Boolean).join(" · "))];
}

// The list that the reader came from. Only a page of this report is taken, as anyone can write an address.
const WAY_BACK = inAddress("from")?.match(/^([\w-]+\.html)?(\?.*)?$/)?.[0] ?? "";

// Loads the scripts of data, and shows what `describe` gives: a list of elements, or null if the report lacks the subject.
async function showDetail(scripts, describe, list) {
  const load = src => new Promise((onload, onerror) => document.head.append(element("script", { src, onload, onerror })));
  const isLoaded = await Promise.all(scripts.map(load)).then(() => true, () => false);
  const why = isLoaded ? "This is not in the report as it now stands."
    : "The page's data is missing from the folder details/, or a run has replaced it. Reload the page.";
  const parts = (isLoaded && describe()) || [element("h1", {}, "Not found"), notice(why)];
  const href = WAY_BACK.replace(/^\?/, "index.html?") || list;
  const back = list && element("p", { className: "back" }, element("a", { href }, "← Back to the list"));
  document.getElementById("detail").replaceChildren(...[back, ...parts].filter(Boolean));
}

// A bar from zero, on a scale that runs from `low` to `high`.
function effectBar(effect, low, high) {
  const place = value => 100 * (value - low) / (high - low || 1);
  const style = `left:${place(Math.min(0, effect))}%;width:${Math.abs(place(effect) - place(0))}%`;
  return element("div", {}, element("div", { className: "bar " + (effect > 0 ? "up" : "down"), style }));
}

// A forecast's themes, largest first, each above its strongest inputs. Empty if the study does not explain it.
function reasonsTable(study, { id, probability }, industry) {
  const [start] = rowsOf(`${study}/starts`, id);
  if (!start) return [];
  const themes = rowsOf(`${study}/themes`, id).sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect));
  const inputs = rowsOf(`${study}/inputs`, id);
  const medians = new Map(rowsOf("medians", industry).map(each => [each.input, each.median]));
  const effects = [0, ...themes.map(theme => theme.effect)];
  const line = (className, words, figure, bar) => element("tr", { className },
    element("td", { className: "words" }, ...words), element("td", {}, figure), element("td", { className: "track" }, bar));
  const ofInput = ({ input, label, value, percentile, effect }) => {
    const context = [percentile && `percentile ${percentile}`, medians.has(input) && `industry median ${medians.get(input)}`];
    const words = [`${label}: ${value}`, element("span", { className: "muted" }, ...context.filter(Boolean).map(part => ` · ${part}`))];
    return line("input", words, FORMATS.points(effect));
  };
  const ofTheme = ({ theme, effect }) => [
    line("theme", [theme], FORMATS.points(effect), effectBar(effect, Math.min(...effects), Math.max(...effects))),
    ...inputs.filter(input => input.theme === theme).map(ofInput),
  ];
  const body = element("tbody", {},
    line("total", ["Starting point: a typical case"], FORMATS.share(start.start)),
    ...themes.flatMap(ofTheme),
    line("total", ["Forecast"], FORMATS.share(probability)));
  const headings = [heading({ label: "Themes and their main inputs", format: "words" }), heading({ label: "Effect", format: "points" })];
  const unexplained = FORMATS.points(start.unexplained);
  return [
    scrollingTable([...headings, element("td", { className: "track" })], body),
    muted(sentences(
      "Effects are SHAP values in points of probability: associations, not causes. A theme also counts inputs not shown.",
      unexplained !== FORMATS.points(0) && `The starting point includes ${unexplained} that comes from missing inputs or the year.`)),
  ];
}
