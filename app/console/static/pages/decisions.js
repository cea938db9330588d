// Find an order or a customer in the record.

import { decisionBadge, outcomeText } from "../parts/answers.js";
import { get, may, queryOf, request } from "../parts/api.js";
import { button, field, form, paged, select } from "../parts/controls.js";
import { el } from "../parts/dom.js";
import { moment, orderClock, percent, rounded } from "../parts/format.js";
import { address, go, link, linkButton, tabs } from "../parts/navigation.js";
import { badge, column, empty, heading, numeric, table } from "../parts/widgets.js";
import { decisionPage, orderName } from "./decisions_one.js";
import { reviewQueue } from "./decisions_review.js";

const PAGE = 25;
const SHOWN = [
  ["", "Everything"],
  ["fraud", "Fraud decisions"],
  ["approve", "Approved"],
  ["review", "Held for review"],
  ["decline", "Declined"],
  ["delivery", "Delivery promises"],
];

const COLUMNS = [
  column("Order", (each) => link(orderName(each), address(`decisions/${each.id}`))),
  column("Answer", (each) =>
    each.kind === "fraud"
      ? decisionBadge(each.decision)
      : badge("info", each.promise?.date ? `By ${orderClock(each.promise.date)}` : "No promise"),
  ),
  numeric("Score", (each) =>
    each.kind === "fraud" ? percent(each.probability) : `${rounded(each.estimate)} ${each.unit}`,
  ),
  column(
    "Customer",
    (each) =>
      each.customer_id && link(each.customer_id, address("decisions", { customer_id: each.customer_id })),
  ),
  column("Recorded", (each) => el("time", moment(each.recorded_at))),
  column("Outcome", outcomeText),
];

/** The start of a day on the reader's clock, `later` days after `date`. */
function midnight(date, later) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toJSON();
}

function filtersOf({ order_id, customer_id, show, from, to }) {
  const shown = { [show === "fraud" || show === "delivery" ? "kind" : "decision"]: show };
  return { order_id, customer_id, ...shown, since: from && midnight(from, 0), until: to && midnight(to, 1) };
}

async function download(filters) {
  const response = await request("GET", `/decisions/export${queryOf({ ...filters, format: "csv" })}`);
  const href = URL.createObjectURL(await response.blob());
  el("a", { href, download: "decisions.csv" }).click();
  URL.revokeObjectURL(href);
}

function search(query) {
  const filters = filtersOf(query);
  const box = (name, type) => el("input", { name, type, value: query[name] });
  const submit = (asked) =>
    go(
      address("decisions", {
        ...asked,
        order_id: asked.order_id.trim(),
        customer_id: asked.customer_id.trim(),
      }),
    );
  const nothing = () =>
    queryOf(filters)
      ? empty(
          "Nothing matches",
          "An order or a customer is found by its whole id.",
          linkButton("Clear the search", address("decisions")),
        )
      : empty(
          "The record is empty",
          "Every fraud decision and delivery promise is stored here before it is answered.",
        );
  return el(
    "div.panel.stack",
    form(
      { role: "search" },
      submit,
      el(
        "div.fields",
        field("Order", box("order_id", "search")),
        field("Customer", box("customer_id", "search")),
        field("Show", select(SHOWN, query.show, { name: "show" })),
        field("From", box("from", "date")),
        field("To", box("to", "date")),
        el("button.button.primary", "Search"),
      ),
    ),
    paged(async (cursor) => {
      const { decisions, next_cursor } = await get("/decisions", { ...filters, cursor, limit: PAGE });
      return {
        content: decisions.length ? table("Decisions found", COLUMNS, decisions) : nothing(),
        next: next_cursor,
      };
    }),
  );
}

export function decisionsPage({ rest: [view], query }) {
  if (view && view !== "review") return decisionPage(view);
  return [
    heading(
      "h1",
      "Decisions",
      "Every answer that was given, and why.",
      !view && may("audit") && button("Export CSV", () => download(filtersOf(query))),
    ),
    may("review") &&
      tabs("View", view, [
        [undefined, "Search", address("decisions")],
        ["review", "Review queue", address("decisions/review")],
      ]),
    view && may("review") ? reviewQueue() : search(query),
  ];
}
