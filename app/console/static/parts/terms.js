// A model's terms, a panel each.

import { button } from "./controls.js";
import { cross } from "./crosses.js";
import { curve, effectText, MOST_LEVELS } from "./curves.js";
import { el } from "./dom.js";
import { count } from "./format.js";
import { panel } from "./widgets.js";

const TERMS_AT_ONCE = 20;

/** What the picture leaves out. */
function footnote({ card, term: { axes, effects } }) {
  const notes = axes
    .filter(({ kind, points, omitted }) => kind === "category" && points.length + omitted > MOST_LEVELS)
    .map(
      ({ name, points, omitted }) =>
        `${MOST_LEVELS} of the ${count(points.length + omitted)} values of ${name} are shown.`,
    );
  if (axes.length === 1 && axes[0].kind === "number" && axes[0].points.includes(null))
    notes.push(`When missing: ${effectText(card)(effects.at(-1))}.`);
  return el("p.muted.small", notes.join(" "));
}

function termPanel(shown, compared) {
  const [{ name, term }] = shown;
  const picture =
    term.axes.length === 1 ? curve(shown, compared) : shown.map((each) => cross(each, compared));
  const note = compared ? shown.length === 1 && `${name} only.` : term.sentence;
  return panel({ title: term.name, note }, picture, footnote(shown[0]));
}

/** A panel for each term of one card, or of two. Terms share a picture where their effects can share an axis. */
export function termPanels(cards) {
  const compared = cards.length > 1;
  const terms = cards.flatMap((card, i) =>
    card.terms.map((term) => ({ name: `Version ${card.version}`, tone: i ? "warn" : "accent", card, term })),
  );
  const sameAxes = ({ card, term }) => [term.name, card.scale, card.unit, term.axes[0].kind].join();
  const waiting = [...Map.groupBy(terms, sameAxes).values()];
  const tiles = el("div.tiles");
  const more = button("Show more terms", showMore);
  function showMore() {
    tiles.append(...waiting.splice(0, TERMS_AT_ONCE).map((shown) => termPanel(shown, compared)));
    more.hidden = waiting.length === 0;
  }
  showMore();
  return [tiles, more];
}
