import { filled, get, patch, post } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { exactlyWhen, label, sentence } from "../lib/words.js";
import {
  ask,
  checkbox,
  confirm,
  deleteButton,
  field,
  inline,
  input,
  nameInput,
  select,
  showSecret,
  tell,
} from "../parts/forms.js";
import { actions, badge, button, card, empty, facts, muted, paged, table } from "../parts/widgets.js";

const KINDS = { webhook: "Webhook", mqtt: "MQTT broker", osdp: "OSDP panel" };
const LINES = { serial: "A serial port", connect: "Connect to HOST:PORT", listen: "Listen on HOST:PORT" };
const BAUD_RATES = [9600, 19200, 38400, 57600, 115200, 230400].map((rate) => [rate, rate]);
const TONES = { pending: "neutral", delivered: "good", expired: "bad" };

export default async function outputs({ actions: tools, refresh }) {
  const [{ outputs }, { doors }] = await Promise.all([get("/v1/outputs"), get("/v1/doors")]);
  fill(
    tools,
    button("New output", () => create(doors, refresh), { kind: "primary", glyph: "plus" }),
  );
  if (!outputs.length)
    return card(
      null,
      empty(
        "outputs",
        "No outputs yet",
        "An output tells a webhook, an MQTT broker or an OSDP panel of each door decision.",
      ),
    );
  return h(
    ".cards",
    outputs.map((output) => summary(output, refresh)),
  );
}

function summary(output, refresh) {
  const { name, enabled, status } = output;
  const path = `/v1/outputs/${name}`;
  const kind = Object.keys(KINDS).find((each) => output[each]);
  const { url, broker, serial, connect, listen, door, doors } = output[kind];
  const toggle = () => patch(path, { enabled: !enabled }).then(refresh);
  const rotate = () =>
    confirm(
      "Make a new secret?",
      "The receiver must be given the new one.",
      "Make one",
      () => post(`${path}/secret`),
      ({ secret }) => showSecret(`Secret of ${name}`, secret),
    );
  return card(
    [
      name,
      !enabled ? badge("Disabled") : status === "ready" ? badge("Ready", "good") : badge("Not ready", "warn"),
    ],
    facts([
      [KINDS[kind], url ?? broker ?? serial ?? connect ?? listen],
      ["Doors", door ?? doors?.join(", ") ?? "All"],
      enabled && status !== "ready" && ["Status", sentence(status)],
    ]),
    actions(
      button("Deliveries", () => deliveries(name, path)),
      button(enabled ? "Disable" : "Enable", toggle),
      kind === "webhook" && button("New secret", rotate),
      deleteButton(name, path, "What it has not yet delivered is dropped.", refresh),
    ),
  );
}

async function deliveries(name, path) {
  const row = ({ updated_at, type, state, attempts, detail }) => [
    exactlyWhen(updated_at),
    type,
    badge(label(state), TONES[state]),
    attempts,
    detail,
  ];
  const listing = await paged(async (after) => {
    const { deliveries, next } = await get(`${path}/deliveries`, { after, limit: 10 });
    return {
      next,
      content: deliveries.length
        ? table("Deliveries", ["Time", "Event", "State", "Tries", "Last failure"], deliveries.map(row))
        : muted("Nothing has been sent yet."),
    };
  });
  tell(`Deliveries to ${name}`, listing);
}

function create(doors, refresh) {
  const fieldsOf = {
    webhook: () => field("URL", input("url", { type: "url", required: true, placeholder: "https://" })),
    mqtt: () => [
      field("Broker", input("broker", { required: true, placeholder: "HOST:PORT" })),
      inline(
        field("User name", input("username")),
        field("Password", input("password", { type: "password", autocomplete: "new-password" })),
      ),
      checkbox("tls", "Use TLS", true),
    ],
    osdp: () => [
      field(
        "Door",
        select(
          "door",
          doors.map(({ name }) => [name, name]),
          null,
          { required: true },
        ),
      ),
      inline(field("Reached by", select("line", LINES)), field("At", input("at", { required: true }))),
      inline(
        field("Baud rate", select("baud_rate", BAUD_RATES)),
        field("Reader address", input("address", { type: "number", min: 0, max: 126, value: 0 })),
      ),
    ],
  };
  const particular = h(".stack", fieldsOf.webhook());
  const act = ({ name, kind, line, at, baud_rate, ...rest }) => {
    const wiring = kind === "osdp" ? { [line]: at, baud_rate: Number(baud_rate) } : {};
    return post("/v1/outputs", { name, [kind]: filled({ ...rest, ...wiring }) });
  };
  const then = async ({ name, secret }) => {
    await refresh();
    if (secret) showSecret(`Secret of ${name}`, secret);
  };
  const kind = select("kind", KINDS, null, { onchange: () => fill(particular, fieldsOf[kind.value]()) });
  ask(
    { title: "New output", submit: "Create", act, then },
    inline(field("Name", nameInput("name")), field("Kind", kind)),
    particular,
  );
}
