// A form made from the active model, and its answer as the form changes. Nothing is recorded.

import { bars, deliveryVerdict, fraudVerdict, MODEL_NAMES, verdict, warnings } from "../parts/answers.js";
import { get, post } from "../parts/api.js";
import { button, field, form, numberBox, numberIn, region, select, sliderField } from "../parts/controls.js";
import { el, uniqueId } from "../parts/dom.js";
import { capital, percent, rounded } from "../parts/format.js";
import { address, redraw, tabs } from "../parts/navigation.js";
import { subdivided } from "../parts/scales.js";
import { deliveryWaterfall, fraudWaterfall, wordsWaterfall } from "../parts/waterfall.js";
import { badge, empty, heading, panel, sentences } from "../parts/widgets.js";

const MOST_CHOICES = 30;
const SLIDER_STOPS = 100;

/** Round values through the training range, closer together where the training rows were. */
function stopsOf({ low, high, edges, whole }) {
  const round = (value) => Number(value.toPrecision(3));
  const inner = subdivided([low, ...edges, high], Math.ceil(SLIDER_STOPS / (edges.length + 1))).map(round);
  const stops = [low, ...inner.filter((stop) => stop > low && stop < high), high];
  return [...new Set(whole ? stops.map(Math.round) : stops)];
}

function numberInput(feature) {
  const { name, typical, low, high, required } = feature;
  const box = numberBox(typical ?? 0, { required, placeholder: "missing" });
  const node =
    low < high
      ? sliderField(name, box, stopsOf(feature), `Seen: ${rounded(low)} to ${rounded(high)}`)
      : field(name, box);
  return { node, read: () => numberIn(box) };
}

function choiceInput({ name, required }, choices, typical) {
  const all = required ? choices : [...choices, [null, "(missing)"]];
  const menu = select(
    all.map(([, text], i) => [i, text]),
    all.findIndex(([value]) => value === typical),
  );
  return { node: field(name, menu), read: () => all[menu.selectedIndex][0] };
}

function levelInput({ name, typical, levels, required }) {
  const known = el(
    "datalist",
    { id: uniqueId() },
    levels.map((value) => el("option", { value })),
  );
  const box = el("input", { value: typical, list: known.id, required, placeholder: "missing" });
  return { node: field(name, box, null, [box, known]), read: () => box.value || null };
}

function inputFor(feature) {
  if (feature.is_flag)
    return choiceInput(
      feature,
      [
        [false, "No"],
        [true, "Yes"],
      ],
      Boolean(feature.typical),
    );
  if (feature.kind === "number") return numberInput(feature);
  if (feature.level_count > MOST_CHOICES) return levelInput(feature);
  return choiceInput(
    feature,
    feature.levels.map((level) => [level, level]),
    feature.typical,
  );
}

function orderForm(card) {
  const slides = (feature) => feature.kind === "number" && !feature.is_flag;
  const inputs = card.features
    .filter(({ origin }) => origin === "request")
    .sort((a, b) => slides(b) - slides(a))
    .map((feature) => ({ name: feature.name, ...inputFor(feature) }));
  const time = el("input", { type: "datetime-local" });
  const customer = el("input");
  return {
    title: "The order",
    fields: [
      inputs.map(({ node }) => node),
      card.name === "fraud" && field("Customer", customer, "For lists and counters"),
      (card.time_column || card.unit) &&
        el("div.whole", field("Ordered at", time, "On the shop's clock. Blank means now.")),
    ],
    read: () => ({
      features: Object.fromEntries(inputs.map(({ name, read }) => [name, read()])),
      ordered_at: time.value || undefined,
      customer_id: customer.value || undefined,
    }),
  };
}

function messageForm() {
  const text = el("textarea", { rows: 7, required: true, placeholder: "Type or paste a customer's message" });
  return { title: "The message", fields: field("Text", text), read: () => ({ text: text.value }) };
}

const answered = (reply, answer, note, ...why) => [
  el("div.panel.stack.answer", answer),
  warnings(reply),
  panel({ title: "Why", note }, why),
];

const TRIALS = {
  fraud: {
    path: "/try/fraud",
    makeForm: orderForm,
    draw: (reply) =>
      answered(
        reply,
        fraudVerdict(reply),
        "Each feature multiplies the baseline's odds.",
        fraudWaterfall(reply.explanation),
        sentences(reply.explanation.reasons),
      ),
  },
  delivery: {
    path: "/try/delivery",
    makeForm: orderForm,
    draw: (reply) =>
      answered(
        reply,
        deliveryVerdict(reply),
        "From the baseline to this estimate.",
        deliveryWaterfall(reply.explanation, reply.unit),
      ),
  },
  support: {
    path: "/route/support",
    makeForm: messageForm,
    draw: (reply) =>
      answered(
        reply,
        [
          verdict(reply.label, reply.unsure && badge("warn", "Unsure")),
          bars(
            [reply, ...reply.runners_up].map(({ label, probability }) => [
              label,
              probability,
              percent(probability),
            ]),
          ),
        ],
        "The words that counted most for this queue.",
        wordsWaterfall(reply.explanation),
      ),
  },
};

export async function tryPage({ rest }) {
  const name = MODEL_NAMES.includes(rest[0]) ? rest[0] : "fraud";
  const { path, makeForm, draw } = TRIALS[name];
  const card = await get(`/models/${name}`);
  const { title, fields, read } = makeForm(card);
  const entry = form({ oninput: () => answer.refresh() }, () => answer.refresh(), el("div.fields", fields));
  const answer = region(async () => {
    const blank = entry.querySelector(":invalid");
    if (!blank) return draw(await post(path, read()));
    return el(
      "div.panel",
      empty(
        `Fill in “${blank.closest(".field").firstChild.textContent}”`,
        "The answer appears here as you type.",
      ),
    );
  });
  answer.classList.add("follows");
  const note = `Version ${card.version}${card.demo ? ", a demo model" : ""}`;
  return [
    heading("h1", "Try", "Change a value and watch the answer move. Nothing here is recorded."),
    tabs(
      "Model",
      name,
      MODEL_NAMES.map((model) => [model, capital(model), address(`try/${model}`)]),
    ),
    el("div.columns.form-first", panel({ title, note, actions: [button("Reset", redraw)] }, entry), answer),
  ];
}
