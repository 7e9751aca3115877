import { galleryPath, patch, remove } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go } from "../lib/links.js";
import { capital, count, figure, oneIn } from "../lib/words.js";
import {
  announce,
  ask,
  checkbox,
  confirm,
  field,
  form,
  inline,
  input,
  select,
  values,
} from "../parts/forms.js";
import { button, card, galleryNotices, muted, notice, table } from "../parts/widgets.js";

const RATES = ["verify_fmr", "identify_fpir"];
const FUSION = { all: "Each must match", any: "Their joint score decides" };
const DUPLICATES = { refuse: "Refuse them", flag: "Enrol them, and flag the pair", allow: "Enrol them" };
const SELF_UPDATE = {
  off: "Never",
  context: "When a match shows something new",
  plain: "From every confident match",
};
const CONTEXT_TESTS = { distance: "Unlike every kept sample", luminance: "A face in new light" };
const PRUNING = {
  dend: "Keep the most varied",
  mdist: "Keep the most typical",
  kmeans: "Keep one of each kind",
  fifo: "Drop the oldest",
  lru: "Drop the longest unused",
  lfu: "Drop the least used",
};

export default function settings({ gallery, admin, actions, refresh }) {
  const cards = h(
    "fieldset.columns",
    { disabled: !admin },
    h(".stack", matching(gallery), privacy(gallery)),
    h(".stack", learning(gallery), thresholds(gallery)),
  );
  const notices = galleryNotices(gallery);
  if (!admin) return [notices, notice("neutral", "Only an administrator can change these."), cards];
  const before = values(cards);

  async function act(given) {
    const changed = Object.entries(given).filter(([name, value]) => value !== before[name]);
    const changes = Object.fromEntries(
      changed.map(([name, value]) => [
        name,
        RATES.includes(name) ? Number((10 ** -value).toPrecision(3)) : value,
      ]),
    );
    const save = () => patch(galleryPath(gallery.name), changes);
    const saved = announce("The settings are saved.", refresh);
    if (!changes.retention_days) return save().then(saved);
    const warning = `Everyone who has not been enrolled or matched for ${count(changes.retention_days, "day")} is erased for good, starting now.`;
    confirm("Erase idle subjects?", warning, "Save and erase", save, saved);
  }

  fill(
    actions,
    button("Erase gallery", () => erase(gallery), { kind: "danger" }),
  );
  return [notices, form({ submit: "Save settings", layout: "long", act }, cards)];
}

function strictness(name, text, rate, explain) {
  const slider = input(name, { type: "range", min: 1, max: 12, step: 0.5, value: -Math.log10(rate) });
  const words = h("span.explanation");
  const say = (score) => (slider.ariaValueText = words.textContent = explain(oneIn(score)));
  slider.addEventListener("input", () => say(slider.valueAsNumber));
  say(-Math.log10(rate));
  return field(text, slider, words);
}

function matching(gallery) {
  const tightened = Object.entries(gallery.impostors).filter(([, { tightening }]) => tightening > 0);
  return card(
    "Matching",
    strictness(
      "verify_fmr",
      "Verify strictness",
      gallery.verify_fmr,
      (odds) => `About ${odds} strangers would pass.`,
    ),
    strictness(
      "identify_fpir",
      "Identify strictness",
      gallery.identify_fpir,
      (odds) => `At most about ${odds} searches for a stranger would name someone.`,
    ),
    muted("Stricter settings also turn away more of the right people."),
    tightened.map(([modality, { tightening }]) =>
      notice(
        "warn",
        `These subjects are unusually alike by ${modality}, so its thresholds are raised by ${figure(tightening)}.`,
      ),
    ),
    field("When both a face and a finger are sent", select("fusion", FUSION, gallery.fusion)),
    field("When a newcomer matches another subject", select("duplicates", DUPLICATES, gallery.duplicates)),
  );
}

function learning(gallery) {
  const amount = (name, min, max) =>
    input(name, { type: "number", min, max, required: true, value: gallery[name] });
  return card(
    "Learning",
    field(
      "Learn new samples",
      select("self_update", SELF_UPDATE, gallery.self_update),
      "Templates then follow people as they change. Each subject's learning can be rolled back.",
    ),
    inline(
      field("What counts as new", select("context_test", CONTEXT_TESTS, gallery.context_test)),
      field("When there are too many", select("pruning", PRUNING, gallery.pruning)),
    ),
    inline(
      field("Most to learn in a day", amount("daily_updates", 0, 1000)),
      field("Most for a face or finger", amount("max_templates", 1, 100)),
    ),
    checkbox("co_update", "Let a finger vouch for a face, and the reverse", gallery.co_update),
    checkbox("super_templates", "Also compare with each trait's samples merged", gallery.super_templates),
  );
}

function privacy(gallery) {
  return card(
    "Privacy",
    checkbox(
      "keep_samples",
      "Keep pictures, encrypted",
      gallery.keep_samples,
      "Needed to show and export them, and to change engines.",
    ),
    checkbox(
      "require_consent",
      "Require consent",
      gallery.require_consent,
      "Refuses anyone without a purpose, legal basis and date.",
    ),
    field(
      "Erase subjects after this many idle days",
      input("retention_days", {
        type: "number",
        min: 1,
        max: 36500,
        value: gallery.retention_days,
        placeholder: "Never",
      }),
    ),
  );
}

function thresholds(gallery) {
  const row = ([modality, { name }]) => [
    capital(modality),
    name,
    figure(gallery.verify_threshold[modality]),
    figure(gallery.identify_threshold[modality]),
  ];
  return card(
    `Thresholds of ${gallery.name}`,
    muted(`The scores that a match must reach now, with ${count(gallery.subjects, "subject")}.`),
    table("Thresholds", ["Sample", "Engine", "Verify", "Identify"], Object.entries(gallery.engines).map(row)),
  );
}

function erase({ name, subjects }) {
  const act = ({ typed }) => {
    if (typed !== name) throw new Error(`type ${name} to go on`);
    return remove(galleryPath(name));
  };
  ask(
    {
      title: `Erase ${name}?`,
      submit: "Erase",
      kind: "danger",
      act,
      then: announce("The gallery is erased.", () => go("home")),
    },
    h("p", `The gallery and its ${count(subjects, "subject")} go for good. Its doors then deny everyone.`),
    field("Type the gallery's name", input("typed", { required: true, autofocus: true })),
  );
}
