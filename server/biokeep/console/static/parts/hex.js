import { fill, h } from "../lib/dom.js";
import { number } from "../lib/words.js";
import { button } from "./widgets.js";

const ROW = 16;
const WINDOW = 32 * ROW;

const hex = (value, digits) => value.toString(16).padStart(digits, "0");
const printable = (byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : "·");

/** A window on the bytes, with the first byte of each finding marked. `reveal(offset)` moves to one. */
export function hexView(bytes, findings) {
  const marks = Map.groupBy(findings, ({ offset }) => Math.min(offset, bytes.length - 1));
  const lines = h("pre.hex", { tabindex: 0, role: "region", "aria-label": "Bytes" });
  const range = h("span.muted");
  let start = 0;
  const back = button("Earlier", () => show(start - WINDOW));
  const on = button("Later", () => show(start + WINDOW));

  function cell(offset) {
    if (offset >= bytes.length) return "  ";
    const here = marks.get(offset);
    if (!here) return hex(bytes[offset], 2);
    const tone = here.some(({ severity }) => severity === "error") ? "bad" : "warn";
    const title = here.map(({ path, message }) => `${path}: ${message}`).join("\n");
    return h(`mark.${tone}`, { title, tabindex: -1, "data-offset": offset }, hex(bytes[offset], 2));
  }

  function line(first) {
    const cells = Array.from({ length: ROW }, (_, at) => [at === ROW / 2 ? "  " : " ", cell(first + at)]);
    const text = Array.from(bytes.subarray(first, first + ROW), printable).join("");
    return [h("span.muted", hex(first, 6)), " ", cells, "  ", h("span.muted", text), "\n"];
  }

  function show(from) {
    start = from;
    const end = Math.min(start + WINDOW, bytes.length);
    fill(
      lines,
      Array.from({ length: Math.ceil((end - start) / ROW) }, (_, at) => line(start + at * ROW)),
    );
    range.textContent = `Bytes ${number(start)} to ${number(end - 1)} of ${number(bytes.length)}`;
    back.disabled = start === 0;
    on.disabled = end === bytes.length;
  }

  function reveal(offset) {
    const last = Math.min(offset, bytes.length - 1);
    show(last - (last % WINDOW));
    lines.querySelector(`[data-offset="${last}"]`).focus();
  }

  show(0);
  return { node: h(".stack", lines, bytes.length > WINDOW && h(".pager", range, back, on)), reveal };
}
