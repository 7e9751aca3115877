import { get, request } from "../lib/api.js";
import { fill, h, pause } from "../lib/dom.js";
import { exactlyWhen, label } from "../lib/words.js";
import { badge, card, empty, subjectLink, table, tableRow } from "../parts/widgets.js";

const SHOWN = 100;
const RETRY_MS = 2000;
const REASONS = {
  replay: "The same sample was sent before",
  locked: "The door is locked down",
  not_live: "The reader saw no live person",
  bad_sample: "The sample was unusable",
  no_match: "Not recognised",
  throttled: "Too many failed tries",
  expired: "Their access has ended",
  no_access: "No rule lets them in",
  outside_schedule: "Outside their hours",
  no_card: "They have no card for the panel",
};

export default async function events({ actions, signal }) {
  const { events } = await get("/v1/events", { order: "newest", limit: SHOWN });
  const listing = table("Events", ["Time", "Door", "Decision", "Subject", "Reason"], events.map(cells));
  const rows = listing.querySelector("tbody");
  const none = empty("events", "No decisions yet", "Each one appears here the moment that a door makes it.");
  const holder = h("div", events.length ? listing : none);
  const state = h("span", { role: "status" }, badge("Connecting"));
  let after = events[0]?.id ?? 0;

  function add(event) {
    after = event.id;
    if (none.parentNode) fill(holder, listing);
    rows.prepend(tableRow(cells(event)));
    rows.firstChild.classList.add("fresh");
    rows.children[SHOWN]?.remove();
  }

  async function follow() {
    while (!signal.aborted) {
      try {
        const response = await request("GET", "/v1/events/stream", { query: { after }, signal });
        fill(state, badge("Live", "good"));
        await readEvents(response, add);
        fill(state, badge("Reconnecting", "warn"));
      } catch (error) {
        fill(state, badge(`Reconnecting: ${error.message}`, "warn"));
      }
      await pause(RETRY_MS);
    }
  }

  fill(actions, state);
  follow();
  return card(null, holder);
}

function cells({ timestamp, door, type, gallery, subject, reason }) {
  return [
    exactlyWhen(timestamp),
    door,
    type === "access.denied" ? badge("Denied", "bad") : badge("Granted", "good"),
    subject === null ? h("span.muted", "Unknown") : subjectLink(gallery, subject),
    reason && (REASONS[reason] ?? label(reason)),
  ];
}

/** EventSource cannot send the session's header. */
async function readEvents(response, take) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let piece; !(piece = await reader.read()).done;) {
    const lines = (pending + piece.value).split("\n");
    pending = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) take(JSON.parse(line.slice("data: ".length)));
  }
}
