// Where a feature's training rows lay, read from the bins on its card.

import { interpolated } from "./scales.js";

const MOST_STEPS = 40;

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
  const below = (value) => interpolated(bounds, cumulative(feature), value);
  const cuts = [0, ...points.slice(1).map((point, i) => below((points[i] + point) / 2)), 1];
  return points.map((_, i) => (cuts[i + 1] - cuts[i]) * (1 - feature.missing_share));
}

/** Rows for each unit of an axis, as steps. Bins are of unequal width, so shares alone would mislead. */
export function density(feature, place) {
  const bounds = boundsOf(feature).map(place);
  const [first, last] = [bounds[0], bounds.at(-1)];
  // Narrow bins are joined, or one much-repeated value would dwarf all the rest.
  const narrowest = (last - first) / MOST_STEPS;
  const x = [first];
  for (const bound of bounds) if (Math.min(bound - x.at(-1), last - bound) >= narrowest) x.push(bound);
  x.push(last);
  const below = x.map((bound, i) => (i === 0 ? 0 : interpolated(bounds, cumulative(feature), bound)));
  const heights = x.slice(1).map((bound, i) => (below[i + 1] - below[i]) / (bound - x[i]));
  return { x, y: [...heights, 0] };
}
