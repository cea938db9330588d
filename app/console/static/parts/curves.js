// A term on one value, drawn over where the training rows lay.

import { figure, signed, times } from "./format.js";
import { plot } from "./plots.js";
import { interpolated, multiplierTicks, subdivided, valueAxis } from "./scales.js";
import { density, featureOf, shareAt } from "./spread.js";

export const MOST_LEVELS = 14;
const CURVE_POINTS = 150;
const BACKDROP = { name: "Training rows", style: "backdrop" };

export const effectText = (card) => (card.scale === "additive" ? signed : times);
export const knownPoints = (axis) => axis.points.filter((point) => point !== null);

const effectName = ({ scale, unit }) =>
  ({ odds: "Effect on the odds", additive: `Effect, ${unit}`, multiplicative: "Effect on the time" })[scale];

function overNumbers(shown, axis, feature) {
  const hasSpread = feature?.low < feature?.high;
  const range = hasSpread ? [feature.low, feature.high] : [];
  const ends = [...range, ...shown.flatMap(({ term }) => knownPoints(term.axes[0]))];
  const { place, ...along } = valueAxis(
    axis.name,
    Math.min(...ends),
    Math.max(...ends),
    hasSpread ? feature.edges : knownPoints(axis),
  );
  const series = shown.map(({ name, tone, term }) => {
    const points = knownPoints(term.axes[0]);
    // A term is straight between its points in the feature's own units, which a logarithmic axis bends.
    const corners = [...new Set([...(points.length > 2 ? range : []), ...points])].sort((a, b) => a - b);
    const x = subdivided(corners, Math.ceil(CURVE_POINTS / corners.length));
    return {
      name,
      tone,
      style: "curve",
      x: x.map(place),
      y: x.map((value) => interpolated(points, term.effects, value)),
    };
  });
  if (hasSpread) series.push({ ...BACKDROP, ...density(feature, place) });
  return { ...along, series };
}

/** The commonest levels, but always the two that the term's sentence names. */
function levelsToShow({ axes: [{ points }], effects }) {
  const extremes = [Math.min(...effects), Math.max(...effects)].map(
    (effect) => points[effects.indexOf(effect)],
  );
  const chosen = [...new Set([...extremes, ...points])].slice(0, MOST_LEVELS);
  return points.filter((level) => chosen.includes(level));
}

function overLevels(shown, _, feature) {
  const levels = levelsToShow(shown[0].term);
  const series = shown.map(({ name, tone, term }) => ({
    name,
    tone,
    style: "points",
    y: levels.map((level) => term.effects[term.axes[0].points.indexOf(level)] ?? null),
  }));
  if (feature) series.push({ ...BACKDROP, y: levels.map((level) => shareAt(feature, level)) });
  return {
    series,
    labels: levels.map(figure),
    xScale: { offset: true, ticks: { autoSkip: false, maxRotation: 50 } },
  };
}

/** One term, as one or two versions have it. Each of `shown` is `{name, tone, card, term}`. */
export function curve(shown, legend) {
  const [{ card, term }] = shown;
  const [axis] = term.axes;
  return plot({
    title: `${term.name}: ${term.sentence}`,
    y_label: effectName(card),
    yFormat: effectText(card),
    yScale: { grace: "10%", beginAtZero: true, ...(card.scale !== "additive" && multiplierTicks) },
    legend,
    ...(axis.kind === "number" ? overNumbers : overLevels)(shown, axis, featureOf(card, axis)),
  });
}
