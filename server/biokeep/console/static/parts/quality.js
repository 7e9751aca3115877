import { multipart, post } from "../lib/api.js";
import { badge } from "./widgets.js";

export const detect = (gallery, face, choice) =>
  post("/v1/detect", multipart({ face, gallery, face_choice: choice }));

export const qualityBadge = (score) =>
  badge(`Quality ${score}`, score >= 60 ? "good" : score >= 30 ? "warn" : "bad");

/** What to tell the person in front of the camera. */
export function adviceOn({ faces }) {
  const face = faces.find((each) => each.chosen);
  if (!face)
    return { tone: "bad", text: faces.length ? "Several faces are in view." : "No face is in view." };
  const { score, usable, advice } = face.quality;
  if (!advice.length) return { tone: "good", text: "Good picture.", score };
  return { tone: usable ? "warn" : "bad", text: advice.slice(0, 2).join(" "), score };
}
