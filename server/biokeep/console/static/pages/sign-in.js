import { ENDED, openSession } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { field, form, input } from "../parts/forms.js";
import { brand } from "../parts/shell.js";
import { card, notice, withCode } from "../parts/widgets.js";

const WHERE =
  "The server printed an admin key on its first start. To make another, run `biokeep apikey create --role admin`.";

export function signIn(signedIn) {
  const ended = sessionStorage.getItem(ENDED);
  sessionStorage.removeItem(ENDED);
  document.title = "Sign in · biokeep";

  async function act({ key }) {
    const pasted = /bk_\w+/.exec(key);
    if (!pasted) throw new Error("an API key starts with bk_");
    await openSession(pasted[0]);
    await signedIn();
  }

  const key = input("key", { type: "password", required: true, placeholder: "bk_…" });
  return h(
    "main.gate",
    brand(),
    card(
      null,
      h("h1", "Sign in"),
      ended && notice("warn", "Your session has ended. Sign in to go on."),
      form({ submit: "Sign in", act }, field("API key", key, withCode(WHERE))),
    ),
  );
}
