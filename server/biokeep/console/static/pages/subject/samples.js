import { post, put, remove } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { capital, count, fromLocalInput, trait, when } from "../../lib/words.js";
import { formats, targetFields } from "../../parts/formats.js";
import { announce, ask, confirm, field, input, select } from "../../parts/forms.js";
import { download, keptPicture } from "../../parts/pictures.js";
import { qualityBadge } from "../../parts/quality.js";
import { actions, badge, button, card, empty, toast } from "../../parts/widgets.js";

const PORTRAITS = {
  basic: "The whole picture",
  token: "Token portrait",
  full_frontal: "Full frontal portrait",
};

export function samples(about) {
  const { templates } = about.person;
  if (!templates.length)
    return card(null, empty("finger", "No samples", "Add a face or a finger, so that they can be matched."));
  const tools = [
    templates.some(({ origin }) => origin === "learned") &&
      button("Roll back learning", () => rollBack(about)),
    button("Export a record", () => exportRecord(about), { glyph: "download" }),
  ];
  return card(
    [count(templates.length, "sample"), ...tools],
    h(
      ".tiles.large",
      templates.map((template) => tile(about, template)),
    ),
  );
}

function tile({ gallery, subject, path, refresh }, template) {
  const { id, origin, quality, active, damaged, encounter, created_at, engine } = template;
  const toggle = () =>
    put(path(`/encounters/${encounter}`), { active: !active }).then(
      announce(`The samples of that capture are now ${active ? "not " : ""}matched.`, refresh),
    );
  const erase = () =>
    confirm(
      "Erase this sample?",
      "Its picture and template go for good, with whatever was learned from it.",
      "Erase",
      () => remove(path(`/templates/${id}`)),
      announce("The sample is erased.", refresh),
    );
  return h(
    "figure.tile",
    keptPicture(gallery, subject, template),
    h(
      ".notes",
      h("strong", trait(template)),
      h(
        "p.badges",
        badge(capital(origin)),
        quality !== null && qualityBadge(quality),
        !active && badge("Inactive", "warn"),
        damaged && badge("Damaged", "bad"),
      ),
      h("p.hint", { title: `Engine ${engine}` }, `No. ${id} · ${when(created_at)}`),
      actions(
        origin !== "learned" && button(active ? "Deactivate" : "Activate", toggle),
        button("Erase", erase),
      ),
    ),
  );
}

function rollBack({ path, refresh }) {
  const then = ({ erased }) => {
    toast(`Erased ${count(erased.length, "learned sample")}.`);
    return refresh();
  };
  ask(
    {
      title: "Roll back learning",
      submit: "Roll back",
      kind: "danger",
      act: ({ since }) => post(path("/rollback"), { since: fromLocalInput(since) }),
      then,
    },
    h("p", "This erases the samples that were learned from matches. Enrolled and imported ones stay."),
    field(
      "Only those learned since",
      input("since", { type: "datetime-local" }),
      "Leave it empty for all of them.",
    ),
  );
}

async function exportRecord({ person: { templates }, path }) {
  const has = (wanted) => templates.some(({ modality }) => modality === wanted);
  const kinds = [...(has("face") ? ["face"] : []), ...(has("finger") ? ["minutiae", "finger_image"] : [])];
  const choices = [
    ["", "All that the format can hold"],
    ...templates.map((each) => [each.id, `${trait(each)}, no. ${each.id}`]),
  ];
  ask(
    {
      title: "Export a record",
      submit: "Download",
      act: (query) => download("GET", path("/export"), { query }),
    },
    targetFields("format", await formats(), kinds, has("finger") ? "iso19794-2:2011" : "iso19794-5:2011"),
    field("Samples", select("template", choices)),
    has("face") && field("Faces", select("portrait", PORTRAITS)),
  );
}
