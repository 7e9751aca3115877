import { h } from "../lib/dom.js";
import { exactlyWhen, label } from "../lib/words.js";
import { badge, subjectLink, table } from "./widgets.js";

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

export const eventTable = (events) =>
  table("Events", ["Time", "Door", "Decision", "Subject", "Reason"], events.map(eventCells));

export function eventCells({ timestamp, door, type, gallery, subject, reason }) {
  return [
    exactlyWhen(timestamp),
    door,
    type === "access.denied" ? badge("Denied", "bad") : badge("Granted", "good"),
    subject === null ? h("span.muted", "Unknown") : subjectLink(gallery, subject),
    reason && (REASONS[reason] ?? label(reason)),
  ];
}
