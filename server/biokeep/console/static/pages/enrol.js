import { galleryPath, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { count, figure, trait } from "../lib/words.js";
import { consentFields, consentOf } from "../parts/consent.js";
import { desk } from "../parts/desk.js";
import { confirm, subjectField } from "../parts/forms.js";
import { keptPicture } from "../parts/pictures.js";
import { qualityBadge } from "../parts/quality.js";
import { verdict } from "../parts/verdict.js";
import { actions, button, empty, linkButton, muted, notice, subjectLink } from "../parts/widgets.js";

export default function enrol(context) {
  const gallery = context.gallery.name;
  const send = (body) => post(galleryPath(gallery, "/enroll"), body);

  async function act(given, fields) {
    // A pasted id often brings a space along.
    const subject = given.subject === context.subject ? given.subject : given.subject.trim();
    const body = { subject, consent: consentOf(given), ...fields };
    return send(body).then(enrolled, (error) => {
      if (error.code === "duplicate") return duplicate(error.problem.duplicates);
      if (error.code === "subject_mismatch") return mismatch(body);
      throw error;
    });
  }

  function enrolled({ subject, created, templates, flagged, ignored }) {
    // The next person must not inherit these samples.
    page.reset();
    const tile = (template) =>
      h(
        "figure.tile",
        keptPicture(gallery, subject, template),
        h(
          ".notes",
          h("strong", trait(template)),
          h("p", qualityBadge(template.quality)),
          template.advice?.map((text) => h("p.text-warn", text)),
        ),
      );
    page.show([
      verdict(
        "good",
        created ? "Enrolled" : "Samples added",
        subjectLink(gallery, subject),
        `, with ${count(templates.length, "sample")}.`,
      ),
      flagged &&
        notice(
          "warn",
          h(
            "p",
            "A sample matches another subject. ",
            h("a", { href: link("duplicates", gallery) }, "Review the pair."),
          ),
        ),
      ignored?.length > 0 && notice("warn", `Not used: ${ignored.join("; ")}.`),
      h(".tiles", templates.map(tile)),
      actions(linkButton("Try verifying them", link("verify", gallery, subject))),
    ]);
  }

  function duplicate(others) {
    return [
      verdict(
        "bad",
        "Already enrolled",
        "A sample matches someone else in this gallery. Nothing was stored.",
      ),
      h(
        "ul",
        others.map((other) =>
          h("li", subjectLink(gallery, other.subject), `, with a score of ${figure(other.score)}`),
        ),
      ),
    ];
  }

  function mismatch(body) {
    const warning = `Whoever gave these samples will be accepted as ${body.subject}, at every door that they may open.`;
    const insist = () =>
      confirm(
        "Add without a match?",
        warning,
        "Add the samples",
        () => send({ ...body, add: true }),
        enrolled,
      );
    return [
      verdict(
        "warn",
        "This id is taken",
        "No sample matches ",
        subjectLink(gallery, body.subject),
        ". Nothing was stored.",
      ),
      muted(
        "Check the id for a slip. If this is the same person with a new finger, or a first face, you can add the samples anyway.",
      ),
      actions(button("It is the same person", insist)),
    ];
  }

  const needed = context.gallery.require_consent;
  const page = desk(context, {
    submit: "Enrol",
    before: subjectField(context.subject),
    after: h(
      "details",
      { open: needed },
      h("summary", needed ? "Consent (needed for a new subject)" : "Consent (optional)"),
      h(".stack", consentFields()),
    ),
    waiting: empty(
      "enrol",
      `Enrol someone in ${gallery}`,
      "Give them an id, and add a face, some fingers, or both.",
    ),
    act,
  });
  return page.node;
}
