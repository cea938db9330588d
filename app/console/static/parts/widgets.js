// The pieces that pages and the training report are laid out with.

import { el } from "./dom.js";
import { NONE } from "./format.js";

export function heading(tag, title, note, ...actions) {
  return el(
    "div.heading",
    el("div", el(tag, title), note && el("p", note)),
    actions.some(Boolean) && el("div.row", actions),
  );
}

export function panel({ title, note, actions = [] }, ...content) {
  return el("section.panel.stack", heading("h2", title, note, ...actions), content);
}

/** Tones are good, warn, bad, info and plain. */
export const badge = (tone, text) => el(`span.badge.${tone}`, text);

export const notice = (tone, ...content) =>
  el(`div.notice.${tone}`, { role: tone === "bad" && "alert" }, content);

export const empty = (title, text, action) => el("div.empty", el("strong", title), el("p", text), action);

export const sentences = (lines) =>
  lines.length > 0 &&
  el(
    "ul.sentences",
    lines.map((line) => el("li", line)),
  );

/** Headline figures, each `[label, value, note]`. */
export function stats(figures) {
  return el(
    "dl.stats",
    figures.map(([label, value, note]) =>
      el("div", el("dt", label), el("dd.value", value), note && el("dd.muted.small", note)),
    ),
  );
}

/** Pairs of `[label, value]`. A pair without a value is left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value != null && value !== false);
  return el(
    "dl.facts",
    known.map(([label, value]) => [el("dt", label), el("dd", value)]),
  );
}

export const column = (title, cell) => ({ title, cell, style: "" });
export const numeric = (title, cell) => ({ title, cell, style: ".numeric" });

/** Wide content scrolls by itself, so that the page does not; the keyboard must be able to reach it. */
export const scrolling = (label, content) =>
  el("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, content);

export function table(label, columns, rows) {
  const line = (row) =>
    el(
      "tr",
      columns.map(({ cell, style }) => el(`td${style}`, cell(row) ?? NONE)),
    );
  return scrolling(
    label,
    el(
      "table.table",
      el(
        "thead",
        el(
          "tr",
          columns.map(({ title, style }) => el(`th${style}`, { scope: "col" }, title)),
        ),
      ),
      el("tbody", rows.map(line)),
    ),
  );
}
