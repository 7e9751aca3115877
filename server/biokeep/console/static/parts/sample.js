import { filled } from "../lib/api.js";
import { fill, h, image } from "../lib/dom.js";
import { POSITIONS, sentence } from "../lib/words.js";
import { select } from "./forms.js";
import { faceBoxes, preview } from "./pictures.js";
import { adviceOn, detect, qualityBadge } from "./quality.js";
import { badge, iconButton } from "./widgets.js";

const KINDS = { face: "Face", finger: "Finger" };
const FACE_CHOICES = { "": "Which face?", largest: "The largest", center: "The central one" };
const RESOLUTIONS = [
  ["", "500 dpi, or its own"],
  ...[250, 300, 400, 512, 569, 600, 700, 1000].map((dpi) => [dpi, `${dpi} dpi`]),
];

/** One file on its way to the API. `kind` is the field that it goes in: face, finger or record. */
export class Sample {
  options = {};

  constructor(gallery, file, remove) {
    this.gallery = gallery;
    this.file = file;
    this.frame = h(".frame", { "aria-busy": "true" });
    this.notes = h(".notes");
    const name = h(
      "figcaption",
      h("span", { title: file.name }, file.name),
      iconButton("cross", `Remove ${file.name}`, remove),
    );
    this.node = h("figure.tile", this.frame, this.notes, name);
    this.ready = this.#examine();
  }

  async upload() {
    const reader = new FileReader();
    reader.readAsDataURL(this.file);
    await new Promise((done) => (reader.onloadend = done));
    if (reader.error) throw reader.error;
    return { data: reader.result, ...filled(this.options[this.kind] ?? {}) };
  }

  /** The picture, with boxes if it is a face. */
  shown() {
    return [image(this.picture, this.file.name), this.kind === "face" && faceBoxes(this.detection)];
  }

  async #examine() {
    try {
      const { picture, kind } = await preview(this.file);
      this.picture = picture;
      if (kind === "record") this.kind = "record";
      else {
        this.detection = await detect(this.gallery, this.file).catch(noFaces);
        this.kind = kind === "grey" && !this.detection.faces.length ? "finger" : "face";
      }
      this.#draw();
    } catch (error) {
      fill(this.frame, h(".blank", "No picture"));
      fill(this.notes, h("p.text-bad", { role: "alert" }, sentence(error.message)));
    }
    this.frame.removeAttribute("aria-busy");
  }

  #draw() {
    fill(this.frame, this.shown());
    if (this.kind === "record") return fill(this.notes, h("p", badge("Standard record")));
    const details = h(".notes", this.#details());
    const onchange = (event) => {
      this.kind = event.target.value;
      fill(this.frame, this.shown());
      fill(details, this.#details());
    };
    fill(this.notes, select(null, KINDS, this.kind, { "aria-label": "Kind of sample", onchange }), details);
  }

  #details() {
    if (this.kind === "finger") {
      return [
        this.#option("position", "Finger", [...POSITIONS.entries()], Number),
        this.#option("dpi", "Resolution", RESOLUTIONS, Number),
      ];
    }
    const { tone, text, score } = adviceOn(this.detection);
    const crowded = this.detection.faces.length > 1;
    return [
      score !== undefined && h("p", qualityBadge(score)),
      tone !== "good" && h(`p.text-${tone}`, text),
      crowded && this.#option("face_choice", "Which face", FACE_CHOICES, String, () => this.#chooseFace()),
    ];
  }

  #option(name, text, choices, convert, changed) {
    const options = (this.options[this.kind] ??= {});
    const onchange = (event) => {
      options[name] = event.target.value && convert(event.target.value);
      changed?.();
    };
    return select(null, choices, options[name], { "aria-label": text, onchange });
  }

  async #chooseFace() {
    this.detection = await detect(this.gallery, this.file, this.options.face.face_choice);
    this.#draw();
  }
}

/** A finger can be sent while the face engine is away, and WSQ is never a face. */
function noFaces(error) {
  if (error.problem?.status !== 422 && error.code !== "engine_unavailable") throw error;
  return { width: 1, height: 1, faces: [] };
}
