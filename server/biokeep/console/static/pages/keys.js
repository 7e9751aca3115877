import { get, post, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, when } from "../lib/words.js";
import {
  announce,
  ask,
  checkbox,
  confirm,
  field,
  inline,
  input,
  select,
  showSecret,
} from "../parts/forms.js";
import { actions, actionsHeading, badge, button, card, table } from "../parts/widgets.js";

const DAY_MS = 86_400_000;
const ROLES = {
  operator: "Operator: enrols, matches and erases",
  device: "Device: gets decisions only, and cannot sign in here",
  admin: "Admin: also settings, keys and exports",
};

export default async function keys({ me, galleries, actions: tools, refresh }) {
  const { keys } = await get("/v1/apikeys");

  function row(key) {
    const { id, label, role, door, identify, created_at, revoked_at } = key;
    const warning =
      id === me.key
        ? "You are signed in with it, and will be signed out."
        : "Whatever uses it stops working at once, console sessions too.";
    const revoke = () =>
      confirm(
        `Revoke ${label || id}?`,
        warning,
        "Revoke",
        () => remove(`/v1/apikeys/${id}`),
        announce("The key is revoked.", refresh),
      );
    return [
      [h("strong", label || "No label"), h("p.hint", id === me.key ? `${id} (yours)` : id)],
      capital(role),
      [
        door ? `Door ${door}` : (key.galleries?.join(", ") ?? "All galleries"),
        !identify && h("p.hint", "No searches"),
      ],
      when(created_at),
      state(key),
      actions(!revoked_at && button("Revoke", revoke)),
    ];
  }

  fill(
    tools,
    button("New key", () => create(galleries, refresh), { kind: "primary", glyph: "plus" }),
  );
  return card(
    null,
    table(
      "API keys",
      ["Key", "Role", "Reaches", "Created", "State", actionsHeading()],
      keys.toReversed().map(row),
    ),
  );
}

function state({ revoked_at, expires_at }) {
  if (revoked_at) return badge("Revoked");
  if (!expires_at) return badge("Active", "good");
  return new Date(expires_at) <= Date.now() ? badge("Expired") : badge(`Until ${when(expires_at)}`, "good");
}

function create(galleries, refresh) {
  const act = ({ label, role, gallery, days, identify }) =>
    post("/v1/apikeys", {
      label,
      role,
      identify,
      galleries: gallery && [gallery],
      expires_at: days && new Date(Date.now() + days * DAY_MS),
    });
  const then = async ({ key }) => {
    await refresh();
    showSecret("The new key", key);
  };
  ask(
    { title: "New key", submit: "Create", act, then },
    field(
      "Label",
      input("label", { required: true, maxlength: 200, placeholder: "Front desk" }),
      "What it is for. Labels are not encrypted.",
    ),
    field("Role", select("role", ROLES), "A door's reader gets its key on the Doors page."),
    inline(
      field(
        "Reaches",
        select("gallery", [["", "All galleries"], ...galleries.map(({ name }) => [name, name])]),
      ),
      field(
        "Expires after, days",
        input("days", { type: "number", min: 1, max: 36500, placeholder: "Never" }),
      ),
    ),
    checkbox("identify", "May search a whole gallery", true),
  );
}
