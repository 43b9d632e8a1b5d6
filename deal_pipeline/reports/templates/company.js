// A company's page. As a brief, ABOUT names the company and holds all its data.
const IS_BRIEF = "id" in ABOUT;
const MOST_EVENTS_IN_A_BRIEF = 5;
const MOST_POINTS_LISTED = 8;
const PEER_MEDIAN = "Peer median";

const pointsOf = (study, id) => rowsOf("chances", id).filter(point => point.study === study.name);
const rankOf = point => point.rank === null ? null : `${fixed(point.rank, 0)} of ${fixed(point.ranked, 0)}`;
const noteOf = point => point.rank && sentences(`rank ${rankOf(point)}`, point.events_since && `(since the year-end: ${point.events_since})`);

// A study's latest word on a company, unless the company has dropped out of the snapshots.
const latestPoint = (study, company) => company.is_listed ? pointsOf(study, company.id).at(-1) : undefined;

function median(values) {
  const known = values.filter(value => value !== null && value !== undefined).sort((a, b) => a - b);
  return known.length ? (known[(known.length - 1) >> 1] + known[known.length >> 1]) / 2 : null;
}

function currentEvents(company, campaigns, bids) {
  const ofCampaign = each => sentences(
    `${each.activist ?? "An activist"} began a campaign on ${longDate(each.started_on)}.`,
    each.ended_on && `It ended on ${longDate(each.ended_on)}.`);
  const ofBid = each => sentences(
    `${each.bidder_name ?? "A bidder"} announced a bid on ${longDate(each.announced_on)}.`,
    each.ending === "pending" ? "It is pending." : `Its outcome: ${each.ending}.`);
  const lines = [...campaigns.filter(each => each.is_current).map(ofCampaign), ...bids.filter(each => each.is_current).map(ofBid)];
  if (!company.is_listed) lines.unshift(`It is not in the newest snapshot, so it has no current forecast. Its last is of ${longDate(company.as_of)}.`);
  return lines.length > 0 && notice(sentences(...lines));
}

function latestChance(study, point) {
  if (!point) return [element("p", { className: "figure" }, element("b", { className: "headline" }, "No forecast"))];
  if (point.probability === null) {
    return [
      element("p", { className: "figure" }, element("b", { className: "headline" }, "No forecast"), ` ${point.why}`),
      muted(`As of ${longDate(point.as_of)}.`),
    ];
  }
  const isYearEnd = point.as_of.endsWith("-12-31");
  const record = isYearEnd ? study.atYearEnds : study.betweenYearEnds;
  const hitRate = record.hitRates[point.band];
  return [
    headline(point.probability, `chance of ${study.event} `, point.band && FORMATS.band(point.band)),
    muted(sentences(
      `In the 12 months from ${longDate(point.as_of)}. Rank ${rankOf(point)}.`,
      point.events_since && `It counts these events since the year-end: ${point.events_since}.`,
      point.warning && `Note that ${point.warning}.`,
      hitRate !== undefined && `Of earlier forecasts in this band, ${FORMATS.share(hitRate)} came true.`,
      pastAccuracy(isYearEnd ? "year-end forecasts" : "forecasts between year-ends", record.rocAuc) || "The accuracy of such figures is not known yet.")),
  ];
}

// The chart's points as figures, with one column a date.
function pointsTable(points) {
  const listed = points.slice(-MOST_POINTS_LISTED);
  const columns = [{ name: "what", label: "As of", format: "text" }, ...listed.map((point, name) => ({ name, label: monthOf(point.as_of), format: "date" }))];
  const row = (what, values) => ({ what, ...values });
  return plainTable(columns, [
    row("Chance", listed.map(point => point.probability === null ? null : FORMATS.share(point.probability))),
    row("Rank", listed.map(point => point.rank === null ? null : fixed(point.rank, 0))),
  ]);
}

function chanceCard(study, company, marks) {
  const all = pointsOf(study, company.id);
  const points = all.slice(all.findIndex(point => point.probability !== null));
  const chart = timeChart({
    title: `Chance of ${study.event} over time`,
    series: [{
      label: `Chance of ${study.event}`, format: "share",
      points: points.map(point => ({ on: point.as_of, value: point.probability, note: noteOf(point) })),
    }],
    marks: marks.filter(mark => mark.on >= points[0]?.as_of),
    marksLabel: "Campaign or bid",
    height: 150,
  });
  const card = section(study.name, study.title, ...latestChance(study, latestPoint(study, company)), chart, chart && pointsTable(points),
    points.some(point => point.events_since) && element("small", {}, "A new campaign or contest adds to the chance only until the next year-end."));
  return Object.assign(card, { className: "card" });
}

