// The list of a model's versions, and activating, shadowing and rolling back.

import { get, may, post, put, remove } from "../parts/api.js";
import { backtestFigures } from "../parts/backtest.js";
import { button, confirmed, region, toast } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { capital, count, moment, rounded } from "../parts/format.js";
import { address, go, link, redraw } from "../parts/navigation.js";
import { badge, column, facts, numeric, panel, table } from "../parts/widgets.js";

export const statusBadges = ({ active, shadow, demo }) => [
  active && badge("good", "Active"),
  shadow && badge("info", "Shadow"),
  demo && badge("warn", "Demo"),
];

export async function activate(name, version) {
  const text = `It will answer every ${name} request within a second. You can roll back afterwards.`;
  if (!(await confirmed(`Activate version ${version}?`, text, "Activate"))) return;
  await post(`/models/${name}/activate`, { version });
  toast(`Version ${version} is active.`);
  go(address(`models/${name}/versions`));
}

async function rollBack(name, previous) {
  const text = "It was active before this one, and will answer again within a second.";
  if (!(await confirmed(`Roll back to version ${previous.version}?`, text, "Roll back"))) return;
  const { version } = await post(`/models/${name}/rollback`);
  toast(`Version ${version} is active again.`);
  go(address(`models/${name}/versions`));
}

async function setShadow(name, { version, shadow }) {
  await (shadow ? remove(`/models/${name}/shadow`) : put(`/models/${name}/shadow`, { version }));
  toast(`Version ${version} ${shadow ? "no longer runs" : "now runs"} in shadow.`);
  redraw();
}

export function versionActions(name, shown, versions) {
  if (!may("train")) return null;
  const previous = versions.find((each) => each.previous);
  if (shown.active) return previous && button("Roll back", () => rollBack(name, previous));
  return [
    name !== "support" &&
      button(shown.shadow ? "Stop shadow" : "Run in shadow", () => setShadow(name, shown)),
    button("Activate", () => activate(name, shown.version), ".primary"),
  ];
}

async function shadowFigures(name) {
  const found = await get(`/models/${name}/shadow/comparison`);
  if (name === "fraud") return backtestFigures(found, "Active", "Shadow");
  return facts([
    ["Orders", count(found.orders)],
    ["Arrived", count(found.arrived)],
    ["Mean difference of the estimates", rounded(found.mean_difference)],
    ["Mean error, active", rounded(found.recorded_error)],
    ["Mean error, shadow", rounded(found.shadow_error)],
  ]);
}

export function versionsView({ name, versions }) {
  const [key, headline] = versions.flatMap(({ metrics }) => Object.entries(metrics))[0] ?? [];
  const shadow = versions.find((each) => each.shadow);
  const columns = [
    column("Version", (each) =>
      el(
        "span.row",
        link(`Version ${each.version}`, address(`models/${name}`, { version: each.version })),
        statusBadges(each),
      ),
    ),
    column("Made", (each) => el("time", moment(each.created_at))),
    column("By", (each) => each.created_by),
    column("Mode", (each) => capital(each.mode)),
    numeric("Rows", (each) => count(each.rows)),
    ...(key ? [numeric(headline.label, (each) => rounded(each.metrics[key]?.value))] : []),
  ];
  return [
    panel(
      { title: "Versions", note: "A version never changes once it is made." },
      table("All versions", columns, versions),
    ),
    shadow &&
      panel(
        { title: `Version ${shadow.version} in shadow`, note: "On the orders answered since it started." },
        region(() => shadowFigures(name)),
      ),
  ];
}
