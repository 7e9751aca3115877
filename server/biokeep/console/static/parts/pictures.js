import { blob, request, subjectPath } from "../lib/api.js";
import { fill, h, image, save, svg } from "../lib/dom.js";
import { sentence, trait } from "../lib/words.js";
import { tell } from "./forms.js";
import { icon } from "./icons.js";
import { toast } from "./widgets.js";

/** Any picture or record as something a browser can show, and its kind: record, grey or colour. */
export async function preview(file) {
  const response = await request("POST", "/console/preview", { body: file });
  return { picture: await response.blob(), kind: response.headers.get("Biokeep-Kind") };
}

/** A frame that `load` fills with a picture, or with the reason why there is none. */
export function frame(alt, load) {
  const node = h(".frame", { "aria-busy": "true" });
  const missing = (error) =>
    error.code === "sample_not_kept" ? "No picture is kept." : sentence(error.message);
  load()
    .then((picture) => fill(node, image(picture, alt)))
    .catch((error) => fill(node, h(".blank", icon("finger"), missing(error))))
    .finally(() => node.removeAttribute("aria-busy"));
  return node;
}

export function keptPicture(gallery, subject, template) {
  return frame(`${trait(template)}, as kept`, async () => {
    const kept = await blob("GET", subjectPath(gallery, subject, `/templates/${template.id}/sample`));
    return ["image/jpeg", "image/png"].includes(kept.type) ? kept : (await preview(kept)).picture;
  });
}

/** Lies over a picture that fits its frame as `object-fit: contain` does. */
export function faceBoxes({ width, height, faces }) {
  const radius = Math.max(width, height) / 160;
  const marks = faces.map(({ box, landmarks, chosen, quality }) =>
    svg(
      `g.${!chosen ? "neutral" : quality.advice.length ? "warn" : "good"}`,
      svg("rect", { ...box, rx: 2 * radius }),
      Object.values(landmarks).map(({ x, y }) => svg("circle", { cx: x, cy: y, r: radius })),
    ),
  );
  return svg("svg.boxes", { viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" }, marks);
}

/** Saves an answer of the API under the name that it gives, and tells what its format could not hold. */
export async function download(method, target, options, name) {
  const response = await request(method, target, options);
  name ??= /filename="(.+)"/.exec(response.headers.get("Content-Disposition"))[1];
  save(await response.blob(), name);
  const losses = JSON.parse(response.headers.get("Biokeep-Losses") ?? "[]");
  if (!losses.length) return toast(`Saved ${name}.`);
  tell(
    `Saved ${name}`,
    h("p", "The format could not hold everything:"),
    h(
      "ul",
      losses.map((loss) => h("li", loss)),
    ),
  );
}
