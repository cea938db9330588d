// Where a feature's training rows lay, read from the bins on its card.

import { interpolated } from "./scales.js";

export const featureOf = (card, axis) =>
  card.features.find(({ name, shares }) => name === axis.name && shares.length > 0);

/** The share of all rows at one level, or at `null` for missing. */
export function shareAt(feature, level) {
  if (level === null) return feature.missing_share;
  const bin =
    feature.kind === "category"
      ? feature.levels.indexOf(level)
      : feature.edges.filter((edge) => edge < Number(level)).length;
  return (feature.shares[bin] ?? 0) * (1 - feature.missing_share);
}

/** Each whole number is given the width of one, so that it has an area. */
function boundsOf({ low, high, edges, whole }) {
  return whole ? [low - 1, ...edges, high].map((edge) => Math.floor(edge) + 0.5) : [low, ...edges, high];
}

const cumulative = ({ shares }) => shares.reduce((sums, share) => [...sums, sums.at(-1) + share], [0]);

/** The value below which `share` of the rows that had one lay. */
export function quantile(feature, share) {
  const value = interpolated(cumulative(feature), boundsOf(feature), share);
  return feature.whole ? Math.round(value) : value;
}

/** The share of all rows that lay nearest to each of the rising `points`. */
export function sharesAround(feature, points) {
  const bounds = boundsOf(feature);
  const below = (value) => (value < bounds[0] ? 0 : interpolated(bounds, cumulative(feature), value));
  const cuts = [0, ...points.slice(1).map((point, i) => below((points[i] + point) / 2)), 1];
  return points.map((_, i) => (cuts[i + 1] - cuts[i]) * (1 - feature.missing_share));
}

/** Rows for each unit of an axis, as steps. Bins are of unequal width, so shares alone would mislead. */
export function density(feature, place) {
  const bounds = boundsOf(feature).map(place);
  // A bin of no width is one much-repeated value; it is drawn with the bin beside it.
  const x = [...new Set(bounds)];
  const y = x.map(() => 0);
  feature.shares.forEach((share, i) => {
    const bin = Math.min(x.indexOf(bounds[i]), x.length - 2);
    y[bin] += share / (x[bin + 1] - x[bin]);
  });
  return { x, y };
}
