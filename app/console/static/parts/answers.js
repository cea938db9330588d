// A model's answer as people read it, the same when tried, looked up or reviewed.

import { el } from "./dom.js";
import { capital, figure, moment, orderClock, percent, rounded, spoken } from "./format.js";
import { roundedUp } from "./scales.js";
import { badge, notice } from "./widgets.js";

export const MODEL_NAMES = ["fraud", "delivery", "support"];
export const DECISION_TONES = { approve: "good", review: "warn", decline: "bad" };

export const decisionBadge = (decision) => badge(DECISION_TONES[decision], capital(decision));
export const warnings = (reply) => reply.warnings.map((text) => notice("warn", text));
export const verdict = (answer, mark, note) =>
  el("div.verdict", el("strong", answer), mark, note && el("p", note));

/** A bar filled to `share`, with a line at `mark`. The figure always stands beside it as text. */
export function meter(share, { mark, tone = "accent" } = {}) {
  const at = (value) => ({ "--share": `${100 * Math.min(value, 1)}%` });
  return el(
    "div.meter",
    { style: { "--fill": `var(--plot-${tone})` } },
    el("div", { style: at(share) }),
    mark != null && el("span", { style: at(mark) }),
  );
}

/** Rows of `[label, share, text]`. */
export const bars = (rows) =>
  el(
    "div.bars",
    rows.map(([label, share, text]) => [el("span", label), meter(share), el("span.numeric", text)]),
  );

function grounds({ decided_by, decision, threshold }) {
  if (decided_by.endsWith("_list"))
    return `${spoken(decided_by)}: that decided it, whatever the probability.`;
  const orders = decided_by === "cost" ? "By expected cost, an order of this value is" : "Orders are";
  return `${orders} ${decision === "decline" ? "declined" : "held"} from ${percent(threshold)}.`;
}

export function fraudVerdict(reply) {
  const { probability, decision, threshold } = reply;
  // Rounding must not make an approved order look as if it had reached the threshold.
  const shown =
    percent(probability) === percent(threshold) ? `${figure(100 * probability)}%` : percent(probability);
  return el(
    "div.stack.tight",
    verdict(shown, decisionBadge(decision), `Probability of fraud. ${grounds(reply)}`),
    meter(probability, { mark: threshold, tone: DECISION_TONES[decision] }),
  );
}

export function deliveryVerdict({ estimate, unit, promise, percentiles }) {
  const known = Object.entries(percentiles).filter(([, duration]) => duration !== null);
  const longest = roundedUp(Math.max(0, ...known.map(([, duration]) => duration)) || 1);
  const note = promise?.date
    ? `Promised for ${orderClock(promise.time ? promise.by : promise.date)}, to be met ${percent(promise.coverage)} of the time.`
    : "Too few deliveries are known to promise a date.";
  return el(
    "div.stack",
    verdict(`${rounded(estimate)} ${unit}`, badge("info", "Estimate"), note),
    bars(
      known.map(([name, duration]) => [
        `${name.slice(1)}% arrive within`,
        duration / longest,
        `${rounded(duration)} ${unit}`,
      ]),
    ),
  );
}

/** What became of a stored decision's order, or null while nothing is known. */
export function outcomeText({ kind, outcome }) {
  if (!outcome) return null;
  const { fraud, override, cancelled, shipped_at, delivered_at } = outcome;
  const known =
    kind === "fraud"
      ? [override && `${override}d by a reviewer`, fraud !== null && (fraud ? "fraud" : "not fraud")]
      : [delivered_at ? `delivered ${moment(delivered_at)}` : shipped_at && "on its way"];
  return capital([...known, cancelled && "cancelled"].filter(Boolean).join(", ")) || null;
}
