// A deal's page, or a rumour's.
const STUDY_NAME = inAddress("study");
const STUDY = Object.hasOwn(ABOUT.studies, STUDY_NAME) ? ABOUT.studies[STUDY_NAME] : null;

function todayCard(pending) {
  return element("section", { id: "today", className: "card" },
    element("h2", {}, `On ${longDate(pending.as_of)}, after ${fixed(pending.days_pending, 0)} days open`),
    headline(pending.failure_probability, `chance of ${STUDY.event}`),
    muted(pending.accuracy));
}

function firstForecastCard(deal) {
  return element("section", { id: "first", className: "card" },
    element("h2", {}, `First forecast, on ${longDate(deal.as_of)}`),
    headline(deal.probability, `chance of ${STUDY.event} `, FORMATS.band(deal.band)),
    muted(sentences(`Rank ${fixed(deal.rank, 0)} of ${fixed(deal.ranked, 0)} that year.`, pastAccuracy("first forecasts", STUDY.rocAuc))));
}

function describeDeal() {
  const [deal] = rowsOf("deals", inAddress("id"));
  if (!deal) return null;
  const [pending] = rowsOf(`${STUDY_NAME}/pending`, deal.id);
  return [
    ...titleOf(deal.name, deal.ticker, deal.industry, deal.bidder_name && `bid by ${deal.bidder_name}`, `deal ${deal.id}`, deal.ending),
    pending?.probably_over && notice(`This deal is probably over, so do not trade on its odds: ${pending.probably_over}.`),
    pair(pending && todayCard(pending), firstForecastCard(deal)),
    pair(section("reasons", "Why the first forecast was what it was", ...reasonsTable(STUDY_NAME, deal, deal.industry))),
  ];
}

receive(ABOUT.frames);
const YEAR_SCRIPT = STUDY?.scripts[Number(inAddress("year"))];
showDetail(YEAR_SCRIPT ? [YEAR_SCRIPT] : [], describeDeal, `${STUDY ? STUDY_NAME : "index"}.html`);
