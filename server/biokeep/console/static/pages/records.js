import { blob, multipart, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, label } from "../lib/words.js";
import { formats, targetFields } from "../parts/formats.js";
import { dropZone, field, form, select } from "../parts/forms.js";
import { hexView } from "../parts/hex.js";
import { download, frame } from "../parts/pictures.js";
import { verdict } from "../parts/verdict.js";
import { badge, button, card, facts, later, muted, notice, table } from "../parts/widgets.js";

const LEGEND = "Endings are red circles, bifurcations blue squares, and cores and deltas purple.";
const SEVERITIES = { error: "bad", warning: "warn" };
const UNSHOWN = ["format", "title", "representations", "unreadable"];

export default async function records() {
  const all = await formats();
  const report = h(".slot");
  let file;
  const examine = () =>
    file &&
    fill(
      report,
      later(() => inspect(file, reading.value, all)),
    );
  const reading = select(null, [["", "Tell by its bytes"], ...all.map(({ id, title }) => [id, title])], "", {
    onchange: examine,
  });
  const take = ([chosen]) => {
    file = chosen;
    examine();
  };
  const zone = dropZone(
    "Drop or choose a record",
    "ISO/IEC 19794 and 39794, INCITS, ICAO, PIV, CBEFF, NIST or WSQ",
    take,
  );
  return [
    h(
      ".card.intake",
      zone,
      field("Read it as", reading, "Card minutiae have no header, so they need this. Nothing is stored."),
    ),
    report,
  ];
}

async function inspect(record, format, all) {
  const body = (more) => multipart({ record, format, ...more });
  const checked = await post("/v1/records/validate", body());
  const hex = hexView(new Uint8Array(await record.arrayBuffer()), checked.findings);
  const described = checked.format && (await post("/v1/records/inspect", body()));
  const bytes = [findings(checked.findings, hex.reveal), card("Bytes", hex.node)];
  if (!described)
    return [
      verdict("bad", "This file cannot be read", `${record.name}, ${count(record.size, "byte")}.`),
      bytes,
    ];
  const summary = `${record.name}: ${described.title}, ${count(record.size, "byte")}.`;
  const title = !checked.valid
    ? "The record has errors"
    : checked.findings.length
      ? "Valid, with remarks"
      : "Valid record";
  return [
    verdict(checked.valid ? "good" : "bad", title, summary),
    described.unreadable.map((reason) => notice("warn", `A part cannot be read: ${reason}`)),
    h(
      ".inspector",
      described.representations.length > 0 && samples(described, body),
      h(".stack", bytes, header(described), convert(described, body, all)),
    ),
  ];
}

function findings(found, reveal) {
  const row = ({ severity, path, offset, message }) => [
    badge(label(severity), SEVERITIES[severity]),
    [h("code", path), h("p", message)],
    button(`Byte ${offset}`, () => reveal(offset)),
  ];
  return (
    found.length > 0 &&
    card(count(found.length, "finding"), table("Findings", ["Severity", "Field", "Where"], found.map(row)))
  );
}

function samples({ representations }, body) {
  const shown = h(".stack");
  const show = (index) => {
    const sample = representations[index];
    const picture = frame(`The record's ${label(sample.kind).toLowerCase()}`, () =>
      blob("POST", "/v1/records/render", { body: body({ index }) }),
    );
    fill(shown, picture, sample.kind === "minutiae" && h("p.hint", LEGEND), fields(sample));
  };
  const choices = representations.map(({ kind }, at) => [
    at,
    `${at + 1} of ${representations.length}: ${label(kind)}`,
  ]);
  show(0);
  return card(
    "Sample",
    choices.length > 1 &&
      field("Show", select(null, choices, 0, { onchange: (event) => show(event.target.value) })),
    shown,
  );
}

function header(described) {
  const own = Object.entries(described).filter(([name, value]) => !UNSHOWN.includes(name) && value);
  return own.length > 0 && card("Header", fields(Object.fromEntries(own)));
}

const isNested = (value) => value !== null && typeof value === "object";

function text(value) {
  if (value === null || value === "" || value?.length === 0) return "None";
  if (Array.isArray(value)) return value.map(text).join(", ");
  if (isNested(value))
    return Object.entries(value)
      .map(([name, each]) => `${name} ${text(each)}`)
      .join(", ");
  return typeof value === "number" ? String(Number(value.toFixed(2))) : String(value);
}

/** Plain fields as a list, and each list of like things, such as minutiae, as a table. */
function fields(record) {
  const given = Object.entries(record).filter(([, value]) => text(value) !== "None");
  const groups = Object.groupBy(given, ([, value]) =>
    Array.isArray(value) && value[0]?.constructor === Object ? "tables" : "plain",
  );
  const listing = ([name, items]) => {
    const columns = [...new Set(items.flatMap(Object.keys))];
    const rows = items.map((item) => columns.map((column) => text(item[column] ?? null)));
    return h(
      "details",
      h("summary", `${label(name)} (${items.length})`),
      table(label(name), columns.map(label), rows),
    );
  };
  return [
    facts((groups.plain ?? []).map(([name, value]) => [label(name), text(value)])),
    groups.tables?.map(listing),
  ];
}

function convert({ representations }, body, all) {
  const kinds = representations.map(({ kind }) => kind);
  const act = (given) => download("POST", "/v1/records/convert", { body: body(given) });
  const note = muted("You are told of anything that the new format cannot hold.");
  return (
    kinds.length > 0 &&
    card("Convert", form({ submit: "Convert and download", act }, targetFields("to", all, kinds), note))
  );
}
