// Fields and buttons, and what the user sees while a request runs or when it fails.

import { ApiError } from "./api.js";
import { el, fill, uniqueId } from "./dom.js";
import { notice } from "./widgets.js";

const TOAST_MS = 5000;
const SETTLE_MS = 80;

export const toasts = el("div.toasts", { role: "status" });

export function toast(text, tone = "plain") {
  const message = el(`p.${tone}`, text);
  fill(toasts, message);
  setTimeout(() => message.remove(), TOAST_MS);
}

function causeOf(error) {
  // Anything but the API's refusal is a fault in the console itself.
  if (!(error instanceof ApiError)) reportError(error);
  return error.message;
}

/** A labelled control. `shown` is what stands under the label, where that is more than the control. */
export function field(label, control, hint, shown = control) {
  control.id = uniqueId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return el(
    "div.field",
    el("label", { for: control.id }, label),
    shown,
    hint && el("span.hint", { id: `${control.id}-hint` }, hint),
  );
}

/** Choices are `[value, text]`. */
export function select(choices, chosen, attributes = {}) {
  return el(
    "select",
    attributes,
    choices.map(([value, text]) => el("option", { value, selected: value === chosen }, text)),
  );
}

export const numberBox = (value, attributes) =>
  el("input", { type: "number", step: "any", value, ...attributes });
export const numberIn = (box) => (box.value === "" ? null : box.valueAsNumber);

/** A number box, with a slider that moves it through the rising values `stops`. Blank is the far end. */
export function sliderField(label, box, stops, hint) {
  const slider = el("input", { type: "range", max: stops.length - 1, "aria-label": `${label}, slider` });
  function follow() {
    slider.value = Math.max(
      0,
      stops.findLastIndex((stop) => stop <= (numberIn(box) ?? Infinity)),
    );
    slider.ariaValueText = box.value || box.placeholder;
  }
  slider.addEventListener("input", () => (slider.ariaValueText = box.value = stops[slider.value]));
  box.addEventListener("input", follow);
  follow();
  const node = field(label, box, hint, el("div.slider", slider, box));
  node.classList.add("sliding");
  return node;
}

/** A button that ignores presses while its action runs, and says so if it fails. */
export function button(content, action, style = "") {
  const node = el(`button.button${style}`, { type: "button" }, content);
  node.addEventListener("click", async () => {
    if (node.ariaBusy) return;
    node.ariaBusy = "true";
    try {
      await action();
    } catch (error) {
      toast(causeOf(error), "bad");
    } finally {
      node.ariaBusy = null;
    }
  });
  return node;
}

export function form(attributes, submit, ...content) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit(Object.fromEntries(new FormData(event.target)));
  };
  return el("form.stack", { ...attributes, onsubmit }, content);
}

/** Resolves to whether the user agreed. */
export function confirmed(title, text, verb) {
  const dialog = el(
    "dialog",
    { "aria-label": title },
    el(
      "form.stack.tight",
      { method: "dialog" },
      el("h2", title),
      el("p.muted", text),
      el("div.row", el("button.button", "Cancel"), el("button.button.primary", { value: "yes" }, verb)),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export const skeleton = () => el("div.skeleton", { role: "progressbar", "aria-label": "Loading" });

export function failure(error, retry) {
  const mayPass = error.status === 0 || error.status >= 500;
  return notice("bad", el("div.heading", el("span", causeOf(error)), mayPass && button("Try again", retry)));
}

/**
 * A part of a page that `draw` fills, and fills again on `refresh`. One draw runs at a time, and the
 * last always starts after the last refresh, so a slow reply never overwrites a newer one.
 */
export function region(draw, retry) {
  const node = el("div.stack", skeleton());
  let running = false;
  let stale = false;
  node.refresh = async () => {
    stale = true;
    if (running) return;
    running = true;
    node.ariaBusy = "true";
    while (stale) {
      stale = false;
      fill(node, await draw().catch((error) => failure(error, retry ?? node.refresh)));
      if (stale) await new Promise((resolve) => setTimeout(resolve, SETTLE_MS));
    }
    running = false;
    node.ariaBusy = null;
  };
  node.refresh();
  return node;
}

/** One page of a list at a time. `load(cursor)` gives its `content` and the `next` cursor, or null. */
export function paged(load) {
  const cursors = history.state?.cursors ?? [];
  const turn = (move) => () => {
    move();
    history.replaceState({ cursors }, ""); // Back then returns to this page of the list.
    node.focus({ preventScroll: true });
    node.scrollIntoView({ block: "nearest" });
    return node.refresh();
  };
  const node = region(async () => {
    const { content, next } = await load(cursors.at(-1));
    return [
      content,
      el(
        "div.row",
        cursors.length > 0 &&
          button(
            "Previous",
            turn(() => cursors.pop()),
          ),
        next != null &&
          button(
            "Next",
            turn(() => cursors.push(next)),
          ),
      ),
    ];
  });
  node.tabIndex = -1;
  return node;
}
