import { signIn } from "../parts/api.js";
import { field, form } from "../parts/controls.js";
import { el, fill } from "../parts/dom.js";
import { heading, notice } from "../parts/widgets.js";

const ICON = new URL("../icon.svg", import.meta.url).href;

export const brand = () =>
  el("div.brand", el("img", { src: ICON, alt: "", width: 28, height: 28 }), "Plainscore");

/** Asks for a key until one is accepted, and resolves to its account. */
export function askForKey(problem) {
  const key = el("input", {
    type: "password",
    required: true,
    autocomplete: "current-password",
    pattern: "\\s*[ -~]+\\s*",
  });
  const refusal = el("div", problem && notice("bad", problem));
  return new Promise((resolve) => {
    const submit = () =>
      signIn(key.value.trim()).then(resolve, (error) => {
        fill(
          refusal,
          notice("bad", error.status === 401 ? "That key is not known, or has been revoked." : error.message),
        );
        key.select();
      });
    document.title = "Sign in · Plainscore";
    fill(
      document.body,
      el(
        "main.sign-in",
        brand(),
        el(
          "div.panel",
          form(
            {},
            submit,
            heading("h1", "Sign in", "Your key decides what you can see and do."),
            field("API key", key, "It is kept until you close this tab."),
            refusal,
            el("button.button.primary", "Sign in"),
          ),
        ),
      ),
    );
    key.focus();
  });
}
