// Search that ignores case, accents, punctuation and legal forms.
const LEGAL_FORMS = new Set(
  "the and inc incorporated corp corporation co cos company companies ltd limited llc lp llp plc sa nv ag se holding holdings group".split(" "));
const SEARCHED = ["text", "words", "ticker", "band", "date", "year"];
const [EXACT_TICKER, EXACT_NAME, NAME_START, IN_NAME, ELSEWHERE] = [0, 1, 2, 3, 4];

const lettersOf = text => String(text ?? "").normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// A text's words without its legal forms, unless it has no other.
function wordsOf(text) {
  const words = String(text ?? "").split(/[\s,/]+/).map(lettersOf).filter(Boolean);
  const telling = words.filter(word => !LEGAL_FORMS.has(word));
  return telling.length ? telling : words;
}

// What a search reads of a row. A ticker may be followed by its exchange, as in "F US Equity".
function searchEntry(columns, row) {
  const tickers = columns.filter(column => column.format === "ticker").flatMap(column => row[column.name]?.split(" | ") ?? []);
  const cells = columns.filter(column => SEARCHED.includes(column.format)).map(column => lettersOf(row[column.name]));
  return {
    tickers: tickers.flatMap(ticker => [ticker, ticker.replace(/ [A-Z]{2}( Equity)?$/, "")]).map(lettersOf),
    name: wordsOf(row.name).join(""),
    text: cells.join(" "),
  };
}

// A function that gives how well an entry fits the query, lowest best, or null if it does not.
function matcher(query) {
  const words = wordsOf(query);
  const ticker = lettersOf(query);
  const name = words.join("");
  return entry => {
    if (entry.tickers.includes(ticker)) return EXACT_TICKER;
    if (entry.name === name) return EXACT_NAME;
    if (entry.name.startsWith(name)) return NAME_START;
    if (words.every(word => entry.name.includes(word))) return IN_NAME;
    return words.every(word => entry.text.includes(word)) ? ELSEWHERE : null;
  };
}
