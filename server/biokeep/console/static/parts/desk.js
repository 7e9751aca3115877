import { fill, h } from "../lib/dom.js";
import { capture, withFileName } from "./capture.js";
import { form } from "./forms.js";
import { button, card } from "./widgets.js";

/**
 * What enrol, verify and identify share: samples on one side, and the answer on the other.
 * `act` turns the form's values and the samples into that answer. An answer never outlasts what it is about.
 */
export function desk(context, { submit, waiting, before, after, act }) {
  const answer = h("section.card.answer", { "aria-label": "Result", "aria-live": "polite" }, waiting);
  let changes = 0;
  const forget = () => {
    changes += 1;
    fill(answer, waiting);
  };
  const samples = capture(context, forget);

  async function run(given) {
    const { fields, sent } = await samples.read();
    forget();
    const asked = changes;
    const content = await act(given, fields, sent).catch((error) =>
      Promise.reject(withFileName(error, sent)),
    );
    if (asked === changes) show(content);
  }

  function show(content) {
    fill(answer, content).scrollIntoView({ block: "nearest" });
  }

  function reset() {
    samples.clear();
    entry.reset();
  }

  const entry = form(
    { submit, layout: "long", act: run, beside: button("Clear", reset, { kind: "quiet" }) },
    before,
    samples.node,
    after,
  );
  entry.addEventListener("input", forget);
  return { node: h(".columns", card(null, entry), answer), show, reset };
}
