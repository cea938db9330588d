// Axes for values with long tails, and for effects that multiply.

import { rounded } from "./format.js";

// An axis is drawn in logarithms where most rows would crowd into this share of its width.
const CROWDED = 0.12;
const MOST_TICKS = 7;
// Round multipliers, from fine to coarse: the first set that gives few enough ticks is used.
const MULTIPLIERS = [
  [1.02, 1.04, 1.06, 1.08, 1.1],
  [1.1, 1.2, 1.3, 1.5, 1.75, 2],
  [1.5, 2, 3, 5, 10],
  [2, 5, 10, 20, 50, 100],
  [10, 100, 1e3, 1e4, 1e5, 1e6],
];

/** The rising `values`, with each gap cut into `pieces`: by equal ratios where it can be, else evenly. */
export function subdivided(values, pieces) {
  const between = (from, to, along) => (from > 0 ? from * (to / from) ** along : from + (to - from) * along);
  const gaps = values
    .slice(1)
    .flatMap((to, i) => Array.from({ length: pieces }, (_, j) => between(values[i], to, j / pieces)));
  return [...gaps, values.at(-1)];
}

/** Straight between the rising `points`, and flat past their ends. */
export function interpolated(points, effects, value) {
  const i = points.findLastIndex((point) => point <= value);
  if (i < 0 || i === points.length - 1) return effects[Math.max(i, 0)];
  return effects[i] + ((effects[i + 1] - effects[i]) * (value - points[i])) / (points[i + 1] - points[i]);
}

const within = ({ min, max }, values) =>
  values.filter((value) => value >= min && value <= max).map((value) => ({ value }));

/** The next of 1, 2, 5, 10, 20 and so on. */
export function roundedUp(value) {
  const decade = 10 ** Math.floor(Math.log10(value));
  return decade * [1, 2, 5, 10].find((step) => step * decade >= value);
}

/** On an axis that stops at the data, Chart.js would count its ticks from the data's own ends. */
export function roundTicks(scale) {
  const step = roundedUp((scale.max - scale.min) / MOST_TICKS);
  scale.ticks = within(
    scale,
    Array.from({ length: MOST_TICKS + 1 }, (_, i) => (Math.ceil(scale.min / step) + i) * step),
  );
}

/** The x axis of a plot description, and `place`, which puts a value on it. `quantiles` say where rows lie. */
export function valueAxis(name, low, high, quantiles) {
  const positive = quantiles.filter((value) => value > 0);
  const longTailed = low >= 0 && positive[Math.floor(positive.length * 0.6)] - low < CROWDED * (high - low);
  if (!longTailed) return { place: (value) => value, x_label: name };
  // asinh is a logarithm that can also show zero: it turns straight below the knee.
  const decade = Math.floor(Math.log10(positive[0]));
  const place = (value) => Math.asinh(value / 10 ** decade);
  const steps = high / 10 ** decade > 300 ? [1] : [1, 3];
  const round = Array.from({ length: 30 }, (_, i) => steps.map((step) => step * 10 ** (decade + i))).flat();
  return {
    place,
    x_label: `${name} (log scale)`,
    xFormat: (position) => rounded(Math.sinh(position) * 10 ** decade),
    xScale: {
      min: place(low),
      max: place(high),
      afterBuildTicks: (scale) => (scale.ticks = within(scale, [0, ...round].map(place))),
    },
  };
}

/** Puts the ticks of an axis of logarithms at round multipliers. */
export const multiplierTicks = {
  bounds: "data",
  afterBuildTicks(scale) {
    const logsOf = (above) =>
      [...above.map((times) => Number((1 / times).toPrecision(2))).reverse(), 1, ...above].map(Math.log);
    const reaches = (above) => Math.log(above.at(-1)) >= Math.max(scale.max, -scale.min);
    const sets = MULTIPLIERS.filter(reaches).map((above) => within(scale, logsOf(above)));
    scale.ticks = sets.find(({ length }) => length > 1 && length <= MOST_TICKS) ?? scale.ticks;
  },
};
