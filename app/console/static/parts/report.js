// Draws a training report, in the console and in the report's own HTML page.

import { el } from "./dom.js";
import { rounded } from "./format.js";
import { plot } from "./plots.js";
import { column, heading, numeric, panel, stats, table } from "./widgets.js";

const MOST_HEADLINES = 5;
// Cells arrive formatted, so a column of figures is known by its looks.
const FIGURE = /^[-−–+\d.,%\s()e]*$|^[-−\d.,%]+ \(?[-−\d.,%]* ?to [-−\d.,%]+\)?$/;

const BLOCKS = {
  paragraph: ({ text }) => el("p", text),
  table: ({ columns, rows }, title) => {
    const figures = (i) => rows.filter((row) => FIGURE.test(row[i])).length;
    const kind = (i) => (i > 0 && figures(i) > rows.length / 3 ? numeric : column);
    return table(
      title,
      columns.map((name, i) => kind(i)(name, (row) => row[i])),
      rows,
    );
  },
  plot: (description) => el("figure", el("figcaption", description.title), plot(description)),
};

/** A section's blocks in order, with plots that follow one another set side by side. */
function section({ title, blocks }) {
  const drawn = [];
  blocks.forEach((block, i) => {
    const node = BLOCKS[block.type](block, title);
    if (block.type !== "plot") drawn.push(node);
    else if (blocks[i - 1]?.type === "plot") drawn.at(-1).append(node);
    else drawn.push(el("div.tiles", node));
  });
  return panel({ title }, drawn);
}

export function headlines(metrics) {
  const figures = Object.values(metrics)
    .slice(0, MOST_HEADLINES)
    .map(({ label, value, low, high }) => [
      label,
      rounded(value),
      low != null && `${rounded(low)} to ${rounded(high)}`,
    ]);
  return figures.length > 0 && stats(figures);
}

export const reportBody = (report) =>
  el("div.stack", headlines(report.metrics), report.sections.map(section));

export function reportPage(report) {
  return el(
    "main.page.stack",
    heading("h1", report.title, "Training report · Plainscore"),
    reportBody(report),
  );
}
