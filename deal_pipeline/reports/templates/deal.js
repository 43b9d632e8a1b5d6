// A deal's page, or a rumour's.
const STUDY_NAME = inAddress("study");
const STUDY = Object.hasOwn(ABOUT.studies, STUDY_NAME) ? ABOUT.studies[STUDY_NAME] : null;
// The line of closes breaks where they are further apart.
const LONGEST_GAP = 31 * DAY;

const dossier = (name, deal) => rowsOf(`dossier/${name}`, deal.id);
const orNa = (value, format) => value === null ? "n/a" : format(value);
const dollars = value => "$" + FORMATS.money(value);
const capitalised = text => text[0].toUpperCase() + text.slice(1);
const shortDate = day => new Date(day).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });
const daysOpen = deal => deal.resolved_on && (Date.parse(deal.resolved_on) - Date.parse(deal.announced_on)) / DAY;
const card = (...parts) => Object.assign(section(...parts), { className: "card" });

function tile(id, label, figure, ...details) {
  const lines = details.filter(Boolean).map(detail => element("small", {}, detail));
  return element("div", { id }, label, element("b", {}, figure), ...lines);
}

function todayCard(today) {
  const given = (name, words) => today[name] !== null && words(today[name]);
  const tiles = [
    tile("completes", "Completes", FORMATS.share(today.completion_probability),
      given("implied_completion", chance => `Market: ${FORMATS.share(chance)}`)),
    tile("outbid", "Outbid", FORMATS.share(today.outbid_probability), "A better bid replaces it"),
    tile("breaks", "Breaks", FORMATS.share(today.break_probability),
      given("break_price_usd", price => `Break price ${dollars(price)}`)),
    tile("spread", "Spread", orNa(today.spread_pct, FORMATS.pct),
      given("annualised_spread_pct", spread => `${FORMATS.pct(spread)} annualised`),
      given("offer_usd", offer => `Offer ${dollars(offer)}`),
      given("price_usd", price => `${dollars(price)} on ${shortDate(today.priced_on)}`)),
    tile("close", "Expected close", orNa(today.expected_close_on, shortDate),
      given("close_from", day => `80% range: ${shortDate(day)} to ${shortDate(today.close_by)}`)),
    tile("return", "Expected return", orNa(today.expected_return_pct, FORMATS.pct), "Over all three endings"),
  ];
  const failure = element("span", { className: "headline" }, FORMATS.share(today.failure_probability));
  return card("today", `On ${longDate(today.as_of)}, after ${fixed(today.days_pending, 0)} days open`,
    element("div", { className: "tiles" }, ...tiles),
    today.price_note && notice(`Price note: ${today.price_note}.`),
    today.note && !today.probably_over && notice(`${capitalised(today.note)}.`),
    muted("Its chance of failure, outbid or broken, is ", failure, `. ${today.accuracy}`));
}

function endingCard(deal, terms) {
  const words = { completed: "Completed", outbid: "Outbid", broke: "Broke", failed: "Failed" }[deal.ending];
  if (!words) return null;
  return card("ending", terms.resolved_on ? `${words} on ${longDate(terms.resolved_on)}, after ${fixed(daysOpen(terms), 0)} days` : words);
}

function pricePoints(closes) {
  return closes.flatMap((close, place) => {
    const point = { on: close.day, value: close.close_usd };
    const isAfterGap = place > 0 && Date.parse(close.day) - Date.parse(closes[place - 1].day) > LONGEST_GAP;
    return isAfterGap ? [{ ...point, value: null }, point] : [point];
  });
}

function historyCard(deal, events) {
  const odds = dossier("odds", deal);
  const closes = dossier("closes", deal);
  const line = (label, name) => ({ label, format: "share", points: odds.map(row => ({ on: row.as_of, value: row[name] })) });
  const chart = timeChart({
    title: "Our odds, the market's and the price over time",
    series: [
      line("Ours: fails", "failure_probability"),
      line("Ours: breaks", "break_probability"),
      line("Market: fails", "implied_failure"),
      { label: "Price, $ (right)", format: "money", axis: "right", points: pricePoints(closes) },
    ],
    marks: events.map(event => ({ on: event.occurred_on, label: [event.what, event.note].filter(Boolean).join(": ") })),
    marksLabel: "Event or headline",
    width: Math.max(520, document.getElementById("detail").clientWidth - 34),
    height: 280,
  });
  return chart && card("history", "Odds and price over time", chart, muted(sentences(
    "Odds are worked out on the days with a dot, each from what was known by then.",
    odds.some(row => row.is_final) && "But the files have only the final offer, so the market's earlier odds rest on that.",
    closes.length ? odds.slice(1).some(row => row.implied_failure === null) && "The market's odds need a spread, and a price above the break price."
      : "The files have no closes of the target for these days.")));
}

function stepsSection(deal, today) {
  const steps = rowsOf(`${STUDY_NAME}/steps`, deal.id);
  if (!steps.length) return null;
  const row = (name, format, fails, breaks, className) => ({ name, fails: format(fails), breaks: format(breaks), className });
  const [first, ...moves] = steps;
  const rows = [
    row("First forecast", FORMATS.share, first.failure_change, first.break_change, "total"),
    ...moves.map(move => row(capitalised(move.step), FORMATS.points, move.failure_change, move.break_change)),
    row("Today", FORMATS.share, today.failure_probability, today.break_probability, "total"),
  ];
  const columns = [{ name: "name", label: "Step", format: "words" }, { name: "fails", label: "Fails" }, { name: "breaks", label: "Breaks" }];
  return section("steps", "Why the odds moved", plainTable(columns, rows),
    muted("Each step is taken after those above it. They are associations, not causes."));
}

