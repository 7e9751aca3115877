import { get, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { number, oneIn } from "../lib/words.js";
import { eventTable } from "../parts/event-table.js";
import { ask, field, nameInput } from "../parts/forms.js";
import { tour } from "../parts/tour.js";
import { actions, button, card, empty, facts, galleryNotices, linkButton } from "../parts/widgets.js";

const LATEST = 6;

export default async function home(context) {
  const { me, admin, galleries } = context;
  const mayCreate = admin && me.galleries === null;
  const isNew = galleries.every((gallery) => gallery.subjects === 0);
  const guide = h(".slot", mayCreate && isNew && tour());
  const showTour = () => fill(guide, tour()).querySelector("button").focus();
  if (isNew) context.heading.textContent = "Welcome to biokeep";
  if (mayCreate) {
    fill(
      context.actions,
      !isNew && button("Take the tour", showTour, { kind: "quiet" }),
      button("New gallery", create, { glyph: "plus" }),
    );
  } else if (!galleries.length) {
    return empty("home", "There is no gallery for your key", "Ask an administrator to create one.");
  }
  const notices = galleries.map(galleryNotices);
  const { events } = await get("/v1/events", { order: "newest", limit: LATEST });
  const doors =
    events.length > 0 &&
    card(["Latest at the doors", linkButton("Follow live", link("events"))], eventTable(events));
  return [guide, notices, h(".cards", galleries.map(summary)), doors];
}

function summary({ name, subjects, verify_threshold, face_engine, finger_engine }) {
  return card(
    name,
    h("p.headline", h("strong", number(subjects)), subjects === 1 ? " subject" : " subjects"),
    facts([
      ["Strangers passing", `about ${oneIn(Math.min(...Object.values(verify_threshold)))}`],
      ["Engines", `${face_engine}, ${finger_engine}`],
    ]),
    actions(
      linkButton("Enrol", link("enrol", name), "primary"),
      linkButton("Identify", link("identify", name)),
      linkButton("Subjects", link("subjects", name)),
    ),
  );
}

function create() {
  ask(
    {
      title: "New gallery",
      submit: "Create",
      act: (given) => post("/v1/galleries", given),
      then: ({ name }) => go("enrol", name),
    },
    field(
      "Name",
      nameInput("name", { placeholder: "staff" }),
      "It starts with safe settings, which you can change later.",
    ),
  );
}
