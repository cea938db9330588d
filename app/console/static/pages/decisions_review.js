// The orders held for review, oldest first, to be worked through from the keyboard.

import { fraudVerdict, warnings } from "../parts/answers.js";
import { get } from "../parts/api.js";
import { button, field, region, toast } from "../parts/controls.js";
import { el, fill, uniqueId } from "../parts/dom.js";
import { count, moment, percent } from "../parts/format.js";
import { address, go, linkButton } from "../parts/navigation.js";
import { fraudWaterfall } from "../parts/waterfall.js";
import { badge, empty, heading, panel, sentences } from "../parts/widgets.js";
import { orderName, override } from "./decisions_one.js";

const AT_ONCE = 50;
// The service counts no further.
const MOST_COUNTED = 10_000;
const PAST = { approve: "approved", decline: "declined" };

// These outlast the page, so that a reviewer comes back from a full record to the same order and note.
let lastChosen = { id: null, position: 0 };
const notes = new Map();

const key = (name) => el("kbd", name);

function workbench(orders, waiting, reload) {
  let selected = 0;
  let settling = false;
  const list = el("ul.queue", {
    role: "listbox",
    tabindex: 0,
    "aria-label": "Orders waiting",
    onkeydown: onKey,
  });
  const tally = el("span");
  const [title, detail] = [el("div"), el("div.stack")];
  const note = el("input", {
    maxlength: 1000,
    oninput: () => notes.set(orders[selected].id, note.value),
    onkeydown: (event) => ["Enter", "Escape"].includes(event.key) && list.focus(),
  });
  const approve = button(["Approve", key("A")], () => settle("approve"), ".good");
  const decline = button(["Decline", key("D")], () => settle("decline"), ".bad");
  const opened = () => address(`decisions/${orders[selected].id}`);

  function option(order, i) {
    return el(
      "li",
      { id: uniqueId(), role: "option", "aria-selected": String(i === selected), onclick: () => choose(i) },
      el("div", el("strong", orderName(order)), el("span.muted.small", moment(order.recorded_at))),
      badge("warn", percent(order.probability)),
    );
  }

  function choose(position) {
    selected = Math.max(0, Math.min(position, orders.length - 1));
    const order = orders[selected];
    lastChosen = { id: order.id, position: selected };
    note.value = notes.get(order.id) ?? "";
    fill(tally, `${count(waiting)}${waiting >= MOST_COUNTED ? "+" : ""} waiting`);
    fill(list, orders.map(option));
    list.setAttribute("aria-activedescendant", list.children[selected].id);
    list.children[selected].scrollIntoView({ block: "nearest" });
    fill(
      title,
      heading(
        "h2",
        `Order ${orderName(order)}`,
        order.customer_id && `Customer ${order.customer_id}`,
        linkButton("Full record", opened()),
      ),
    );
    fill(
      detail,
      fraudVerdict(order),
      warnings(order),
      sentences(order.explanation.reasons),
      fraudWaterfall(order.explanation),
    );
  }

  async function settle(choice) {
    if (settling) return;
    settling = true;
    const order = orders[selected];
    await override(order, choice, note.value.trim()).finally(() => (settling = false));
    toast(`Order ${orderName(order)} was ${PAST[choice]}.`);
    // The selection may have moved while the request ran.
    const shown = orders[selected];
    orders = orders.filter((other) => other !== order);
    waiting -= 1;
    if (!orders.length) return reload();
    choose(shown === order ? selected : orders.indexOf(shown));
    list.focus({ preventScroll: true });
  }

  function onKey(event) {
    const move = (by) => () => choose(selected + by);
    // A key that is held down must not settle the orders behind this one.
    const once = (control) => () => event.repeat || control.click();
    const action = {
      j: move(1),
      arrowdown: move(1),
      k: move(-1),
      arrowup: move(-1),
      home: move(-Infinity),
      end: move(Infinity),
      a: once(approve),
      d: once(decline),
      n: () => note.focus(),
      enter: () => go(opened()),
    }[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  const stillWaiting = orders.findIndex(({ id }) => id === lastChosen.id);
  choose(stillWaiting < 0 ? lastChosen.position : stillWaiting);
  requestAnimationFrame(() => list.focus({ preventScroll: true }));
  const keys = el(
    "p.muted.small.keys",
    key("J"),
    " ",
    key("K"),
    " move · ",
    key("N"),
    " note · ",
    key("Enter"),
    " full record",
  );
  return el(
    "div.columns.form-first",
    panel({ title: tally, note: "Oldest first." }, list, keys),
    el("div.panel.stack", title, el("div.settling", field("Note", note), approve, decline), detail),
  );
}

export function reviewQueue() {
  const view = region(async () => {
    const { decisions, waiting } = await get("/review-queue", { limit: AT_ONCE });
    if (decisions.length) return workbench(decisions, waiting, () => view.refresh());
    return el("div.panel", empty("The queue is clear", "Orders that the policy holds for review wait here."));
  });
  return view;
}
