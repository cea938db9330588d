// A term on two values, as a shaded table with the training rows' shares along its sides.

import { effectText, knownPoints, MOST_LEVELS } from "./curves.js";
import { el } from "./dom.js";
import { count, figure, rounded } from "./format.js";
import { interpolated } from "./scales.js";
import { featureOf, quantile, shareAt, sharesAround } from "./spread.js";
import { scrolling } from "./widgets.js";

// A straight line has only its two ends for points, so it is read at these quantiles instead.
const QUANTILES = [0.05, 0.25, 0.5, 0.75, 0.95];
// In percent. Text on the strongest shade still has enough contrast.
const STRONGEST_SHADE = 70;

/** The rows or columns for one axis. `read` takes an effect from a list with one for each of the axis's points. */
function side(card, axis) {
  const feature = featureOf(card, axis);
  const at = (level) => ({
    label: figure(level),
    share: feature && shareAt(feature, level),
    read: (effects) => effects[axis.points.indexOf(level)],
  });
  if (axis.kind === "category") return axis.points.slice(0, MOST_LEVELS).map(at);
  const known = knownPoints(axis);
  const inRange = (value) => Math.max(known[0], Math.min(Number(value.toPrecision(3)), known.at(-1)));
  const points =
    feature && known.length === 2
      ? [...new Set(QUANTILES.map((share) => inRange(quantile(feature, share))))]
      : known;
  const shares = feature ? sharesAround(feature, points) : [];
  const numbers = points.map((point, i) => ({
    label: rounded(point),
    share: shares[i],
    read: (effects) => interpolated(known, effects, point),
  }));
  return axis.points.includes(null) ? [...numbers, at(null)] : numbers;
}

const header = (scope, { label, share }) =>
  el("th", { scope }, label, share != null && el("small", `${count(100 * share)}%`));

export function cross({ name, card, term }, named) {
  const [down, across] = term.axes.map((axis) => side(card, axis));
  const effects = down.map((row) => across.map((column) => row.read(term.effects.map(column.read))));
  const strongest = Math.max(...effects.flat().map(Math.abs)) || 1;
  const cell = (effect) =>
    el(
      effect > 0 ? "td.raises" : "td.lowers",
      { style: { "--strength": `${(STRONGEST_SHADE * Math.abs(effect)) / strongest}%` } },
      effectText(card)(effect),
    );
  return scrolling(
    `${term.name}, ${name}`,
    el(
      "table.shaded",
      el("caption", named && `${name}. `, `Down: ${term.axes[0].name}. Across: ${term.axes[1].name}.`),
      el(
        "tr",
        el("td"),
        across.map((column) => header("col", column)),
      ),
      down.map((row, i) => el("tr", header("row", row), effects[i].map(cell))),
    ),
  );
}
