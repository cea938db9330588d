// A model's terms as pictures: curves over the training rows' distribution, and crosses as shaded tables.

import { button } from "./controls.js";
import { el } from "./dom.js";
import { count, figure, rounded, signed } from "./format.js";
import { plot } from "./plots.js";
import { interpolated, multiplierTicks, subdivided, valueAxis } from "./scales.js";
import { times } from "./waterfall.js";
import { panel, scrolling } from "./widgets.js";

const TERMS_AT_ONCE = 12;
const MOST_LEVELS = 14;
const CURVE_POINTS = 150;
const STRONGEST_SHADE = 70;

const effectText = (card) => (card.scale === "additive" ? signed : times);
const effectName = (card) => ({ odds: "Effect on the odds", additive: `Effect, ${card.unit}`, multiplicative: "Effect on the time" })[card.scale];
const pointText = (point) => (typeof point === "number" ? rounded(point) : figure(point));
const featureOf = (card, axis) => card.features.find(({ name }) => name === axis.name);

/** Rows for each unit of the drawn axis, as steps. Bins are of unequal width, so shares alone would mislead. */
function density({ low, high, edges, shares, whole }, place) {
  const bounds = (whole ? [low - 1, ...edges, high].map((edge) => Math.floor(edge) + 0.5) : [low, ...edges, high]).map(place);
  // A bin of no width is one much-repeated value; it is drawn with the bin beside it.
  const x = [...new Set(bounds)];
  const y = x.map(() => 0);
  shares.forEach((share, i) => {
    const bin = Math.min(x.indexOf(bounds[i]), x.length - 2);
    y[bin] += share / (x[bin + 1] - x[bin]);
  });
  return { name: "Training rows", style: "backdrop", x, y };
}

function numberCurve(shown) {
  const [{ card, term }] = shown;
  const known = ({ axes: [axis] }) => axis.points.filter((point) => point !== null);
  const feature = featureOf(card, term.axes[0]);
  const hasSpread = feature?.shares.length > 1 && feature.low < feature.high;
  const ends = shown.flatMap((each) => known(each.term));
  const [low, high] = [Math.min(...ends), Math.max(...ends)];
  const { place, ...axis } = valueAxis(term.name, low, high, hasSpread ? feature.edges : known(term));
  const series = shown.map(({ name, tone, term: own }) => {
    // A term is straight between its points in the feature's own units, which a logarithmic axis bends.
    const x = subdivided(known(own), Math.ceil(CURVE_POINTS / known(own).length));
    return { name, tone, style: "curve", x: x.map(place), y: x.map((value) => interpolated(known(own), own.effects, value)) };
  });
  return { ...axis, series: hasSpread ? [...series, density(feature, place)] : series };
}

function shareOf(feature, point) {
  if (point === null) return feature.missing_share;
  const bin = feature.kind === "category" ? feature.levels.indexOf(point) : feature.edges.filter((edge) => edge < Number(point)).length;
  return (feature.shares[bin] ?? 0) * (1 - feature.missing_share);
}

function levelCurve(shown) {
  const [{ card, term }] = shown;
  const points = term.axes[0].points.slice(0, MOST_LEVELS);
  const series = shown.map(({ name, tone, term: own }) =>
    ({ name, tone, style: "points", y: points.map((point) => own.effects[own.axes[0].points.indexOf(point)] ?? null) }));
  const feature = featureOf(card, term.axes[0]);
  if (feature?.shares.length) series.push({ name: "Training rows", style: "backdrop", y: points.map((point) => shareOf(feature, point)) });
  return { series, labels: points.map(figure), x_label: term.name, xScale: { offset: true, ticks: { autoSkip: false, maxRotation: 50 } } };
}

function shadedTable({ card, term, name }, named) {
  const [down, across] = term.axes;
  const strongest = Math.max(...term.effects.flat().map(Math.abs)) || 1;
  const cell = (effect) =>
    el(effect > 0 ? "td.raises" : "td.lowers", { style: { "--strength": `${(STRONGEST_SHADE * Math.abs(effect)) / strongest}%` } }, effectText(card)(effect));
  return scrolling(`${term.name}, ${name}`, el("table.shaded",
    el("caption", named && `${name}: `, `${down.name} down, ${across.name} across`),
    el("tr", el("td"), across.points.slice(0, MOST_LEVELS).map((point) => el("th", { scope: "col" }, pointText(point)))),
    down.points.slice(0, MOST_LEVELS).map((point, i) =>
      el("tr", el("th", { scope: "row" }, pointText(point)), term.effects[i].slice(0, MOST_LEVELS).map(cell)))));
}

function footnote({ card, term }) {
  const [axis] = term.axes;
  const listed = term.axes.filter(({ kind }) => kind === "category" || term.axes.length > 1);
  const notes = listed.filter(({ points, omitted }) => points.length + omitted > MOST_LEVELS)
    .map(({ name, points, omitted }) => `The first ${MOST_LEVELS} of ${count(points.length + omitted)} values of ${name} are shown.`);
  if (term.axes.length === 1 && axis.kind === "number" && axis.points.at(-1) === null) notes.push(`When missing: ${effectText(card)(term.effects.at(-1))}.`);
  return el("p.muted.small", notes.join(" "));
}

/** One term, as one or more versions have it. Each of `shown` is `{name, tone, card, term}`. */
function termPicture(shown, compared) {
  const [{ card, term }] = shown;
  if (term.axes.length > 1) return [shown.map((each) => shadedTable(each, compared)), footnote(shown[0])];
  const curve = term.axes[0].kind === "number" ? numberCurve : levelCurve;
  const description = { title: `${term.name}: ${term.sentence}`, y_label: effectName(card), yFormat: effectText(card), legend: compared, yScale: { grace: "8%", ...(card.scale !== "additive" && multiplierTicks) } };
  return [plot({ ...description, ...curve(shown) }), footnote(shown[0])];
}

/** A panel for each term of one card, or of two. Terms share a picture where their effects can share an axis. */
export function termPanels(cards) {
  const compared = cards.length > 1;
  const terms = cards.flatMap((card, i) =>
    card.terms.map((term) => ({ name: `Version ${card.version}`, tone: i ? "warn" : "accent", card, term })));
  const sameAxes = ({ card, term }) => [term.name, card.scale, card.unit, term.axes[0].kind].join();
  const waiting = [...Map.groupBy(terms, sameAxes).values()];
  const tiles = el("div.tiles");
  const more = button("Show more terms", showMore);
  function showMore() {
    for (const shown of waiting.splice(0, TERMS_AT_ONCE)) {
      const [{ name, term }] = shown;
      const note = compared ? shown.length === 1 && `${name} only.` : term.sentence;
      tiles.append(panel({ title: term.name, note }, termPicture(shown, compared)));
    }
    more.hidden = waiting.length === 0;
  }
  showMore();
  return [tiles, more];
}
