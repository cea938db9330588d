// One training job: its progress, and then its report.

import { get } from "../parts/api.js";
import { button, region } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { capital, moment, percent } from "../parts/format.js";
import { address, linkButton } from "../parts/navigation.js";
import { reportBody } from "../parts/report.js";
import { badge, heading, notice, panel } from "../parts/widgets.js";
import { activate } from "./models_versions.js";

const POLL_MS = 600;
const TONES = { queued: "plain", running: "info", succeeded: "good", failed: "bad" };

export const statusBadge = (status) => badge(TONES[status], capital(status));

function result({ model, version, activated, why, report }) {
  const actions = [
    linkButton("See what it learned", address(`models/${model}`, { version })),
    !activated && button("Activate", () => activate(model, version), ".primary"),
  ];
  const title = `Version ${version} was ${activated ? "activated" : "saved, but not activated"}`;
  return [panel({ title, note: why, actions }), report && reportBody(report)];
}

export function jobPage(id) {
  const view = region(async () => {
    const job = await get(`/train/${encodeURIComponent(id)}`);
    const top = heading(
      "h1",
      el("span.row", `Training the ${job.model} model`, statusBadge(job.status)),
      `Started ${moment(job.created_at)} by ${job.created_by}`,
      linkButton("Train another", address("train")),
    );
    if (job.status === "failed")
      return [top, notice("bad", job.error), el("p.muted", "The active model is untouched.")];
    if (job.status === "succeeded") return [top, result(job)];
    setTimeout(() => view.isConnected && view.refresh(), POLL_MS);
    return [
      top,
      panel(
        {
          title: job.step,
          note: "You can leave this page; training goes on.",
          actions: [percent(Math.round(100 * job.progress) / 100)],
        },
        el("progress", { value: job.progress, "aria-label": "Training" }),
      ),
    ];
  });
  return view;
}
