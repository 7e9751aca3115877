import { galleryPath, get, post, remove, subjectPath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/links.js";
import { count, figure, meaning, trait, when } from "../lib/words.js";
import { announce, confirm } from "../parts/forms.js";
import { keptPicture } from "../parts/pictures.js";
import {
  actions,
  badge,
  button,
  card,
  empty,
  facts,
  later,
  muted,
  paged,
  subjectLink,
} from "../parts/widgets.js";

const PAGE_SIZE = 5;
const PICTURES = 3;

export default function duplicates(context) {
  const gallery = context.gallery.name;
  const scan = () => post(galleryPath(gallery, "/dedup")).then(() => go("transfer", gallery));
  if (context.admin) fill(context.actions, button("Check the whole gallery", scan));
  return paged(async (after) => {
    const { duplicates, next } = await get(galleryPath(gallery, "/duplicates"), { after, limit: PAGE_SIZE });
    const none = card(
      null,
      empty(
        "duplicates",
        "No pairs wait for review",
        "A pair appears here when two subjects seem to be one person.",
      ),
    );
    return {
      next,
      content: duplicates.length ? duplicates.map((pair) => review(gallery, pair, context.refresh)) : none,
    };
  });
}

function review(gallery, { id, subject, other, score }, refresh) {
  const dismiss = () =>
    remove(galleryPath(gallery, `/duplicates/${id}`)).then(announce("Both subjects are kept.", refresh));

  function side(kept, source) {
    const merge = () =>
      confirm(
        `Merge into ${kept}?`,
        `${kept} gains the samples of ${source}, but not their cards or groups. ${source} is then erased.`,
        "Merge",
        () => post(subjectPath(gallery, kept, "/merge"), { source }),
        announce("The subjects are merged.", refresh),
      );
    return h(
      ".candidate",
      h("h3", subjectLink(gallery, kept)),
      later(() => dossier(gallery, kept)),
      actions(button("Same person: keep this id", merge)),
    );
  }

  return card(
    [`Score ${figure(score)}`, button("Different people", dismiss)],
    muted(meaning(score)),
    h(".pair", side(other, subject), side(subject, other)),
  );
}

async function dossier(gallery, subject) {
  const { templates, created_at, groups, suspended } = await get(subjectPath(gallery, subject));
  const shown = templates
    .toSorted((a, b) => a.modality.localeCompare(b.modality) || a.position - b.position)
    .slice(0, PICTURES);
  return [
    h(
      ".tiles",
      shown.map((each) =>
        h("figure", keptPicture(gallery, subject, each), h("figcaption.hint", trait(each))),
      ),
    ),
    facts([
      ["Created", when(created_at)],
      ["Holds", count(templates.length, "sample")],
      ["Groups", groups.join(", ") || "None"],
      suspended && ["Status", badge("Suspended", "bad")],
    ]),
  ];
}
