// What a proposed policy or model would have done to recorded orders, beside what today's does.

import { el } from "./dom.js";
import { count, plural, rounded, signedCount } from "./format.js";
import { column, empty, numeric, sentences, table } from "./widgets.js";

// `better` is the sign of a change that a shop would welcome.
const MEASURES = [
  { key: "fraud_caught", label: "Fraud caught", better: 1 },
  { key: "fraud_missed", label: "Fraud missed", better: -1 },
  { key: "good_held", label: "Good orders held", better: -1 },
  { key: "good_declined", label: "Good orders declined", better: -1 },
  { key: "reviews_per_day", label: "Reviews a day", better: -1 },
  { key: "approved", label: "Approved", better: 0 },
  { key: "reviewed", label: "Reviewed", better: 0 },
  { key: "declined", label: "Declined", better: 0 },
  { key: "fraud_value_caught", label: "Value of fraud caught", better: 1, money: true },
  { key: "good_value_held", label: "Value of good orders held", better: -1, money: true },
  { key: "cost", label: "Total cost", better: -1, money: true },
];

function change(difference, better) {
  const tone = ["bad", "plain", "good"][Math.sign(Math.round(difference) * better) + 1];
  return Math.round(difference) === 0 ? null : el(`span.badge.${tone}`, signedCount(difference));
}

export function backtestFigures(backtest, before, after) {
  const { orders, without_value, changed, current, proposed, accuracy, notes } = backtest;
  if (!orders)
    return empty(
      "No orders to test on",
      "Once orders have been scored, this shows what a change would have done to them.",
    );
  const known = MEASURES.filter(
    ({ key, money }) => proposed[key] !== null && !(money && without_value === orders),
  );
  const columns = [
    column("Measure", ({ label }) => label),
    numeric(before, ({ key }) => count(current[key])),
    numeric(after, ({ key }) => count(proposed[key])),
    numeric("Change", ({ key, better }) => change(proposed[key] - current[key], better)),
  ];
  return [
    el(
      "p",
      { role: "status" },
      el("strong", `${count(changed)} of ${plural(orders, "order")}`),
      " would be decided differently.",
    ),
    el("div.fitted", table("Backtest figures", columns, known)),
    accuracy &&
      accuracy.recorded.auc !== accuracy.proposed.auc &&
      el(
        "p",
        `AUC: ${rounded(accuracy.recorded.auc)} as recorded, ${rounded(accuracy.proposed.auc)} with this model.`,
      ),
    el("div.muted.small", sentences(notes)),
  ];
}
