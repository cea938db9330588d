// Signs in, draws the frame, and shows the page that the address names.

import { decisionsPage } from "./pages/decisions.js";
import { deliveryPage } from "./pages/delivery.js";
import { modelsPage } from "./pages/models.js";
import { overviewPage } from "./pages/overview.js";
import { policyPage } from "./pages/policy.js";
import { askForKey, brand } from "./pages/sign_in.js";
import { trainPage } from "./pages/train.js";
import { tryPage } from "./pages/try.js";
import { hasKey, may, signIn, signOut } from "./parts/api.js";
import { confirmed, region, toasts } from "./parts/controls.js";
import { el, fill } from "./parts/dom.js";
import { capital } from "./parts/format.js";
import { icon } from "./parts/icons.js";
import { address, current } from "./parts/navigation.js";
import { empty, heading } from "./parts/widgets.js";

const PAGES = [
  { name: "overview", needs: "monitor", draw: overviewPage },
  { name: "try", needs: "try", draw: tryPage },
  { name: "decisions", needs: "read_decisions", draw: decisionsPage },
  { name: "models", needs: "read_models", draw: modelsPage },
  { name: "train", needs: "train", draw: trainPage },
  { name: "policy", needs: "read_decisions", draw: policyPage },
  { name: "delivery", needs: "monitor", draw: deliveryPage },
];

const account = await (hasKey() ? signIn().catch((error) => askForKey(error.message)) : askForKey());
const allowed = PAGES.filter(({ needs }) => may(needs));
const nav = el("nav", { "aria-label": "Pages" });
const main = el("main.page", { tabindex: -1 });
const hasUnsavedEdits = () => main.querySelector("[data-unsaved]") !== null;

async function nothingHere() {
  const text = allowed.length
    ? `There is no such page for the role ${account.role}.`
    : `A ${account.role} key is for programs. Sign in with an ops, compliance or admin key.`;
  return [heading("h1", "Not available"), el("div.panel", empty("Nothing to show", text))];
}

function show() {
  const route = current();
  const page = route.page ? allowed.find(({ name }) => name === route.page) : allowed[0];
  document.title = `${capital(page?.name ?? "not available")} · Plainscore`;
  fill(
    nav,
    allowed.map(({ name }) =>
      el(
        "a",
        { href: address(name), "aria-current": name === page?.name && "page" },
        icon(name),
        capital(name),
      ),
    ),
  );
  fill(
    main,
    region(async () => (page?.draw ?? nothingHere)(route)),
  );
}

fill(
  document.body,
  el("button.button.skip", { onclick: () => main.focus() }, "Skip to the page"),
  el(
    "div.shell",
    el(
      "header.sidebar",
      brand(),
      nav,
      el(
        "div.account",
        el("p", el("strong", account.name), el("span", capital(account.role))),
        el("button", { onclick: signOut }, "Sign out"),
      ),
    ),
    main,
  ),
  toasts,
);
addEventListener("beforeunload", (event) => hasUnsavedEdits() && hasKey() && event.preventDefault());
addEventListener("hashchange", async ({ oldURL }) => {
  // A redraw has no old address.
  const mustAsk = oldURL && hasUnsavedEdits();
  if (mustAsk && !(await confirmed("Leave this page?", "Your edits are not saved.", "Leave")))
    return history.replaceState(null, "", oldURL);
  show();
  scrollTo(0, 0);
  main.focus({ preventScroll: true });
});
show();