// Events, headlines, revisions and rival bids, newest first.
function eventsOf(deal) {
  const events = [
    ...dossier("events", deal).map(event => ({ ...event, what: capitalised(event.what) })),
    ...dossier("revisions", deal).map(each => ({ occurred_on: each.known_on, what: "Revised terms", note: `${each.column} to ${each.value ?? "empty"}, by ${each.source}` })),
    ...dossier("rivals", deal).filter(bid => bid.announced_on >= deal.as_of).map(bid => ({ occurred_on: bid.announced_on, what: "Another bid", note: bid.bidder_name })),
  ];
  return events.sort((a, b) => b.occurred_on.localeCompare(a.occurred_on));
}

const EVENT_COLUMNS = [
  { name: "occurred_on", label: "Day", format: "text" },
  { name: "what", label: "Event", format: "words" },
  { name: "note", label: "Form, headline or note", format: "words" },
];

function termsSection(terms) {
  const yesOrNo = flag => flag ? "yes" : "no";
  const lines = [
    ["Kind", terms.kind, String],
    ["Announced", terms.announced_on, longDate],
    ["Value", terms.value_musd, value => `$${fixed(value, value < 10 ? 1 : 0)}m`],
    ["Payment", terms.payment, String],
    [terms.has_final_terms ? "Latest offer a share" : "Offer a share", terms.offer_price_usd, dollars],
    ["Exchange ratio", terms.exchange_ratio, ratio => fixed(ratio, 4)],
    ["Cash a share", terms.cash_per_share_usd, dollars],
    ["Premium", terms.premium_pct, FORMATS.pct],
    ["Bidder's stake before", terms.stake_before_pct, FORMATS.pct],
    ["Hostile", terms.is_hostile, yesOrNo],
    ["Tender offer", terms.is_tender_offer, yesOrNo],
  ];
  const stated = lines.filter(([, value]) => value !== null);
  return section("terms", "Terms", element("dl", { className: "card" },
    ...stated.flatMap(([label, value, format]) => [element("dt", {}, label), element("dd", {}, format(value))])));
}

// Other deals, each named by one of its parties and linked to its page if it has one.
function otherDealsTable(others, party, columns) {
  const address = other => `deal.html?study=${STUDY_NAME}&year=${other.other_year}&id=${encodeURIComponent(other.other_id)}`;
  const rows = others.map(other => ({
    ...other,
    name: other[party] ?? "Not named",
    link: other.other_year in STUDY.scripts && withWayBack(address(other), WAY_BACK),
    days: daysOpen(other),
  }));
  const shared = [
    { name: "announced_on", label: "Announced", format: "date" },
    { name: "ending", label: "Outcome", format: "text" },
    { name: "days", label: "Days open", format: "count" },
  ];
  return plainTable([columns[0], ...shared, ...columns.slice(1)], rows);
}

function rivalsSection(deal) {
  const bids = dossier("rivals", deal);
  const columns = [{ name: "name", label: "Bidder", format: "words" }, { name: "offer_price_usd", label: "Offer, $", format: "money" }];
  return section("rivals", "Other bids for the target",
    bids.length ? otherDealsTable(bids, "bidder_name", columns) : muted("The deals files have none around the time of this one."));
}

function precedentsSection(deal, today) {
  const similar = dossier("precedents", deal);
  const columns = [
    { name: "name", label: "Target", format: "words" },
    { name: "value_musd", label: "Value, $m", format: "count" },
    { name: "bidder_name", label: "Bidder", format: "words" },
  ];
  return similar.length > 0 && section("precedents", "The most similar past deals", otherDealsTable(similar, "target_name", columns), muted(
    `The nearest in kind, attitude, industry, payment, bidder, size and date, of those whose ending was known on ${longDate((today ?? deal).as_of)}.`));
}

function firstForecastCard(deal) {
  return card("first", `First forecast, on ${longDate(deal.as_of)}`,
    headline(deal.probability, `chance of ${STUDY.event} `, FORMATS.band(deal.band)),
    muted(sentences(`Rank ${fixed(deal.rank, 0)} of ${fixed(deal.ranked, 0)} that year.`, pastAccuracy("first forecasts", STUDY.rocAuc))));
}

// What a deal has, and a rumour lacks.
function lifeOf(deal, terms) {
  const [today] = rowsOf(`${STUDY_NAME}/pending`, deal.id);
  const events = eventsOf(deal);
  return [
    today?.probably_over && notice(`This deal is probably over, so do not trade on its odds: ${today.probably_over}.`),
    today ? todayCard(today) : endingCard(deal, terms),
    historyCard(deal, events),
    pair(stepsSection(deal, today), events.length > 0 && section("events", "Events and headlines", plainTable(EVENT_COLUMNS, events))),
    pair(termsSection(terms), rivalsSection(deal)),
    precedentsSection(deal, today),
  ];
}

function describeDeal() {
  const [deal] = rowsOf("deals", inAddress("id"));
  if (!deal) return null;
  const [terms] = dossier("terms", deal);
  return [
    ...titleOf(deal.name, deal.ticker, deal.industry, deal.bidder_name && `bid by ${deal.bidder_name}`, `deal ${deal.id}`, deal.ending),
    ...(terms ? lifeOf(deal, terms) : []),
    pair(
      element("div", {}, firstForecastCard(deal)),
      section("reasons", "Why the first forecast was what it was", ...reasonsTable(STUDY_NAME, deal, deal.industry))),
  ];
}

receive(ABOUT.frames);
const YEAR_SCRIPT = STUDY?.scripts[Number(inAddress("year"))];
showDetail(YEAR_SCRIPT ? [YEAR_SCRIPT] : [], describeDeal, `${STUDY ? STUDY_NAME : "index"}.html`);
