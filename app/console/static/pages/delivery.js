// Promised against achieved, by week and segment, and the parcels that are overdue.

import { meter } from "../parts/answers.js";
import { get } from "../parts/api.js";
import { paged, region, select } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { count, day, moment, NONE, orderClock, percent, plural, tenths } from "../parts/format.js";
import { address, go, link, segments } from "../parts/navigation.js";
import { plot } from "../parts/plots.js";
import { column, empty, heading, numeric, panel, stats, table } from "../parts/widgets.js";

const PERIODS = ["4", "12", "26"];
const PAGE = 10;
const SMALLEST_SHORTFALL = 0.02;

/** Short of the promise by more than chance explains (three standard errors), and by enough to matter. */
export function fallsShort({ promised, achieved, due }) {
  const chance = 3 * Math.sqrt((promised * (1 - promised)) / due);
  return achieved !== null && promised - achieved > Math.max(chance, SMALLEST_SHORTFALL);
}

export const keptFigure = ({ promised, achieved, due }) => [
  "Promises kept",
  percent(achieved),
  due ? `${percent(promised)} promised, of ${count(due)} due` : "None has fallen due",
];

const keptMeter = (tally) =>
  tally.achieved !== null &&
  meter(tally.achieved, { mark: tally.promised, tone: fallsShort(tally) ? "bad" : "accent" });

const keptColumns = (tallyOf) => [
  column(el("span.unseen", "Kept against promised"), (row) => keptMeter(tallyOf(row))),
  numeric("Kept", (row) => percent(tallyOf(row).achieved)),
  numeric("Due", (row) => count(tallyOf(row).due)),
];

function weekly(weeks) {
  const labels = weeks.map(({ week }) => day(week));
  const series = [
    { name: "Kept", style: "line", y: weeks.map(({ promise }) => promise.achieved) },
    { name: "Promised", style: "reference", y: weeks.map(({ promise }) => promise.promised) },
  ];
  return plot({
    title: "Share of promises kept, by week",
    labels,
    series,
    yFormat: percent,
    yScale: { suggestedMin: 0.7, suggestedMax: 1 },
  });
}

function breakdown(title, name, rows, unit) {
  return table(
    title,
    [
      column(title, name),
      numeric("Parcels", (row) => count(row.parcels)),
      ...keptColumns((row) => row.promise),
      numeric("Not yet due", (row) => count(row.promise.not_yet_due)),
      numeric(`Promised, ${unit}`, (row) => tenths(row.mean_promised)),
      numeric(`Error, ${unit}`, (row) => tenths(row.mean_absolute_error)),
    ],
    rows,
  );
}

function overdue() {
  const columns = [
    column("Order", (parcel) => link(parcel.order_id, address(`decisions/${parcel.prediction_id}`))),
    column("Ordered", (parcel) => el("time", moment(parcel.ordered_at))),
    column("Promised for", (parcel) => el("time", orderClock(parcel.promised))),
    numeric("Days overdue", (parcel) => tenths(parcel.days_overdue)),
  ];
  return paged(async (offset = 0) => {
    const found = await get("/promises/overdue", { limit: PAGE, offset });
    const content = found.parcels.length
      ? table("Overdue parcels, listed", columns, found.parcels)
      : empty("Nothing is overdue", "Every shipped parcel has arrived or is still within its promise.");
    return { content, next: offset + PAGE < found.count ? offset + PAGE : null };
  });
}

async function figures(weeks, query) {
  const found = await get("/promises", { weeks, segment: query.segment });
  const { total, unit, calibration } = found;
  if (!total.parcels) {
    return el(
      "div.panel",
      empty(
        "No parcels in this period",
        "Promises appear here once their orders are reported as shipped or delivered, with POST /outcomes.",
      ),
    );
  }
  const chooser = select(
    found.segments_available.map((name) => [name, name]),
    found.segment,
    { "aria-label": "Segment", onchange: () => go(address("delivery", { weeks, segment: chooser.value })) },
  );
  const inUnit = (value) => (value === null ? NONE : `${tenths(value)} ${unit}`);
  const basis = `Set from ${plural(calibration.parcels, "parcel")} ${calibration.source === "training" ? "held out in training" : "reported lately"}.`;
  return [
    stats([
      keptFigure(total.promise),
      ["Average promise", inUnit(total.mean_promised), "From order to promised date"],
      ["Average error", inUnit(total.mean_absolute_error), `Of ${count(total.arrived)} that arrived`],
      ["Overdue now", count(found.overdue), "Shipped, and past the promise"],
    ]),
    found.sample_share < 1 &&
      el("p.muted", `These figures come from a sample of ${percent(found.sample_share)} of the parcels.`),
    el(
      "div.columns.level",
      panel(
        {
          title: "Promises kept",
          note: "By the week of the order. A parcel that is not yet due is not counted.",
        },
        weekly(found.weeks.filter(({ promise }) => promise.due > 0)),
      ),
      panel(
        {
          title: "Each percentile",
          note: `Judged to the minute, where a promise runs on to the end of a delivery day. ${basis}`,
        },
        table(
          "Percentiles",
          [column("Promised", (tally) => percent(tally.promised)), ...keptColumns((tally) => tally)],
          Object.values(total.percentiles),
        ),
      ),
    ),
    found.segment &&
      panel(
        {
          title: "By segment",
          note: "The line marks the share promised. Red is clearly short of it.",
          actions: [chooser],
        },
        breakdown(found.segment, (row) => row.level ?? "(missing)", found.segments, unit),
      ),
    panel(
      { title: "By week" },
      breakdown("Week of", (row) => el("time", day(row.week)), found.weeks.toReversed(), unit),
    ),
  ];
}

export function deliveryPage({ query }) {
  const weeks = PERIODS.includes(query.weeks) ? query.weeks : "12";
  return [
    heading(
      "h1",
      "Delivery",
      "What was promised, and how often it was kept.",
      segments(
        "Period",
        weeks,
        PERIODS.map((each) => [each, `${each} weeks`, address("delivery", { ...query, weeks: each })]),
      ),
    ),
    region(() => figures(weeks, query)),
    panel({ title: "Overdue parcels", note: "The latest to fall due come first." }, overdue()),
  ];
}
