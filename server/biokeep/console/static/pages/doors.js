import { galleryPath, get, patch, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { CARD_FORMATS } from "../lib/words.js";
import {
  announce,
  ask,
  checkbox,
  deleteButton,
  field,
  inline,
  input,
  nameInput,
  rows,
  select,
  showSecret,
} from "../parts/forms.js";
import { actions, badge, button, card, empty, facts } from "../parts/widgets.js";

const POLICIES = {
  either: "A face or a finger",
  face: "A face",
  finger: "A finger",
  both: "A face and a finger",
  card_and_biometric: "A card, and a face or finger",
};

export default async function doors(context) {
  const gallery = context.gallery.name;
  const [{ doors }, { schedules }] = await Promise.all([
    get("/v1/doors"),
    get(galleryPath(gallery, "/schedules")),
  ]);
  const site = { ...context, gallery, schedules };
  // A door whose gallery was erased would otherwise show nowhere.
  const ours = doors.filter((door) => door.gallery === gallery || door.gallery === null);
  if (context.admin)
    fill(
      context.actions,
      button("New door", () => edit(site), { kind: "primary", glyph: "plus" }),
    );
  if (!ours.length)
    return card(
      null,
      empty(
        "doors",
        `No door uses ${gallery}`,
        "A door says what must be shown, and which groups get in at what times.",
      ),
    );
  return h(
    ".cards",
    ours.map((door) => summary(site, door)),
  );
}

function summary(site, door) {
  const { name, locked, rules } = door;
  const path = `/v1/doors/${name}`;
  const rule = ({ group, schedule }) =>
    h("p", `${group === "*" ? "Everyone" : group}, ${schedule ? `during ${schedule}` : "at all times"}`);
  const toggle = () =>
    patch(path, { locked: !locked }).then(
      announce(locked ? `${name} is in service.` : `${name} denies everyone.`, site.refresh),
    );
  const issue = async () =>
    showSecret(
      `Key for a reader at ${name}`,
      (await post("/v1/apikeys", { role: "device", door: name, label: `Reader at ${name}` })).key,
    );
  const state = !door.gallery
    ? badge("Gallery erased", "bad")
    : locked
      ? badge("Locked down", "bad")
      : badge("In service", "good");
  const tools = door.gallery && [
    button("Edit", () => edit(site, door)),
    button(locked ? "End lockdown" : "Lock down", toggle),
    site.me.galleries === null && button("New reader key", issue),
  ];
  return card(
    [name, state],
    facts([
      ["Asks for", POLICIES[door.policy]],
      ["Lets in", rules.length ? rules.map(rule) : "Nobody yet"],
      ["Liveness", door.require_liveness ? "The reader must confirm it" : "Not required"],
    ]),
    site.admin &&
      actions(tools, deleteButton(name, path, "Its readers' keys are revoked with it.", site.refresh)),
  );
}

function edit({ gallery, schedules, refresh }, door) {
  const times = [["", "At all times"], ...schedules.map(({ name }) => [name, name])];
  const rules = rows("Who gets in", "rule", door?.rules ?? [{}], ({ group, schedule }) => [
    field(
      "Group",
      input("group", { value: group, required: true, placeholder: "A name, or * for everyone" }),
    ),
    field("When", select("schedule", times, schedule)),
  ]);
  const act = (given) =>
    door
      ? patch(`/v1/doors/${door.name}`, { ...given, rules: rules.read() })
      : post("/v1/doors", { ...given, gallery, rules: rules.read() });
  ask(
    {
      title: door ? `Edit ${door.name}` : "New door",
      submit: "Save",
      act,
      then: announce("The door is saved.", refresh),
    },
    !door && field("Name", nameInput("name", { placeholder: "front-door" })),
    inline(
      field("It asks for", select("policy", POLICIES, door?.policy)),
      field(
        "Card sent to the panel",
        select("card_format", { "": "The one shown, or the first", ...CARD_FORMATS }, door?.card_format),
      ),
    ),
    checkbox(
      "require_liveness",
      "The reader must confirm liveness",
      door?.require_liveness,
      "biokeep cannot itself tell a photo from a person.",
    ),
    rules.node,
  );
}
