import { galleryPath, get, multipart, post, remove } from "../lib/api.js";
import { fill, h, pause } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { label, number, sentence, when } from "../lib/words.js";
import { confirm, field, form, inline, input, select, tell } from "../parts/forms.js";
import { download } from "../parts/pictures.js";
import {
  actions,
  actionsHeading,
  badge,
  button,
  card,
  empty,
  linkButton,
  muted,
  problem,
  table,
  withCode,
} from "../parts/widgets.js";

const POLL_MS = 700;
const IDS = {
  "": "Work it out",
  folder: "Its folder: ada/1.jpg",
  prefix: "Its prefix: ada_1.jpg",
  file: "Its name: ada.jpg",
};
const MODALITIES = { "": "Work it out", face: "Faces", finger: "Fingers" };
const DUPLICATES = {
  "": "As the gallery is set",
  refuse: "Refuse them",
  flag: "Store and flag them",
  allow: "Store them",
};
const KINDS = { import: "Import", export: "Export", dedup: "Duplicate check" };
const TONES = { running: "neutral", done: "good", failed: "bad" };

export default async function transfer({ gallery: { name: gallery }, signal }) {
  const jobs = h(".stack");
  let following = 0;
  let drawn;

  /** Draws the jobs once, and goes on doing so in the background while one is running. */
  async function follow(turn = ++following) {
    const ours = (await get("/v1/jobs")).jobs
      .filter((job) => job.gallery === gallery)
      .sort((a, b) => b.id - a.id);
    if (turn !== following || signal.aborted) return;
    const state = JSON.stringify(ours);
    if (state !== drawn) fill(jobs, jobTable(ours, gallery, follow));
    drawn = state;
    if (ours.some((job) => job.state === "running"))
      pause(POLL_MS)
        .then(() => follow(turn))
        .catch(failed);
  }

  function failed(error) {
    drawn = null;
    fill(jobs, problem(error, follow));
  }

  async function start(given) {
    await post(galleryPath(gallery, "/import"), multipart(given));
    importing.reset();
    await follow();
  }

  async function exportAll({ passphrase, again }) {
    if (passphrase !== again) throw new Error("the two passphrases differ");
    await download("POST", galleryPath(gallery, "/export"), { body: { passphrase } });
    await follow();
  }

  const secret = (name) => input(name, { type: "password", autocomplete: "new-password" });
  const importing = form(
    { submit: "Start the import", act: start },
    field(
      "ZIP archive",
      input("archive", { type: "file", accept: ".zip", required: true }),
      withCode("Pictures, records or an export, up to 48 MiB. For more, use `biokeep gallery import`."),
    ),
    inline(
      field("A file's subject is", select("ids", IDS)),
      field("The pictures show", select("modality", MODALITIES)),
    ),
    h(
      "details",
      h("summary", "More options"),
      h(
        ".stack",
        field("CSV file of ids and attributes", input("csv", { type: "file" })),
        inline(
          field("Duplicates", select("duplicates", DUPLICATES)),
          field(
            "Finger resolution, dpi",
            input("dpi", { type: "number", min: 250, max: 1000, placeholder: 500 }),
          ),
        ),
        field("Passphrase of an export", secret("passphrase")),
      ),
    ),
  );
  const exporting = form(
    { submit: "Export the gallery", kind: "plain", act: exportAll },
    muted(
      "One ZIP archive of every subject, with their samples as standard records. Without a passphrase, anyone who gets the file can read it.",
    ),
    inline(field("Passphrase", secret("passphrase")), field("Passphrase again", secret("again"))),
  );
  await follow();
  return [
    h(".columns", card(`Import into ${gallery}`, importing), card("Export", exporting)),
    card("Jobs of the last day", jobs),
  ];
}

function jobTable(jobs, gallery, follow) {
  if (!jobs.length)
    return empty("transfer", "No jobs", "Imports, exports and duplicate checks show their progress here.");
  const row = ({ id, kind, state, done, total, counts, error, created_at }) => {
    const stop = () =>
      confirm(
        "Stop this job?",
        "What it has stored stays. Its report is erased.",
        "Stop",
        () => remove(`/v1/jobs/${id}`),
        () => follow(),
      );
    const tally = Object.entries(counts)
      .filter(([, value]) => value)
      .map(([name, value]) => `${label(name)}: ${number(value)}`);
    return [
      [h("strong", KINDS[kind]), h("p.hint", when(created_at))],
      badge(label(state), TONES[state]),
      [
        h("progress", {
          max: total || 1,
          value: state === "done" ? total || 1 : done,
          "aria-label": "Progress",
        }),
        h("p.hint", `${number(done)} of ${number(total)}`),
      ],
      error ? sentence(error) : tally.join(" · ") || (kind === "dedup" && state === "done" && "No new pairs"),
      actions(
        counts.failed > 0 && button("See failures", () => failures(id)),
        counts.pairs > 0 && linkButton("Review pairs", link("duplicates", gallery)),
        state === "running" && button("Stop", stop),
      ),
    ];
  };
  return table("Jobs", ["Job", "State", "Progress", "Outcome", actionsHeading()], jobs.map(row));
}

async function failures(id) {
  const job = await get(`/v1/jobs/${id}`);
  const row = ({ item, detail, duplicates }) => [item, `${sentence(detail)} ${duplicates.join(", ")}`];
  tell("What was not imported", table("Failures", ["File", "Why"], job.failures.map(row)));
}
