import { get, subjectPath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { badge, empty, linkButton } from "../parts/widgets.js";
import { privacy } from "./subject/privacy.js";
import { access, details } from "./subject/profile.js";
import { samples } from "./subject/samples.js";

export default async function subjectPage(context) {
  const { subject, heading, actions } = context;
  const gallery = context.gallery.name;
  if (subject === undefined) {
    const back = linkButton("Find them again", link("subjects", gallery));
    return empty(
      "subjects",
      "This link has lapsed",
      "The console keeps ids out of addresses, so a link to a subject lasts only until a reload.",
      back,
    );
  }
  const path = (rest) => subjectPath(gallery, subject, rest);
  const person = await get(path());
  fill(
    heading,
    h("bdi", subject),
    person.suspended && badge("Suspended", "bad"),
    person.legal_hold && badge("Legal hold", "warn"),
  );
  fill(
    actions,
    linkButton("Verify", link("verify", gallery, subject)),
    linkButton("Add samples", link("enrol", gallery, subject), "primary"),
  );
  const about = { ...context, gallery, person, path };
  return h(
    ".columns",
    h(".stack", samples(about)),
    h(".stack", details(about), access(about), privacy(about)),
  );
}
