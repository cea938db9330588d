// Are we healthy? Volume, decisions, latency, promises kept and drift.

import { get, may } from "../parts/api.js";
import { button, region } from "../parts/controls.js";
import { el, fill } from "../parts/dom.js";
import { count, day, hour, list, NONE, percent, plural, rounded } from "../parts/format.js";
import { address, link, redraw, segments } from "../parts/navigation.js";
import { plot } from "../parts/plots.js";
import { badge, empty, heading, notice, panel, stats } from "../parts/widgets.js";
import { fallsShort, keptFigure } from "./delivery.js";
import { accuracyPanel, driftPanel } from "./overview_drift.js";

// A span's start is written on the shop's clock, and is shown as written.
const PERIODS = {
  hours: { title: "24 hours", label: (start) => start.slice(11, 16) },
  days: { title: "28 days", label: (start) => day(start.slice(0, 10)) },
};

const scored = ({ approve, review, decline }) => approve + review + decline;
const total = (spans, read) => spans.reduce((sum, span) => sum + read(span), 0);
const milliseconds = (value) => (value === null ? NONE : `${rounded(Number(value.toPrecision(2)))} ms`);

function demoNotice(models) {
  const demos = models.filter(({ demo }) => demo).map(({ name }) => name);
  return (
    demos.length > 0 &&
    notice(
      "warn",
      el("strong", `Demo ${demos.length > 1 ? "models are" : "model is"} active for ${list(demos)}. `),
      "Answers rest on synthetic data. ",
      may("train") && link("Train on your own orders", address("train")),
    )
  );
}

function concerns(requests, drifts, kept) {
  const found = [
    requests.failed > 0 && `${plural(requests.failed, "request")} failed`,
    ...drifts.map(({ model, alarms }) => alarms.length > 0 && `Drift in ${model.name}`),
    fallsShort(kept) && "Promises are being missed",
  ].filter(Boolean);
  return found.length ? found.map((text) => badge("bad", text)) : badge("good", "No alarms");
}

function volumePlot(title, spans, period, series) {
  if (!series.some(({ y }) => y.some(Boolean)))
    return empty(`Nothing in the last ${period.title}`, `${title} appear here as checkout asks for them.`);
  return plot({
    title,
    labels: spans.map(({ start }) => period.label(start)),
    series,
    stacked: true,
    yFormat: count,
    legend: true,
  });
}

function volumes(spans, period) {
  const bars = (name, tone, key) => ({ name, tone, style: "bars", y: spans.map((span) => span[key]) });
  const decisions = [
    bars("Approved", "good", "approve"),
    bars("Reviewed", "warn", "review"),
    bars("Declined", "bad", "decline"),
  ];
  return el(
    "div.tiles",
    panel({ title: "Fraud decisions" }, volumePlot("Fraud decisions", spans, period, decisions)),
    panel(
      { title: "Delivery promises" },
      volumePlot("Delivery promises", spans, period, [bars("Promises made", "accent", "deliveries")]),
    ),
  );
}

export async function overviewPage({ query }) {
  const chosen = query.period === "hours" ? "hours" : "days";
  // The slower figures are asked for at once, and drawn when they come.
  const slower = Promise.all([
    get("/monitoring/fraud/drift"),
    get("/monitoring/delivery/drift"),
    get("/promises", { weeks: 4, sample: 10_000 }), // Enough for the one figure that is shown.
  ]);
  slower.catch(() => {}); // The region below reports it.
  const overview = await get("/monitoring/overview");
  const { requests, [chosen]: spans } = overview;
  const orders = total(spans, scored);
  const held = orders - total(spans, ({ approve }) => approve);
  const figures = (kept) =>
    stats([
      ["Orders scored", count(orders), `In the last ${PERIODS[chosen].title}`],
      ["Held or declined", percent(orders ? held / orders : null), plural(held, "order")],
      [
        "Median latency",
        milliseconds(requests.p50_ms),
        requests.answered ? `99% within ${milliseconds(requests.p99_ms)}` : "No request since start-up",
      ],
      ["Failed requests", count(requests.failed), `${count(requests.refused)} refused, since start-up`],
      kept,
    ]);
  const status = el("span.row", "Overview");
  const headline = el("div", figures(["Promises kept", NONE]));
  const watch = region(async () => {
    const [fraud, delivery, promises] = await slower;
    status.append(...[concerns(requests, [fraud, delivery], promises.total.promise)].flat());
    fill(headline, figures(keptFigure(promises.total.promise)));
    return el("div.tiles", driftPanel(fraud), driftPanel(delivery));
  }, redraw);
  return [
    heading(
      "h1",
      status,
      `As of ${hour(Date.now())}.`,
      segments(
        "Period",
        chosen,
        Object.entries(PERIODS).map(([period, { title }]) => [
          period,
          title,
          address("overview", { period }),
        ]),
      ),
      button("Refresh", redraw),
    ),
    demoNotice(overview.models),
    headline,
    volumes(spans, PERIODS[chosen]),
    watch,
    region(accuracyPanel),
  ];
}
