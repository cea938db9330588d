// A view is named by the address after "#", so that each can be bookmarked and Back works.

import { queryOf } from "./api.js";
import { el } from "./dom.js";

export const address = (path, query) => `#/${path}${queryOf(query)}`;

export function current() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split("?");
  const [page, ...rest] = path.split("/");
  return { page, rest, query: Object.fromEntries(new URLSearchParams(query)) };
}

export const redraw = () => dispatchEvent(new HashChangeEvent("hashchange"));

export function go(target) {
  if (location.hash === target) {
    history.replaceState(null, "");
    redraw();
  } else location.hash = target;
}

export const link = (text, href) => el("a", { href }, text);
export const linkButton = (text, href) => el("a.button", { href }, text);

/** Links to sibling views, each `[key, text, href]`, with `chosen` marked. */
function switcher(style, label, chosen, choices) {
  return el(
    `nav.${style}`,
    { "aria-label": label },
    choices.map(([key, text, href]) => el("a", { href, "aria-current": key === chosen && "page" }, text)),
  );
}

export const tabs = (label, chosen, choices) => switcher("tabs", label, chosen, choices);
export const segments = (label, chosen, choices) => switcher("segments", label, chosen, choices);
