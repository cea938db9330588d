// The policy's allow and block lists.

import { button, field, form, select } from "../parts/controls.js";
import { el, fill } from "../parts/dom.js";
import { capital, count } from "../parts/format.js";
import { badge, column, numeric, panel, table } from "../parts/widgets.js";

const MOST_SHOWN = 8;
const TONES = { block: "bad", allow: "good" };
const LISTS = Object.keys(TONES);

/** `read` gives the lists only once they are edited: they can be long, and a list left out is kept. */
export function listsEditor(policy, edited) {
  const saved = LISTS.flatMap((list) =>
    Object.entries(policy[list]).flatMap(([kind, values]) => values.map((value) => ({ list, kind, value }))),
  );
  let entries = saved;
  const shown = el("div.stack.tight");
  const sought = el("input", {
    name: "value",
    required: true,
    maxlength: 200,
    autocomplete: "off",
    oninput: draw,
  });

  function change(changed) {
    entries = changed;
    draw();
    edited();
    sought.focus();
  }

  function draw() {
    const matching = entries.filter(({ value }) => value.includes(sought.value));
    const columns = [
      column("List", ({ list }) => badge(TONES[list], capital(list))),
      column("Entry", ({ kind, value }) => [el("div.muted.small", kind), value]),
      numeric(el("span.unseen", "Remove"), (entry) =>
        button("Remove", () => change(entries.filter((other) => other !== entry))),
      ),
    ];
    fill(
      shown,
      matching.length > 0 && table("Listed entries", columns, matching.slice(0, MOST_SHOWN)),
      matching.length > MOST_SHOWN &&
        el("p.muted.small", `${count(matching.length - MOST_SHOWN)} more. Type a value to find it.`),
    );
  }

  function add(entry) {
    const value = entry.value.trim();
    sought.value = "";
    change([
      { ...entry, value },
      ...entries.filter((other) => other.kind !== entry.kind || other.value !== value),
    ]);
  }

  function valuesByKind(list) {
    const kinds = Map.groupBy(
      entries.filter((entry) => entry.list === list),
      ({ kind }) => kind,
    );
    return Object.fromEntries([...kinds].map(([kind, own]) => [kind, own.map(({ value }) => value)]));
  }

  draw();
  const adding = form(
    {},
    add,
    el(
      "div.fields",
      field(
        "List",
        select(
          LISTS.map((list) => [list, capital(list)]),
          "block",
          { name: "list" },
        ),
      ),
      field(
        "Identifier",
        el("input", { name: "kind", value: "customer_id", required: true, pattern: "[a-z][a-z0-9_]*" }),
      ),
      field("Value", sought),
      el("button.button", "Add"),
    ),
  );
  return {
    node: panel({ title: "Lists", note: "A list decides whatever the probability." }, adding, shown),
    read: () =>
      entries === saved ? {} : Object.fromEntries(LISTS.map((list) => [list, valuesByKind(list)])),
  };
}
