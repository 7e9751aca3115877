import { ApiError, resumeSession } from "./lib/api.js";
import { startRouter } from "./lib/router.js";
import { applyTheme } from "./lib/theme.js";
import { h } from "./lib/dom.js";
import { problem } from "./parts/widgets.js";

const app = document.getElementById("app");

async function start() {
  try {
    const me = await resumeSession();
    if (me) return startRouter(app, me);
    const { signIn } = await import("./pages/sign-in.js");
    app.replaceChildren(signIn(start));
    app.querySelector("input").focus();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    app.replaceChildren(h("main.gate", h("h1", "biokeep"), problem(error, start)));
  }
}

applyTheme();
start();
