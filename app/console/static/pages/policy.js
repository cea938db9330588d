// Move thresholds or costs, see the backtest, then save.

import { get, may, post, put } from "../parts/api.js";
import { backtestFigures } from "../parts/backtest.js";
import {
  button,
  confirmed,
  field,
  form,
  numberBox,
  numberIn,
  region,
  select,
  sliderField,
  toast,
} from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { count, moment, percent } from "../parts/format.js";
import { redraw } from "../parts/navigation.js";
import { badge, column, empty, heading, numeric, panel, table } from "../parts/widgets.js";
import { listsEditor } from "./policy_lists.js";

const DAY_MS = 86_400_000;
const PERIODS = [30, 90, 365];
const PERCENTS = Array.from({ length: 101 }, (_, i) => i);
// The shop must state its own: with reviews that cost nothing, every order would be held.
const STARTING_COSTS = { margin: null, chargeback_fee: null, review_cost: null, lost_customer_cost: 0 };
const MONEY = {
  chargeback_fee: "Chargeback fee",
  review_cost: "Cost of a review",
  lost_customer_cost: "Cost of a lost customer",
};

// Rounding drops the binary noise of the scaling: 0.07 × 100 is 7.000000000000001.
const scaled = (value, factor) => (value === null ? null : Number((value * factor).toPrecision(14)));
const percentBox = (share, attributes) => numberBox(scaled(share, 100), { min: 0, max: 100, ...attributes });
const shareIn = (box) => scaled(numberIn(box), 0.01);

function rulesEditor(policy, card) {
  const method = select(
    [
      ["thresholds", "Two thresholds"],
      ["costs", "Expected cost"],
    ],
    policy.costs ? "costs" : "thresholds",
  );
  const review = percentBox(policy.review_at, { required: true });
  const decline = percentBox(policy.decline_at, { placeholder: "never" });
  const amounts = card.features
    .filter(({ kind, origin, is_flag }) => kind === "number" && origin === "request" && !is_flag)
    .map(({ name }) => name);
  const choices = [...new Set([...amounts, policy.value_feature].filter(Boolean))].map((name) => [
    name,
    name,
  ]);
  const value = select([["", "The request's order_value"], ...choices], policy.value_feature);
  const costs = policy.costs ?? STARTING_COSTS;
  const margin = percentBox(costs.margin, { required: true });
  const money = Object.keys(MONEY).map((key) => [key, numberBox(costs[key], { min: 0, required: true })]);
  const costFields = el(
    "fieldset.stack.tight",
    el(
      "div.fields",
      field("Margin (%)", margin),
      money.map(([key, box]) => field(MONEY[key], box)),
    ),
    el(
      "p.muted.small",
      "A large order is held at a lower probability than a small one. The thresholds below serve only orders whose value is unknown.",
    ),
  );
  const showMethod = () => (costFields.hidden = costFields.disabled = method.value !== "costs");
  method.addEventListener("input", showMethod);
  showMethod();
  return {
    fields: [
      field("Decide by", method),
      costFields,
      sliderField("Review from (%)", review, PERCENTS),
      sliderField("Decline from (%)", decline, PERCENTS, "Blank means never"),
      field("An order's value is", value),
    ],
    read: () => ({
      review_at: shareIn(review),
      decline_at: shareIn(decline),
      value_feature: value.value || null,
      costs: costFields.hidden
        ? null
        : { margin: shareIn(margin), ...Object.fromEntries(money.map(([key, box]) => [key, numberIn(box)])) },
    }),
    fault: () =>
      (numberIn(decline) ?? Infinity) < numberIn(review) && "“Decline from” cannot lie below “Review from”.",
  };
}

async function restore(version) {
  if (
    !(await confirmed(
      `Restore version ${version}?`,
      "A copy of it becomes the policy in force, within a second.",
      "Restore",
    ))
  )
    return;
  await post("/policy/rollback", { version });
  toast(`The policy of version ${version} is in force again.`);
  redraw();
}

async function history(inForce) {
  const { versions } = await get("/policy/versions");
  const state = ({ version }) =>
    version === inForce
      ? badge("good", "In force")
      : may("set_policy") && button("Restore", () => restore(version));
  return table(
    "Policy versions",
    [
      column("Version", (each) => each.version),
      column("Saved", (each) => el("time", moment(each.created_at))),
      column("By", (each) => each.created_by),
      column("Decides by", (each) => (each.costs ? "Cost" : "Thresholds")),
      numeric("Review from", (each) => percent(each.review_at)),
      numeric("Decline from", (each) => percent(each.decline_at)),
      numeric("Listed", (each) => count(each.allow_entries + each.block_entries)),
      numeric("State", state),
    ],
    versions,
  );
}

export async function policyPage() {
  const [policy, card] = await Promise.all([get("/policy"), get("/models/fraud")]);
  const rules = rulesEditor(policy, card);
  const lists = listsEditor(policy, edited);
  const draft = () => ({ ...rules.read(), ...lists.read() });
  const unedited = JSON.stringify(draft());
  const entry = form({ oninput: edited }, edited, el("div.stack.tight", rules.fields));
  const fault = () => (entry.checkValidity() ? rules.fault() : "Each field needs a number within its range.");
  const period = select(
    PERIODS.map((days) => [days, `Last ${days} days`]),
    90,
    { "aria-label": "Period", onchange: edited },
  );
  const backtest = region(async () => {
    if (fault()) return empty("Not a whole policy yet", fault());
    // Whole days, so that the service can reuse the orders it has loaded.
    const since = new Date((Math.floor(Date.now() / DAY_MS) - period.value) * DAY_MS);
    return backtestFigures(
      await post("/policy/backtest", { policy: draft(), since }),
      "In force",
      "Proposed",
    );
  });
  const [discard, save] = [button("Discard", redraw), button("Save policy", saveDraft, ".primary")];
  discard.disabled = save.disabled = true;

  function edited() {
    discard.disabled = JSON.stringify(draft()) === unedited;
    discard.toggleAttribute("data-unsaved", !discard.disabled);
    save.disabled = discard.disabled || Boolean(fault());
    backtest.refresh();
  }

  async function saveDraft() {
    if (
      !(await confirmed(
        "Save this policy?",
        "It decides every order within a second. Earlier versions are kept.",
        "Save",
      ))
    )
      return;
    const { version } = await put("/policy", { ...draft(), version: policy.version });
    toast(`Policy version ${version} is in force.`);
    redraw();
  }

  const note = may("set_policy")
    ? "Nothing changes until you save."
    : "Your key can test a policy, but not save one.";
  return [
    heading(
      "h1",
      "Policy",
      `Which orders are approved, reviewed or declined. ${note}`,
      may("set_policy") && [discard, save],
    ),
    el(
      "div.columns.form-first",
      panel({ title: "Rules", note: `Version ${policy.version} is in force.` }, entry),
      panel(
        {
          title: "Backtest",
          note: "What these rules would have done to recorded orders.",
          actions: [period],
        },
        backtest,
      ),
      lists.node,
    ),
    panel(
      { title: "History" },
      region(() => history(policy.version)),
    ),
  ];
}
