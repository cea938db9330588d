// The options of a training run. Each model is asked only for those that it takes.

import { failure, field, form, select } from "../parts/controls.js";
import { el, fill } from "../parts/dom.js";
import { notice } from "../parts/widgets.js";

const MODELS = [
  ["fraud", "Fraud: a probability"],
  ["delivery", "Delivery: a duration"],
  ["support", "Support: a queue"],
];
const MODES = [
  ["auto", "Auto: curves and crosses"],
  ["linear", "Linear: one weight a column"],
];
const UNITS = [
  ["days", "Days"],
  ["hours", "Hours"],
  ["minutes", "Minutes"],
];
const ACTIVATIONS = [
  ["if_better", "If it is better"],
  ["always", "Always"],
  ["never", "Never"],
];

export function optionsForm(columns, start) {
  const named = (blank, kinds) => [
    ["", blank],
    ...columns.filter(({ kind }) => !kinds || kinds.includes(kind)).map(({ name }) => [name, name]),
  ];
  const menu = (name, choices, chosen) => select(choices, chosen, { name });
  const times = columns.filter(({ kind }) => kind === "time");
  const model = menu("model", MODELS);
  const target = select(named("Choose a column"), "", { name: "target", required: true });
  const onlyFor = new Map([
    [
      field(
        "Order time",
        menu("time", named("None", ["time", "number"]), times[0]?.name),
        "The latest rows are held out.",
      ),
      ["fraud", "delivery"],
    ],
    [field("Mode", menu("mode", MODES)), ["fraud", "delivery"]],
    [field("Label for fraud", el("input", { name: "positive", placeholder: "Find it" })), ["fraud"]],
    [field("Unit", menu("unit", UNITS)), ["delivery"]],
    [field("Message", menu("text", named("Find it", ["text", "category"]))), ["support"]],
  ]);
  function showOptions() {
    for (const [node, models] of onlyFor)
      node.hidden = node.querySelector("[name]").disabled = !models.includes(model.value);
  }
  model.addEventListener("change", showOptions);
  showOptions();

  const refusal = el("div");
  const submit = el("button.button.primary", "Start training");
  async function send(options) {
    submit.disabled = true;
    fill(refusal, notice("info", "Uploading. Keep this page open until training starts."));
    await start(options).catch((error) =>
      fill(
        refusal,
        failure(error, () => send(options)),
      ),
    );
    submit.disabled = false;
  }
  return form(
    {},
    send,
    el(
      "div.fields.wide",
      field("Model", model),
      field("Target", target, "The column to predict."),
      [...onlyFor.keys()],
      field("Activate", menu("activate", ACTIVATIONS)),
    ),
    refusal,
    el("div.row", submit),
  );
}
