import { blob, galleryPath, get, multipart, post, subjectPath } from "../lib/api.js";
import { fill, h, image } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { actions, button, card, galleryNotices, linkButton, muted } from "./widgets.js";
import { pairing, scoreScale, verdict } from "./verdict.js";

const PRACTICE = "practice";
const PEOPLE = ["practice-1", "practice-2", "practice-3"];
const RETURNING = 1;

const print = (person, impression) => blob("GET", `/console/practice/${person + 1}/${impression}`);

/** Three presses to a first match. It keeps to a gallery of its own, so no door ever opens to these prints. */
export function tour() {
  const notices = h(".stack");
  const stage = h(".stack", { "aria-live": "polite" });

  async function create() {
    const { galleries } = await get("/v1/galleries");
    const gallery =
      galleries.find(({ name }) => name === PRACTICE) ?? (await post("/v1/galleries", { name: PRACTICE }));
    fill(notices, galleryNotices(gallery));
  }

  async function enrol() {
    const enrolled = PEOPLE.map(async (subject, person) => {
      const finger = await print(person, 0);
      await post(galleryPath(PRACTICE, "/enroll"), multipart({ subject, finger }));
      return h(
        "figure",
        h(".frame", image(finger, "A synthetic fingerprint")),
        h("figcaption.hint", subject),
      );
    });
    fill(stage, h(".tiles", await Promise.all(enrolled)));
  }

  async function identify() {
    const finger = await print(RETURNING, 1);
    const { match, candidates, threshold } = await post(
      galleryPath(PRACTICE, "/identify"),
      multipart({ finger }),
    );
    if (!match)
      throw new Error("the print was not recognised; the practice gallery's settings may have been changed");
    const { templates } = await get(subjectPath(PRACTICE, match));
    const onward = actions(
      linkButton("Now enrol your own face", link("enrol", PRACTICE), "primary"),
      linkButton("See the subjects", link("subjects", PRACTICE)),
    );
    fill(
      stage,
      verdict("good", "Your first match", `The new print belongs to ${match}.`),
      h(
        ".columns",
        pairing(
          PRACTICE,
          match,
          multipart({ finger }),
          templates.filter(({ modality }) => modality === "finger"),
        ),
        h(".stack", scoreScale({ ...candidates[0], threshold }), onward),
      ),
    );
  }

  const plan = [
    [
      "Create a gallery",
      "A gallery holds people and the settings that they are matched by.",
      "Create “practice”",
      create,
    ],
    ["Enrol three people", "Their fingerprints are synthetic, and belong to nobody.", "Enrol them", enrol],
    [
      "Identify one of them",
      "A new print of one finger is searched for among all three.",
      "Identify the print",
      identify,
    ],
  ];
  const steps = h("ol.steps");

  function reach(current) {
    const step = ([title, text, action, act], at) => {
      const press = button(action, () => act().then(() => reach(at + 1)), { kind: "primary" });
      return h(
        at < current ? "li.done" : "li",
        { "aria-current": at === current && "step" },
        h("h3", title),
        muted(text),
        at === current && press,
      );
    };
    fill(steps, plan.map(step));
    if (current) (steps.querySelector("button") ?? stage.querySelector("a")).focus();
  }

  reach(0);
  return card("Your first match, in three steps", steps, stage, notices);
}
