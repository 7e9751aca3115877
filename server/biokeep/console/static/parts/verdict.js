import { blob, get, subjectPath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { figure, label, meaning, trait } from "../lib/words.js";
import { field, select } from "./forms.js";
import { icon } from "./icons.js";
import { frame, keptPicture } from "./pictures.js";
import { later, muted } from "./widgets.js";

export const REASONS = {
  below_threshold: "The score is below the threshold.",
  modality_mismatch: "A face and a finger were sent, and one of them does not match.",
  not_enrolled: "There is no enrolled sample of this kind to compare with.",
  suspended: "The samples match, but the subject is suspended.",
};

export function verdict(tone, title, ...detail) {
  return h(
    `.verdict.${tone}`,
    icon(tone === "good" ? "check" : "cross"),
    h("div", h("h2", title), h("p", detail)),
  );
}

/** The score as a bar, with the threshold at two fifths of its length. */
export function scoreBar(score, threshold) {
  const width = `${Math.min(Math.max(score / threshold, 0.03) * 40, 100)}%`;
  const name = `Score ${figure(score)}, threshold ${figure(threshold)}`;
  return h(
    `.score-bar.${score >= threshold ? "good" : "neutral"}`,
    { role: "img", "aria-label": name },
    h("span", { style: { width } }),
  );
}

export function scoreScale({ score, scores, threshold }) {
  const parts = Object.entries(scores).map(([modality, each]) => `${label(modality)} ${figure(each)}`);
  return h(
    ".score",
    h(
      "p",
      h("strong", figure(score)),
      h("span.muted", parts.length > 1 ? ` score (${parts.join(", ")})` : " score"),
    ),
    scoreBar(score, threshold),
    h("p.threshold.hint", `threshold ${figure(threshold)}`),
    muted(meaning(score)),
  );
}

const captioned = (picture, text) => h("figure", picture, h("figcaption.hint", text));

/** What was sent beside what is kept: faces side by side, and fingers with their paired minutiae. */
export function evidence(gallery, subject, sent) {
  return later(async () => {
    const { templates } = await get(subjectPath(gallery, subject));
    const kept = (modality) => templates.filter((each) => each.active && each.modality === modality);
    const [keptFace] = kept("face");
    const face = sent.find((sample) => sample.kind === "face");
    const finger =
      sent.find((sample) => sample.kind === "finger") ?? sent.find((sample) => sample.kind === "record");
    return [
      face &&
        keptFace &&
        h(
          ".pair",
          captioned(h(".frame", face.shown()), "Presented"),
          captioned(keptPicture(gallery, subject, keptFace), "Enrolled"),
        ),
      finger &&
        kept("finger").length > 0 &&
        pairing(gallery, subject, { [finger.kind]: await finger.upload() }, kept("finger")),
    ];
  });
}

export function pairing(gallery, subject, body, templates) {
  const figureSlot = h(".wide");
  const draw = (id) => {
    const drawn = frame("Paired minutiae", () =>
      blob("POST", subjectPath(gallery, subject, `/templates/${id}/comparison`), { body }),
    );
    fill(
      figureSlot,
      captioned(
        drawn,
        "Presented on the left, enrolled on the right. Lines join paired minutiae. Strangers have a few pairs too.",
      ),
    );
  };
  const first = templates.find((each) => each.position === body.finger?.position) ?? templates[0];
  const choices = templates.map((each) => [each.id, `${trait(each)}, ${each.origin}, no. ${each.id}`]);
  draw(first.id);
  return h(
    ".stack",
    figureSlot,
    templates.length > 1 &&
      field(
        "Drawn against",
        select(null, choices, first.id, { onchange: (event) => draw(event.target.value) }),
      ),
  );
}
