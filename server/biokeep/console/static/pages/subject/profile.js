import { put } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { CARD_FORMATS, fromLocalInput, list, toLocalInput, when } from "../../lib/words.js";
import { announce, ask, field, inline, input, rows, select } from "../../parts/forms.js";
import { actions, badge, button, card, facts } from "../../parts/widgets.js";

const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function details(about) {
  const { attributes, created_at, last_used_at } = about.person;
  const own = Object.entries(attributes).map(([name, value]) => [name, asText(value)]);
  const edit = button("Edit", () => editAttributes(about), { "aria-label": "Edit details" });
  return card(
    ["Details", edit],
    facts([...own, ["Created", when(created_at)], ["Last active", when(last_used_at)]]),
  );
}

function editAttributes({ person, path, refresh }) {
  const before = new Map(Object.entries(person.attributes));
  const draw = ([name, value = ""]) => [
    field("Name", input("name", { value: name, required: true })),
    field("Value", h("textarea", { name: "value", value: asText(value), rows: 1, spellcheck: "false" })),
  ];
  const listed = rows("Attributes", "attribute", [...before], (pair) => draw(Array.from(pair)));
  // A number or a list that was not edited stays one.
  const pair = ({ name, value }) => [
    name,
    before.has(name) && asText(before.get(name)) === (value ?? "") ? before.get(name) : (value ?? ""),
  ];
  const act = () => {
    const attributes = Object.fromEntries(listed.read().map(pair));
    if (Object.keys(attributes).length < listed.read().length)
      throw new Error("two attributes have the same name");
    return put(path(), { attributes });
  };
  ask({ title: "Edit details", submit: "Save", act, then: announce("Saved.", refresh) }, listed.node);
}

export function access(about) {
  const { groups, cards, valid_from, valid_until, suspended } = about.person;
  const toggle = () =>
    put(about.path(), { suspended: !suspended }).then(
      announce(suspended ? "They can match again." : "They no longer match.", about.refresh),
    );
  return card(
    ["Access", button("Edit", () => editAccess(about), { "aria-label": "Edit access" })],
    facts([
      [
        "Groups",
        groups.length
          ? h(
              ".badges",
              groups.map((name) => badge(name)),
            )
          : "None",
      ],
      ["Cards", cards.map(({ facility, number }) => `${facility}:${number}`).join(", ") || "None"],
      ["Valid from", valid_from ? when(valid_from) : "Any time"],
      ["Valid until", valid_until ? when(valid_until) : "No end"],
    ]),
    actions(button(suspended ? "Reinstate" : "Suspend", toggle)),
  );
}

function editAccess({ person, path, refresh }) {
  const whole = (name, value) => input(name, { type: "number", min: 0, required: true, value });
  const cards = rows("Cards", "card", person.cards, ({ format, facility, number }) => [
    field("Format", select("format", CARD_FORMATS, format)),
    field("Facility", whole("facility", facility)),
    field("Number", whole("number", number)),
  ]);
  const moment = (name) => input(name, { type: "datetime-local", value: toLocalInput(person[name]) });
  const act = (given) => {
    // The inputs drop seconds, so an untouched one is not sent.
    const edited = ["valid_from", "valid_until"].filter(
      (name) => (given[name] ?? "") !== toLocalInput(person[name]),
    );
    const validity = Object.fromEntries(edited.map((name) => [name, fromLocalInput(given[name])]));
    return put(path(), { groups: list(given.groups), cards: cards.read(), ...validity });
  };
  ask(
    { title: "Edit access", submit: "Save", act, then: announce("Saved.", refresh) },
    field(
      "Groups",
      input("groups", { value: person.groups.join(", ") }),
      "Separate them with commas. A door's rules say which groups it lets in.",
    ),
    inline(field("Valid from", moment("valid_from")), field("Valid until", moment("valid_until"))),
    cards.node,
  );
}
