import { get } from "../lib/api.js";
import { field, select } from "./forms.js";

export const formats = async () => (await get("/v1/records/formats")).formats;

const choices = (listed) => listed.map(({ id, title }) => [id, title]);

/** Choices of the format to write, among those that can hold one of `kinds`. */
export function targetFields(name, all, kinds, chosen) {
  const fitting = all.filter((format) => format.kinds.some((kind) => kinds.includes(kind)));
  const isWrapper = (id) => all.find((format) => format.id === id)?.kinds.length > 1;
  const plain = fitting.filter((format) => !isWrapper(format.id));
  const inner = field("Format inside", select("inner", [["", "Its usual one"], ...choices(plain)]));
  const outer = select(name, choices(fitting), chosen);
  const fit = () => (inner.hidden = inner.querySelector("select").disabled = !isWrapper(outer.value));
  outer.addEventListener("change", fit);
  fit();
  return [field("Format", outer), inner];
}
