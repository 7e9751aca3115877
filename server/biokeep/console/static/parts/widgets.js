import { fill, h, present } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { sentence } from "../lib/words.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;

/** `kind` is primary, danger, quiet or plain. While `act` runs, the button is busy; its error is a toast. */
export function button(text, act, { kind = "plain", glyph, ...attributes } = {}) {
  const onclick = () => busy(node, act).catch((error) => toast(sentence(error.message), "bad"));
  const node = h(
    `button.button.${kind}`,
    { type: "button", onclick, ...attributes },
    glyph && icon(glyph),
    text,
  );
  return node;
}

export const iconButton = (glyph, name, act) =>
  button("", act, { kind: "quiet", glyph, "aria-label": name, title: name });

/** Not `disabled`, which would throw a keyboard's focus away. */
export async function busy(control, act) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  try {
    await act();
  } finally {
    control.ariaDisabled = null;
  }
}

export const linkButton = (text, href, kind = "plain") => h(`a.button.${kind}`, { href }, text);
export const subjectLink = (gallery, subject) =>
  h("a.name", { href: link("subject", gallery, subject) }, h("bdi", subject));

/** `tone` is good, warn, bad or neutral, here and below. */
export const badge = (text, tone = "neutral") => h(`span.badge.${tone}`, text);
export const notice = (tone, ...content) => h(`.notice.${tone}`, ...content);
export const muted = (...content) => h("p.muted", ...content);
export const actions = (...content) => h(".actions", ...content);

/** The server marks commands with backticks. */
export const withCode = (text) => text.split("`").map((piece, at) => (at % 2 ? h("code", piece) : piece));

export const galleryNotices = ({ notices }) => notices.map((text) => notice("warn", h("p", withCode(text))));

export function toast(text, tone = "good") {
  const node = h(`.toast.${tone}`, text);
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), TOAST_MS);
}

export function card(title, ...content) {
  const [heading, ...tools] = [title].flat();
  return h("section.card", heading && h("header", h("h2", heading), actions(tools)), content);
}

export function empty(glyph, title, text, ...offers) {
  return h(".empty", icon(glyph), h("h2", title), muted(text), offers.length > 0 && actions(offers));
}

export const loading = () =>
  h(".loading", { role: "status", "aria-label": "Loading" }, h("span"), h("span"), h("span"));

export function problem(error, retry) {
  const advice = error.problem?.advice ?? [];
  const unsaid = advice.filter((each) => !error.message.includes(each));
  const text = h("p", withCode([sentence(error.message), ...unsaid].join(" ")));
  return h(".notice.bad", { role: "alert" }, text, retry && button("Try again", () => retry()));
}

/** Stands in for what `load` will give, or for its error. */
export function later(load) {
  const node = h(".stack");
  const attempt = async () => {
    fill(node, loading());
    fill(node, await load().catch((error) => problem(error, attempt)));
  };
  attempt();
  return node;
}

export function table(name, headings, rows) {
  const head = h(
    "tr",
    present(headings).map((text) => h("th", { scope: "col" }, text)),
  );
  const grid = h("table", h("thead", head), h("tbody", rows.map(tableRow)));
  return h(".table", { tabindex: 0, role: "region", "aria-label": name }, grid);
}

export const tableRow = (cells) =>
  h(
    "tr",
    cells.map((cell) => h("td", [cell])),
  );
export const actionsHeading = () => h("span.unseen", "Actions");

export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.filter(Boolean).map(([name, value]) => [h("dt", name), h("dd", [value])]),
  );
}

export const stat = (name, value, note) =>
  h(".stat", h("span.muted", name), h("strong", value), note && h("span.muted", note));

/** `load(after)` gives `{ content, next }` for one page of a listing. */
export async function paged(load) {
  const node = h(".stack");
  async function turn(trail, pressed) {
    const { content, next } = await load(trail.at(-1));
    const back = button("Previous", () => turn(trail.slice(0, -1), 0), { disabled: trail.length === 1 });
    const on = button("Next", () => turn([...trail, next], 1), { disabled: next === null });
    const pager = h(".pager", h("span.muted", `Page ${trail.length}`), back, on);
    fill(node, content, (trail.length > 1 || next !== null) && pager);
    if (pressed !== undefined) (pressed ? [on, back] : [back, on]).find((each) => !each.disabled)?.focus();
  }
  await turn([0]);
  return node;
}
