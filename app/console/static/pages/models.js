// One version of a model: what it learned, its report, its siblings, and putting it to work.

import { bars, MODEL_NAMES } from "../parts/answers.js";
import { get } from "../parts/api.js";
import { region, select } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { capital, count, moment, percent } from "../parts/format.js";
import { address, go, segments, tabs } from "../parts/navigation.js";
import { headlines, reportBody } from "../parts/report.js";
import { termPanels } from "../parts/terms.js";
import { empty, heading, panel, sentences } from "../parts/widgets.js";
import { comparison } from "./models_compare.js";
import { statusBadges, versionActions, versionsView } from "./models_versions.js";

async function learned({ name, shown }) {
  const card = await get(`/models/${name}/versions/${shown.version}`);
  if (card.queues) {
    const queue = ({ label, share, words }) =>
      panel(
        { title: label, note: "The words that point here most strongly." },
        el("p", words.join(" · ")),
        bars([["Training messages", share, percent(share)]]),
      );
    return [headlines(shown.metrics), el("div.tiles", card.queues.map(queue))];
  }
  return [
    headlines(shown.metrics),
    panel({ title: "In short" }, sentences([card.baseline_meaning, ...(card.boundary?.sentences ?? [])])),
    heading("h2", "Terms", "Strongest first. Grey areas and percentages show where the training rows lay."),
    termPanels([card]),
  ];
}

async function report({ name, shown }) {
  const found = await get(`/models/${name}/versions/${shown.version}/report`);
  if (found.sections) return reportBody(found);
  return el("div.panel", empty("No training report", "This version was not trained by Plainscore."));
}

const VIEWS = {
  learned: ["What it learned", learned],
  report: ["Report", report],
  compare: ["Compare", comparison],
  versions: ["Versions", versionsView],
};

export async function modelsPage({ rest, query }) {
  const name = MODEL_NAMES.includes(rest[0]) ? rest[0] : "fraud";
  const view = Object.hasOwn(VIEWS, rest[1]) ? rest[1] : "learned";
  const versions = await get(`/models/${name}/versions`);
  const shown =
    versions.find(({ version }) => String(version) === query.version) ??
    versions.find(({ active }) => active);
  const here = (changes, at = view) =>
    address(`models/${name}/${at}`, { version: query.version, ...changes });
  const chooser = select(
    versions.map(({ version, active }) => [version, `Version ${version}${active ? " (active)" : ""}`]),
    shown.version,
    { "aria-label": "Version", onchange: () => go(here({ version: chooser.value })) },
  );
  const about = `${capital(shown.mode)} mode · ${count(shown.rows)} rows · ${moment(shown.created_at)} · by ${shown.created_by}`;
  return [
    heading(
      "h1",
      "Models",
      "What each model learned, and which version answers.",
      segments(
        "Model",
        name,
        MODEL_NAMES.map((model) => [model, capital(model), address(`models/${model}`)]),
      ),
    ),
    el(
      "div.panel",
      heading(
        "h2",
        el("span.row", `${capital(name)}, version ${shown.version}`, statusBadges(shown)),
        about,
        el("div", chooser),
        versionActions(name, shown, versions),
      ),
    ),
    tabs(
      "View",
      view,
      Object.entries(VIEWS).map(([key, [title]]) => [key, title, here({}, key)]),
    ),
    region(async () => VIEWS[view][1]({ name, shown, versions, query, here })),
  ];
}