function reasonsSection(study, company) {
  const point = pointsOf(study, company.id).find(each => each.as_of === study.explainedOn);
  const parts = point ? reasonsTable(study.name, point, point.as_of === company.as_of && company.is_listed ? company.industry : null) : [];
  return parts.length > 0 && section(`${study.name}-reasons`, `${study.title}: why, as of ${longDate(point.as_of)}`, ...parts);
}

function peersSection(company) {
  const rowOf = each => {
    const points = ABOUT.studies.map(study => [study.name, latestPoint(study, each)]);
    const notes = each.is_listed ? points.map(([, point]) => point?.why) : ["not in the newest snapshot"];
    return {
      ...each,
      ...Object.fromEntries(points.map(([name, point]) => [name, point?.probability])),
      note: notes.filter(Boolean).join("; ") || null,
      link: !IS_BRIEF && each !== company && withWayBack("company.html?id=" + encodeURIComponent(each.id), WAY_BACK),
    };
  };
  const peers = rowsOf("peers", company.id).map(({ peer }) => rowOf(rowsOf("companies", peer)[0]));
  if (!peers.length) return company.is_listed && section("peers", "Peers", muted("No other company is in its industry."));
  const figures = [...ABOUT.studies.map(study => ({ name: study.name, label: study.title, format: "share" })), ...ABOUT.measures];
  const medians = Object.fromEntries(figures.map(({ name }) => [name, median(peers.map(peer => peer[name]))]));
  const rows = [{ ...rowOf(company), className: "own" }, ...peers, { ...medians, name: PEER_MEDIAN, className: "total" }];
  const columns = [
    { name: "name", label: "Company", format: "words" },
    { name: "id", label: "Ticker", format: "ticker" },
    ...figures,
    ...(rows.some(row => row.note) ? [{ name: "note", label: "Why n/a", format: "remark" }] : []),
  ];
  const title = ABOUT.hasNamedPeers ? "Chosen peers" : `Peers: the nearest in market value in ${company.industry ?? company.sector ?? "the market"}`;
  return section("peers", title, plainTable(columns, rows));
}

// Events, newest first. An empty table means "none" only over the days that the files cover.
function eventsSection(id, title, table, columns, rows) {
  const span = ABOUT.coverage[table]?.map(longDate).join(" to ");
  if (!span && !rows.length) return section(id, title, muted(`Not known, as the home has no ${table}.`));
  const shown = IS_BRIEF ? rows.slice(0, MOST_EVENTS_IN_A_BRIEF) : rows;
  const more = rows.length - shown.length;
  return section(id, title, rows.length > 0 && plainTable(columns, shown), muted(sentences(
    !rows.length && "None.", more > 0 && `And ${more} earlier.`, span && `The files cover ${span}.`)));
}

const CAMPAIGN_COLUMNS = [
  { name: "activist", label: "Activist", format: "words" },
  { name: "started_on", label: "Began", format: "date" },
  { name: "ended_on", label: "Ended", format: "date" },
  { name: "stake_pct", label: "First stake", format: "pct" },
];
const BID_COLUMNS = [
  { name: "name", label: "Bidder", format: "words" },
  { name: "announced_on", label: "Announced", format: "date" },
  { name: "value_musd", label: "Value, $m", format: "count" },
  { name: "ending", label: "Outcome", format: "text" },
  { name: "resolved_on", label: "Ended", format: "date" },
];

function describeCompany() {
  const [company] = rowsOf("companies", ABOUT.id ?? inAddress("id"));
  if (!company) return null;
  const campaigns = rowsOf("campaigns", company.id);
  const bids = rowsOf("bids", company.id).map(bid => ({ ...bid, name: bid.bidder_name ?? "Not named", link: withWayBack(bid.link, WAY_BACK) }));
  const marks = [
    ...campaigns.map(each => ({ on: each.started_on, label: `campaign by ${each.activist ?? "an activist"}` })),
    ...bids.map(each => ({ on: each.announced_on, label: `bid by ${each.name}` })),
  ];
  const size = company.market_cap_musd !== null && `market value $${fixed(company.market_cap_musd, 0)}m`;
  return [
    ...titleOf(company.name, company.tickers, company.industry ?? company.sector, size, `snapshot of ${longDate(company.as_of)}`),
    currentEvents(company, campaigns, bids),
    pair(...ABOUT.studies.map(study => chanceCard(study, company, marks))),
    pair(
      eventsSection("campaigns", "Campaigns", "campaigns", CAMPAIGN_COLUMNS, campaigns),
      eventsSection("bids", "Bids", "deals", BID_COLUMNS, bids)),
    peersSection(company),
    pair(...ABOUT.studies.map(study => reasonsSection(study, company))),
  ];
}

receive(ABOUT.frames ?? {});
showDetail(ABOUT.scripts ?? [], describeCompany, !IS_BRIEF && `${ABOUT.studies[0]?.name ?? "index"}.html`);
