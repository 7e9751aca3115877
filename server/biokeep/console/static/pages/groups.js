import { galleryPath, get, put, subjectPath } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { count } from "../lib/words.js";
import { announce, ask, subjectField } from "../parts/forms.js";
import {
  actionsHeading,
  button,
  card,
  empty,
  iconButton,
  later,
  linkButton,
  muted,
  paged,
  subjectLink,
  table,
} from "../parts/widgets.js";

const PAGE_SIZE = 10;

export default async function groups({ gallery: { name: gallery }, refresh }) {
  const { groups } = await get(galleryPath(gallery, "/groups"));
  if (!groups.length) {
    return card(
      null,
      empty(
        "groups",
        "No groups yet",
        "A group appears here once a door's rule names it.",
        linkButton("Go to Doors", link("doors", gallery)),
      ),
    );
  }
  return h(
    ".cards",
    groups.map((group) => summary(gallery, group, refresh)),
  );
}

function summary(gallery, { name, members, doors }, refresh) {
  async function setMember(subject, belongs) {
    // Read first: a PUT would create a subject from a mistyped id.
    const others = (await get(subjectPath(gallery, subject))).groups.filter((group) => group !== name);
    await put(subjectPath(gallery, subject), { groups: belongs ? [...others, name] : others });
  }

  const add = () =>
    ask(
      {
        title: `Add to ${name}`,
        submit: "Add",
        act: ({ subject }) => setMember(subject, true),
        then: announce("Added.", refresh),
      },
      subjectField(),
    );
  const row = (subject) => [
    subjectLink(gallery, subject),
    h(
      ".actions",
      iconButton("cross", `Remove ${subject} from ${name}`, () =>
        setMember(subject, false).then(announce("Removed.", refresh)),
      ),
    ),
  ];
  const page = async (after) => {
    const { subjects, next } = await get(galleryPath(gallery, `/groups/${name}`), {
      after,
      limit: PAGE_SIZE,
    });
    return { next, content: table(`Members of ${name}`, ["Member", actionsHeading()], subjects.map(row)) };
  };
  return card(
    [name, button("Add member", add)],
    muted(`${count(members, "member")}. Opens ${doors.join(", ")}.`),
    members > 0 && later(() => paged(page)),
  );
}
