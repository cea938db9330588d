// An explanation as a waterfall: from the average order, one feature at a time, to this order.

import { el } from "./dom.js";
import { figure, percent, plural, rounded, signed, times } from "./format.js";

const MOST_STEPS = 10;

const sigmoid = (logOdds) => 1 / (1 + Math.exp(-logOdds));
const sum = (steps) => steps.reduce((total, step) => total + step.size, 0);

function folded(steps) {
  if (steps.length <= MOST_STEPS) return steps;
  const rest = steps.slice(MOST_STEPS - 1);
  return [...steps.slice(0, MOST_STEPS - 1), { name: plural(rest.length, "other feature"), size: sum(rest) }];
}

/** Steps are `{name, value, size}` on the scale on which they add up. */
function waterfall({ start, steps, first, last, unit, stepText, totalText }) {
  const stops = steps.reduce((reached, step) => [...reached, reached.at(-1) + step.size], [start]);
  const low = Math.min(...stops);
  const span = Math.max(...stops) - low || 1;
  const along = (total) => `${(100 * (total - low)) / span}%`;
  const track = (from, to) => {
    const places = {
      "--start": from,
      "--end": to,
      "--left": Math.min(from, to),
      "--right": Math.max(from, to),
    };
    return el(
      "td.track",
      { style: Object.fromEntries(Object.entries(places).map(([name, total]) => [name, along(total)])) },
      el("div"),
    );
  };
  const line = (style, label, from, to, text) =>
    el(`tr.${style}`, el("th", { scope: "row" }, label), track(from, to), el("td.numeric", text));
  const step = ({ name, value, size }, i) =>
    line(
      size > 0 ? "raises" : "lowers",
      [name, value !== undefined && el("span.muted", " ", figure(value))],
      stops[i],
      stops[i + 1],
      stepText(size),
    );
  return el(
    "table.waterfall",
    el("thead", el("tr", el("th", "Feature"), el("td"), el("th.numeric", unit))),
    el(
      "tbody",
      line("total", first, start, start, totalText(start)),
      steps.map(step),
      line("total", last, stops.at(-1), stops.at(-1), totalText(stops.at(-1))),
    ),
  );
}

const stepsOf = (contributions, size) =>
  contributions.map((part) => ({ name: part.feature, value: part.value, size: size(part) }));

/** With `whole`, as for the record, no feature is folded into "other features". */
export function fraudWaterfall({ baseline_log_odds, contributions }, whole = false) {
  const steps = stepsOf(contributions, (part) => part.log_odds);
  return waterfall({
    start: baseline_log_odds,
    steps: whole ? steps : folded(steps),
    first: "Baseline",
    last: "This order",
    unit: "Odds",
    stepText: times,
    totalText: (total) => percent(sigmoid(total)),
  });
}

export function deliveryWaterfall({ baseline, scale, contributions }, unit, whole = false) {
  const adds = scale === "additive";
  const steps = stepsOf(contributions, (part) => (adds ? part.effect : Math.log(part.multiplier)));
  return waterfall({
    start: adds ? baseline : Math.log(baseline),
    steps: whole ? steps : folded(steps),
    first: "Baseline",
    last: "This order",
    unit: "Effect",
    stepText: adds ? signed : times,
    totalText: (total) => `${rounded(adds ? total : Math.exp(total))} ${unit}`,
  });
}

export function wordsWaterfall({ words, other_words }) {
  return waterfall({
    start: 0,
    steps: [
      ...words.map(({ word, score }) => ({ name: word, size: score })),
      { name: "Other words", size: other_words },
    ],
    first: "No words",
    last: "This message",
    unit: "Score",
    stepText: signed,
    totalText: rounded,
  });
}
