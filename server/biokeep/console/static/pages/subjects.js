import { galleryPath, get, subjectPath } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { count, when } from "../lib/words.js";
import { form, subjectField } from "../parts/forms.js";
import { badge, card, empty, linkButton, paged, subjectLink, table } from "../parts/widgets.js";

const PAGE_SIZE = 25;

export default async function subjects({ gallery: { name, subjects: total }, admin, actions }) {
  const enrol = linkButton("Enrol someone", link("enrol", name), "primary");
  if (!total) {
    const bulk = admin && linkButton("Import an archive", link("transfer", name));
    return card(
      null,
      empty(
        "subjects",
        `Nobody is in ${name} yet`,
        "Subjects appear here once they are enrolled or imported.",
        enrol,
        bulk,
      ),
    );
  }
  fill(actions, enrol);

  async function find({ subject }) {
    await get(subjectPath(name, subject));
    go("subject", name, subject);
  }

  const row = ({ subject, templates, suspended, created_at }) => [
    subjectLink(name, subject),
    suspended ? badge("Suspended", "bad") : templates ? badge("Active", "good") : badge("No samples"),
    templates,
    when(created_at),
  ];
  const listing = await paged(async (after) => {
    const { subjects, next } = await get(galleryPath(name, "/subjects"), { after, limit: PAGE_SIZE });
    return {
      next,
      content: table("Subjects", ["Subject", "Status", "Samples", "Created"], subjects.map(row)),
    };
  });
  const search = form({ submit: "Find", kind: "plain", layout: "toolbar", act: find }, subjectField());

  return card(
    `${count(total, "subject")} in ${name}`,
    search,
    h("p.hint", "Ids are stored encrypted, so only a whole id can be found."),
    listing,
  );
}
