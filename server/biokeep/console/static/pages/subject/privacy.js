import { put, remove } from "../../lib/api.js";
import { go } from "../../lib/links.js";
import { when } from "../../lib/words.js";
import { consentFields, consentOf } from "../../parts/consent.js";
import { announce, ask, confirm } from "../../parts/forms.js";
import { download } from "../../parts/pictures.js";
import { actions, button, card, facts } from "../../parts/widgets.js";

export function privacy({ gallery, subject, person, path, admin, refresh }) {
  const { consent, consent_withdrawn, legal_hold } = person;
  const erased = announce("The subject is erased.", () => go("subjects", gallery));
  const lasting = `Everything held on ${subject} goes for good: samples, templates, cards and attributes.`;

  const record = () =>
    ask(
      {
        title: "Consent",
        submit: "Save",
        act: (given) => put(path(), { consent: consentOf(given) }),
        then: announce("Saved.", refresh),
      },
      consentFields(consent, true),
    );
  const withdraw = () =>
    confirm(
      "Withdraw consent?",
      legal_hold ? "They are suspended now, and erased when the legal hold is lifted." : lasting,
      "Withdraw",
      () => remove(path("/consent")),
      (outcome) => (outcome.erased ? erased() : refresh()),
    );
  const place = () =>
    put(path("/hold")).then(announce("They cannot be erased until the hold is lifted.", refresh));
  const lift = () =>
    confirm(
      "Lift the legal hold?",
      consent_withdrawn
        ? `Their consent was withdrawn. ${lasting}`
        : "They can then be erased, by hand or by the retention limit.",
      "Lift the hold",
      () => remove(path("/hold")),
      consent_withdrawn ? erased : refresh,
    );
  const erase = () => confirm("Erase this subject?", lasting, "Erase", () => remove(path()), erased);

  return card(
    ["Consent and privacy", button("Edit", record, { "aria-label": "Edit consent" })],
    facts([
      ...(consent
        ? [
            ["Purpose", consent.purpose],
            ["Legal basis", consent.legal_basis],
            ["Given on", consent.date.slice(0, 10)],
          ]
        : [["Consent", "Not recorded"]]),
      consent_withdrawn && ["Withdrawn", when(consent_withdrawn)],
    ]),
    actions(
      button("Download all their data", () => download("GET", path("/everything"), {}, "subject-data.json")),
      admin && (legal_hold ? button("Lift legal hold", lift) : button("Place legal hold", place)),
      consent && !consent_withdrawn && button("Withdraw consent", withdraw),
      !legal_hold && button("Erase subject", erase, { kind: "danger" }),
    ),
  );
}
