import { fill, h, pause } from "../lib/dom.js";
import { sentence } from "../lib/words.js";
import { faceBoxes } from "./pictures.js";
import { adviceOn, detect, qualityBadge } from "./quality.js";
import { actions, button } from "./widgets.js";

const ADVICE_SIDE_PX = 640;
// Advice shares the server's cores with doors.
const REST_MS = 250;
const REFUSALS = {
  NotAllowedError: "the browser was not allowed to use the camera; allow it beside the address bar",
  NotFoundError: "no camera was found",
  NotReadableError: "the camera is in use by another program",
};

/** A live view with face boxes and advice. `taken` gets each picture; `closed` is told when it is off. */
export async function openCamera({ gallery, signal, taken, closed }) {
  const stream = await videoStream();
  const video = h("video", { playsinline: true, "aria-label": "Camera" });
  const overlay = h(".overlay");
  const advice = h(".notice.neutral", { role: "status" }, "Looking for a face…");
  const mark = h("span");

  function close() {
    stream.getTracks().forEach((track) => track.stop());
    closed();
  }

  function advise({ tone, text, score }) {
    advice.className = `notice ${tone}`;
    // A screen reader speaks every change.
    if (advice.textContent !== text) advice.textContent = text;
    fill(mark, score !== undefined && qualityBadge(score));
  }

  async function follow() {
    while (stream.active) {
      try {
        if (!document.hidden) {
          const detection = await detect(gallery, await still(video, ADVICE_SIDE_PX));
          fill(overlay, faceBoxes(detection));
          advise(adviceOn(detection));
        }
      } catch (error) {
        advise({ tone: "bad", text: sentence(error.message) });
      }
      await pause(REST_MS);
    }
  }

  video.muted = true;
  video.srcObject = stream;
  stream.getVideoTracks()[0].addEventListener("ended", close);
  signal.addEventListener("abort", close);
  if (signal.aborted) close();
  else await video.play();
  follow();
  const picture = async () => new File([await still(video)], "Camera picture");
  const controls = actions(
    button("Take picture", () => picture().then(taken), { glyph: "camera" }),
    button("Stop camera", close, { kind: "quiet" }),
    mark,
  );
  return { node: h(".stack", h(".frame.live", video, overlay), advice, controls), picture };
}

async function videoStream() {
  if (!navigator.mediaDevices) throw new Error("browsers offer the camera only over HTTPS, or on localhost");
  const video = { width: { ideal: 1280 }, height: { ideal: 720 }, facingMode: "user" };
  return navigator.mediaDevices.getUserMedia({ video }).catch((error) => {
    throw new Error(REFUSALS[error.name] ?? error.message);
  });
}

function still(video, longestSide = Infinity) {
  const scale = Math.min(1, longestSide / Math.max(video.videoWidth, video.videoHeight));
  const canvas = new OffscreenCanvas(video.videoWidth * scale, video.videoHeight * scale);
  canvas.getContext("2d").drawImage(video, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.92 });
}
