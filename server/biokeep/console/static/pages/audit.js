import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { exactlyWhen, fromLocalInput, number } from "../lib/words.js";
import { field, form, input, select } from "../parts/forms.js";
import { download } from "../parts/pictures.js";
import { verdict } from "../parts/verdict.js";
import { button, card, empty, later, notice, paged, table } from "../parts/widgets.js";

const PAGE_SIZE = 25;
// Verifying reads every entry, on the cores that doors need.
const VERIFIED_UNASKED = 10_000;
const ACTIONS = {
  "": "Any",
  enroll: "Enrolments",
  "enroll.refused": "Refused enrolments",
  verify: "Verifications",
  identify: "Searches",
  "door.decide": "Door decisions",
  "subject.read": "Subjects read",
  "sample.read": "Pictures read",
  "subject.update": "Subjects changed",
  "subject.export": "Subjects exported",
  "subject.merge": "Subjects merged",
  "subject.erase": "Subjects erased",
  "template.learn": "Samples learned",
  "gallery.update": "Settings changed",
  "gallery.import": "Imports",
  "gallery.export": "Gallery exports",
  "access.update": "Doors and schedules changed",
  "apikey.create": "Keys created",
  "apikey.revoke": "Keys revoked",
  "console.sign_in": "Sign-ins",
};

export default async function audit({ me, galleries, actions }) {
  const wholeSite = me.galleries === null;
  const keys = wholeSite ? (await get("/v1/apikeys")).keys : [];
  const labels = new Map(keys.map(({ id, label }) => [id, label]));
  const listing = h("div");
  let length;
  let filter = { gallery: wholeSite ? null : galleries[0]?.name };

  const row = ({ seq, at, action, actor, subject_id, details }) => [
    seq,
    h("span.unbroken", exactlyWhen(at)),
    h("code", action),
    h("span.actor", labels.get(actor) || actor),
    subject_id && h("span.unbroken", `No. ${subject_id}`),
    h(
      "span.muted",
      Object.entries(details)
        .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
        .join(", "),
    ),
  ];

  async function page(after) {
    const { entries, next } = await get("/v1/audit", { ...filter, after, limit: PAGE_SIZE, order: "newest" });
    length ??= entries[0]?.seq;
    const headings = ["Entry", "Time", "Action", "By", "Subject", "Details"];
    return {
      next,
      content: entries.length
        ? table("Entries", headings, entries.map(row))
        : empty("audit", "No such entries", "Try a wider filter."),
    };
  }

  async function apply({ since, ...given }) {
    filter = { ...given, since: fromLocalInput(since) };
    fill(listing, await paged(page));
  }

  const filters = form(
    { submit: "Filter", kind: "plain", layout: "toolbar", act: apply },
    field("Action", select("action", ACTIONS)),
    field(
      "In gallery",
      select("gallery", [...(wholeSite ? [["", "Any"]] : []), ...galleries.map(({ name }) => [name, name])]),
    ),
    wholeSite &&
      field("By key", select("actor", [["", "Any"], ...keys.map(({ id, label }) => [id, label || id])])),
    field("Since", input("since", { type: "datetime-local" })),
  );

  fill(
    actions,
    button("Export", () => download("GET", "/v1/audit/export", { query: filter }, "audit.jsonl"), {
      glyph: "download",
    }),
  );
  await apply(filter);
  return [wholeSite && verification(length), card(null, filters, listing)];
}

function verification(length) {
  if (length <= VERIFIED_UNASKED) return later(chain);
  const offer = notice(
    "neutral",
    h("p", `Not verified yet. Checking the chain reads all ${number(length)} entries, which takes a while.`),
    button("Verify the chain", () => offer.replaceWith(later(chain))),
  );
  return offer;
}

async function chain() {
  const { intact, entries, checkpoint, problems } = await get("/v1/audit/verify");
  if (!intact)
    return verdict("bad", "The log has been tampered with, or is damaged", problems.slice(0, 5).join("; "));
  const note = `All ${number(entries)} entries follow from one another. Keep this checkpoint elsewhere, to show later that none was cut off: `;
  return verdict("good", "The chain is intact", note, h("code", checkpoint));
}
