import { h } from "../lib/dom.js";
import { number } from "../lib/words.js";

/** Columns of `{ name, parts: { tone: count } }`, stacked. */
export function histogram(title, axis, columns) {
  const total = ({ parts }) => Object.values(parts).reduce((sum, each) => sum + each, 0);
  const tallest = Math.max(1, ...columns.map(total));
  const spoken = columns.filter(total).map((column) => `${column.name}: ${total(column)}`);
  const draw = (column) => {
    const pieces = Object.entries(column.parts).filter(([, size]) => size);
    const bars = pieces.map(([tone, size]) =>
      h(`span.bar.${tone}`, { style: { height: `${(85 * size) / tallest}%` } }),
    );
    return h(
      ".column",
      h(".bars", total(column) > 0 && number(total(column)), bars),
      h("span.tick", column.name),
    );
  };
  const chart = h(
    ".chart",
    { role: "img", "aria-label": `${title}. ${spoken.join(", ")}` },
    columns.map(draw),
  );
  return h("figure", chart, h("figcaption.hint", axis));
}
