// One stored decision, with its reasons, and the model and policy as they were. It prints as it stands.

import { deliveryVerdict, fraudVerdict, outcomeText, warnings } from "../parts/answers.js";
import { get, may, post } from "../parts/api.js";
import { button, confirmed } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { capital, count, exactMoment, figure, moment, percent, spoken } from "../parts/format.js";
import { address, link, redraw } from "../parts/navigation.js";
import { deliveryWaterfall, fraudWaterfall } from "../parts/waterfall.js";
import { column, facts, heading, notice, panel, sentences, table } from "../parts/widgets.js";

export const orderName = ({ order_id, erased }) => order_id ?? (erased ? "(erased)" : "(no order id)");

export const override = ({ order_id }, choice, note) =>
  post("/outcomes", { outcomes: [{ order_id, override: choice, note: note || undefined }] });

function overrideButton(decision) {
  if (!may("review") || decision.kind !== "fraud" || !decision.order_id) return null;
  const standing = decision.outcome?.override ?? decision.decision;
  return ["approve", "decline"]
    .filter((choice) => choice !== standing)
    .map((choice) =>
      button(capital(choice), async () => {
        if (
          !(await confirmed(
            `${capital(choice)} this order?`,
            "Your override is recorded under your name. The stored answer stays as it was.",
            capital(choice),
          ))
        )
          return;
        await override(decision, choice);
        redraw();
      }),
    );
}

function why({ kind, explanation, unit }) {
  if (!explanation) return null;
  return panel(
    { title: "Why" },
    kind === "fraud"
      ? [sentences(explanation.reasons), fraudWaterfall(explanation, true)]
      : deliveryWaterfall(explanation, unit, true),
  );
}

function whatWouldPass({ flagged, erased, nearest_changes }) {
  if (!flagged || erased) return null;
  const changes = sentences(nearest_changes.map(({ sentence }) => sentence));
  return panel(
    { title: "What would have passed" },
    changes || el("p.muted", "No change to a single feature would have approved this order."),
  );
}

function recordFacts(decision) {
  const { id, model, customer_id, request, policy } = decision;
  return facts([
    ["Id", el("code", id)],
    ["Customer", customer_id && link(customer_id, address("decisions", { customer_id }))],
    ["Ordered at", request?.ordered_at],
    ["Order value", request?.order_value == null ? null : figure(request.order_value)],
    ...Object.entries(request?.identifiers ?? {}),
    [
      "Model",
      link(
        `${capital(model.name)}, version ${model.version}${model.demo ? " (demo)" : ""}`,
        address(`models/${model.name}`, { version: model.version }),
      ),
    ],
    ["Policy", policy && `Version ${policy.version}`],
    ["Recomputed", decision.verified && "Matches the record"],
    ["Outcome", outcomeText(decision)],
  ]);
}

function policyThen({ review_at, decline_at, costs }) {
  return panel(
    { title: "The policy then" },
    facts([
      ["Review from", percent(review_at)],
      ["Decline from", decline_at === null ? "Never" : percent(decline_at)],
      ...Object.entries(costs ?? {}).map(([name, cost]) => [
        spoken(name),
        name === "margin" ? percent(cost) : figure(cost),
      ]),
    ]),
  );
}

function reported(kind, value) {
  if (value === null) return "withdrawn";
  return kind.endsWith("_at") ? moment(value) : figure(value);
}

function timeline({ id, history, related }) {
  const answer = (other) => [
    other.recorded_at,
    link(
      other.kind === "fraud" ? `Scored: ${other.decision}` : "Delivery promised",
      address(`decisions/${other.id}`),
    ),
  ];
  const report = ({ kind, value, note, reported_at, reported_by }) => [
    reported_at,
    [`${spoken(kind)}: ${reported(kind, value)}`, el("div.muted.small", note && `“${note}” · `, reported_by)],
  ];
  const events = [...related.filter((other) => other.id !== id).map(answer), ...history.map(report)].sort(
    ([a], [b]) => new Date(b) - new Date(a),
  );
  return (
    events.length > 0 &&
    panel(
      { title: "Also on this order" },
      table(
        "History of the order",
        [column("What", ([, what]) => what), column("When", ([at]) => moment(at))],
        events,
      ),
    )
  );
}

function modelThen({ mode, rows, sentences: lines, baseline_meaning }) {
  return panel(
    { title: "The model then", note: `${capital(mode)} mode, from ${count(rows)} rows.` },
    sentences([baseline_meaning, ...lines]),
  );
}

export async function decisionPage(id) {
  const decision = await get(`/decisions/${encodeURIComponent(id)}`);
  const isFraud = decision.kind === "fraud";
  return [
    heading(
      "h1",
      `Order ${orderName(decision)}`,
      `${isFraud ? "Fraud decision" : "Delivery promise"} of ${exactMoment(decision.recorded_at)}`,
      overrideButton(decision),
      button("Print", () => print()),
    ),
    decision.erased &&
      notice(
        "info",
        "This customer's identifiers and feature values were erased, so the reasons can no longer be shown.",
      ),
    !decision.erased &&
      !decision.verified &&
      notice("bad", "Recomputing this record does not give the stored answer. Run plainscore audit verify."),
    el(
      "div.columns",
      el(
        "div.stack",
        el(
          "div.panel.stack",
          isFraud ? fraudVerdict(decision) : deliveryVerdict(decision),
          isFraud &&
            decision.outcome?.override &&
            notice("info", `Since then: ${outcomeText(decision).toLowerCase()}.`),
          warnings(decision),
        ),
        whatWouldPass(decision),
        why(decision),
      ),
      el(
        "div.stack",
        panel({ title: "The record" }, recordFacts(decision)),
        decision.policy && policyThen(decision.policy),
        timeline(decision),
      ),
    ),
    modelThen(decision.model_card),
  ];
}
