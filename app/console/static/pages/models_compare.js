// Two versions of a model side by side.

import { get } from "../parts/api.js";
import { select } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { capital, count, rounded } from "../parts/format.js";
import { go } from "../parts/navigation.js";
import { termPanels } from "../parts/terms.js";
import { column, empty, numeric, panel, table } from "../parts/widgets.js";

function figures(pair) {
  const labels = new Map(
    pair.flatMap(({ metrics }) => Object.entries(metrics).map(([key, { label }]) => [key, label])),
  );
  const rows = [
    ["Mode", ({ mode }) => capital(mode)],
    ["Training rows", (each) => count(each.rows)],
    ...[...labels].map(([key, label]) => [label, ({ metrics }) => rounded(metrics[key]?.value)]),
  ];
  const sides = pair.map((each) => numeric(`Version ${each.version}`, ([, read]) => read(each)));
  return table("Figures of both versions", [column("Measure", ([label]) => label), ...sides], rows);
}

export async function comparison({ name, shown, versions, query, here }) {
  const others = versions.filter((each) => each !== shown);
  if (!others.length)
    return el("div.panel", empty("Nothing to compare with", "This model has one version so far."));
  const other =
    others.find(({ version }) => String(version) === query.with) ??
    others.find(({ active }) => active) ??
    others[0];
  const cards = await Promise.all(
    [shown, other].map(({ version }) => get(`/models/${name}/versions/${version}`)),
  );
  const chooser = select(
    others.map(({ version }) => [version, `With version ${version}`]),
    other.version,
    { "aria-label": "Compare with", onchange: () => go(here({ with: chooser.value })) },
  );
  const note =
    "Each was measured on its own held-out rows. To compare them on the same orders, run one in shadow.";
  return [
    panel({ title: "Side by side", note, actions: [chooser] }, figures([shown, other])),
    cards[0].terms && termPanels(cards),
  ];
}
