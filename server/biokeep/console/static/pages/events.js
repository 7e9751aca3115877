import { get, request } from "../lib/api.js";
import { fill, h, pause } from "../lib/dom.js";
import { eventCells, eventTable } from "../parts/event-table.js";
import { badge, card, empty, tableRow } from "../parts/widgets.js";

const SHOWN = 100;
const RETRY_MS = 2000;

export default async function events({ actions, signal }) {
  const { events } = await get("/v1/events", { order: "newest", limit: SHOWN });
  const listing = eventTable(events);
  const rows = listing.querySelector("tbody");
  const none = empty("events", "No decisions yet", "Each one appears here the moment that a door makes it.");
  const holder = h("div", events.length ? listing : none);
  const state = h("span", { role: "status" }, badge("Connecting"));
  let after = events[0]?.id ?? 0;

  function add(event) {
    after = event.id;
    if (none.parentNode) fill(holder, listing);
    rows.prepend(tableRow(eventCells(event)));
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
