import { fill, h } from "../lib/dom.js";
import { openCamera } from "./camera.js";
import { dropZone } from "./forms.js";
import { Sample } from "./sample.js";
import { button } from "./widgets.js";

/** Gathers samples from files and the camera. `changed` is told whenever they change. */
export function capture({ gallery, signal }, changed) {
  let samples = [];
  let camera = null;
  const tray = h(".tiles");
  const live = h(".slot");

  function set(now) {
    samples = now;
    fill(
      tray,
      samples.map((sample) => sample.node),
    );
    changed();
  }

  function add(file) {
    const sample = new Sample(gallery.name, file, () => set(samples.filter((each) => each !== sample)));
    set([...samples, sample]);
  }

  async function startCamera() {
    const closed = () => {
      camera = null;
      fill(live);
      start.hidden = false;
    };
    camera = await openCamera({ gallery: gallery.name, signal, taken: add, closed });
    fill(live, camera.node).querySelector("button").focus();
    start.hidden = true;
  }

  /**
   * The request's fields, and the samples in them. With none gathered, the camera takes one for this
   * request alone, so that the next person is never judged on it.
   */
  async function read() {
    if (!samples.length && !camera) throw new Error("add a picture or a record first, or start the camera");
    const sent = samples.length ? samples : [new Sample(gallery.name, await camera.picture())];
    const fields = {};
    for (const sample of sent) {
      await sample.ready;
      if (!sample.kind) throw new Error(`remove ${sample.file.name}, which cannot be read`);
      (fields[sample.kind] ??= []).push(await sample.upload());
    }
    return { fields, sent };
  }

  const start = button("Use the camera", startCamera, { glyph: "camera", kind: "source" });
  const files = dropZone(
    "Drop or choose files",
    "Faces, fingers and records",
    (chosen) => chosen.forEach(add),
    { multiple: true },
  );
  const node = h(".stack", live, h(".sources", files, start), tray);
  return { node, read, clear: () => set([]) };
}

/** An error's `face[0]` becomes the name of that file. */
export function withFileName(error, sent) {
  const name = (whole, kind, at) => `in ${sent.filter((each) => each.kind === kind)[at]?.file.name ?? whole}`;
  error.message = error.message.replace(/^(face|finger|record)\[(\d+)\]/, name);
  return error;
}
