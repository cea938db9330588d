// Whether the models still fit the traffic: drift, and accuracy on orders whose outcomes are in.

import { get } from "../parts/api.js";
import { el } from "../parts/dom.js";
import { capital, count, day, percent, plural, rounded, signed } from "../parts/format.js";
import { plot } from "../parts/plots.js";
import { badge, column, empty, facts, numeric, panel, table } from "../parts/widgets.js";

const MOST_QUIET = 5;

const COLUMNS = [
  column("Feature", ({ feature, alarm, sentence }) => [
    el("span.row", feature, alarm && badge("bad", "Drifted")),
    alarm && el("div.muted.small", sentence.replace(`${feature}: `, "")),
  ]),
  numeric("Score shift", (drift) => signed(drift.score_shift)),
  numeric("Missing", (drift) => percent(drift.missing_share)),
  numeric("Unfamiliar", (drift) => percent(drift.unseen_share + drift.out_of_range_share)),
];

export function driftPanel({ model, requests, alarms, score, features }) {
  const title = `${capital(model.name)} drift`;
  if (!requests && !alarms.length) {
    return panel(
      { title },
      empty(
        "No requests to compare",
        `The latest requests to version ${model.version} are compared with its training rows.`,
      ),
    );
  }
  const ranked = [...(score?.alarm ? [score] : []), ...features];
  const first = Math.max(alarms.length, MOST_QUIET);
  const state = alarms.length ? badge("bad", plural(alarms.length, "alarm")) : badge("good", "Steady");
  return panel(
    {
      title,
      note: `The latest ${plural(requests, "request")} against training, by effect on the score.`,
      actions: [state],
    },
    table(`${title}, by feature`, COLUMNS, ranked.slice(0, first)),
    ranked.length > first &&
      el(
        "details",
        el("summary", plural(ranked.length - first, "more feature")),
        table(`${title}, other features`, COLUMNS, ranked.slice(first)),
      ),
  );
}

function calibrationPlot(bands) {
  const x = bands.map(({ predicted }) => predicted);
  const diagonal = [0, Math.max(...x)];
  const series = [
    { name: "Observed", style: "line", x, y: bands.map(({ observed }) => observed) },
    { name: "As predicted", style: "reference", x: diagonal, y: diagonal },
  ];
  return plot({
    title: "Calibration",
    x_label: "Predicted probability",
    y_label: "Share that was fraud",
    series,
    xFormat: percent,
    yFormat: percent,
  });
}

export async function accuracyPanel() {
  const live = await get("/monitoring/fraud/accuracy");
  const title = "Live accuracy";
  if (live.auc === null) {
    return panel(
      { title },
      empty(
        "Not enough outcomes yet",
        "This needs orders older than the chargeback window, some of them reported as fraud.",
      ),
    );
  }
  return panel(
    {
      title,
      note: `Fraud scores of ${day(live.since)} to ${day(live.until)}, which are past the chargeback window.`,
    },
    el(
      "div.columns.form-first",
      facts([
        ["AUC", rounded(live.auc)],
        ["Log-loss", rounded(live.log_loss)],
        ["Fraud predicted", percent(live.predicted_rate)],
        ["Fraud observed", percent(live.observed_rate)],
        ["Orders", count(live.orders)],
        ["Frauds", count(live.frauds)],
      ]),
      calibrationPlot(live.calibration),
    ),
  );
}
