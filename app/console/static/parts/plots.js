// Draws a plot from a plain description, with Chart.js. The training report holds such descriptions.

import { el } from "./dom.js";
import { compact, rounded } from "./format.js";
import { roundTicks } from "./scales.js";

const SERIES_TONES = ["accent", "warn", "good", "violet", "bad", "muted"];
const LONGEST_LABEL = 18;
const MOST_MARKED_POINTS = 16;
const BACKDROP_HEIGHT = 0.45;

const STYLES = {
  line: (length) => ({ type: "line", borderWidth: 2, pointRadius: length <= MOST_MARKED_POINTS ? 2.5 : 0 }),
  curve: () => ({ type: "line", borderWidth: 2.25, pointRadius: 0 }),
  reference: () => ({
    type: "line",
    borderWidth: 1.25,
    borderDash: [5, 4],
    pointRadius: 0,
    pointStyle: "line",
  }),
  points: (length) => ({
    type: "line",
    showLine: false,
    borderWidth: 0,
    pointRadius: length > 100 ? 2 : 4.5,
  }),
  bars: () => ({ type: "bar", borderRadius: 2, maxBarThickness: 40, categoryPercentage: 0.86 }),
  // Where the training rows lay: behind the other series, on a scale of its own.
  backdrop: (_, labelled) => ({
    type: labelled ? "bar" : "line",
    yAxisID: "backdrop",
    stepped: "before",
    fill: "origin",
    borderWidth: 0,
    pointRadius: 0,
  }),
};
const USUAL_TONES = { reference: "muted", backdrop: "shade" };

const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
const shortened = (label) => (label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label);
const tick = (value) => (Math.abs(value) >= 10_000 ? compact(value) : rounded(value));

function datasets({ series, labels }) {
  let coloured = 0;
  return series.map(({ name, style, x, y, tone }, order) => {
    const shade = tone ?? USUAL_TONES[style] ?? SERIES_TONES[coloured++ % SERIES_TONES.length];
    return {
      label: name,
      data: labels ? y : x.map((position, i) => ({ x: position, y: y[i] })),
      borderColor: token(`plot-${shade}`),
      backgroundColor: token(`plot-${shade}`),
      order,
      ...STYLES[style](y.length, Boolean(labels)),
    };
  });
}

function scales({
  labels,
  series,
  stacked,
  x_label,
  y_label,
  xFormat = tick,
  yFormat = tick,
  xScale,
  yScale,
}) {
  const axis = (text) => ({ title: { display: Boolean(text), text }, border: { display: false }, stacked });
  const tallest = Math.max(0, ...series.flatMap(({ style, y }) => (style === "backdrop" ? y : [])));
  const linesOnly = series.every(({ style }) => style !== "bars" && style !== "points");
  const along = labels
    ? {
        type: "category",
        ticks: { autoSkipPadding: 14, maxRotation: 0, callback: (i) => shortened(labels[i]) },
      }
    : {
        type: "linear",
        bounds: linesOnly ? "data" : "ticks",
        ticks: { maxTicksLimit: 7, maxRotation: 0, callback: xFormat },
        afterBuildTicks: roundTicks,
      };
  return {
    x: {
      ...axis(x_label),
      grid: { display: false },
      ...along,
      ...xScale,
      ticks: { ...along.ticks, ...xScale?.ticks },
    },
    y: {
      ...axis(y_label),
      grid: { color: ({ tick }) => token(tick?.value === 0 ? "faint" : "line"), drawTicks: false },
      ticks: { maxTicksLimit: 6, padding: 8, callback: yFormat },
      ...yScale,
    },
    backdrop: { display: false, axis: "y", min: 0, max: tallest / BACKDROP_HEIGHT },
  };
}

function configuration(description) {
  const { labels, series, xFormat = rounded, yFormat = rounded } = description;
  const measured = (index) => series[index].style !== "backdrop";
  return {
    data: { labels, datasets: datasets(description) },
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: labels ? "index" : "nearest", intersect: false },
      scales: scales(description),
      plugins: {
        legend: {
          display: description.legend ?? series.length > 1,
          position: "bottom",
          labels: { usePointStyle: true, boxWidth: 7, boxHeight: 7, padding: 16 },
        },
        tooltip: {
          backgroundColor: token("night"),
          padding: 10,
          boxPadding: 4,
          filter: (item) => measured(item.datasetIndex),
          callbacks: {
            title: ([item]) => item && (labels ? labels[item.dataIndex] : xFormat(item.parsed.x)),
            label: (item) => `${item.dataset.label}: ${yFormat(item.parsed.y)}`,
          },
        },
      },
    },
  };
}

/** Ties a chart's life to its place in the page, so that redrawn pages leave none behind. */
class PlotFrame extends HTMLElement {
  connectedCallback() {
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    Chart.defaults.color = token("muted");
    this.chart = new Chart(this.firstChild, configuration(this.description));
  }

  disconnectedCallback() {
    this.chart.destroy();
  }
}
customElements.define("plot-frame", PlotFrame);

/**
 * A description has a `title`, `x_label`, `y_label` and `series`, each `{name, style, x, y, tone}`.
 * With `labels`, the x axis is those categories and a series needs no `x`.
 */
export function plot(description) {
  const frame = el("plot-frame.plot", el("canvas", { role: "img", "aria-label": description.title }));
  frame.description = description;
  return frame;
}
