import { toLocalInput } from "../lib/words.js";
import { field, inline, input } from "./forms.js";

export function consentFields(consent, required) {
  return [
    field(
      "Purpose",
      input("purpose", { value: consent?.purpose, required, placeholder: "Entry to the building" }),
    ),
    inline(
      field(
        "Legal basis",
        input("legal_basis", { value: consent?.legal_basis, required, placeholder: "Written consent" }),
      ),
      field(
        "Given on",
        input("date", {
          type: "date",
          required,
          value: consent?.date.slice(0, 10) ?? "",
          max: toLocalInput(Date.now()).slice(0, 10),
        }),
      ),
    ),
  ];
}

export const consentOf = ({ purpose, legal_basis, date }) =>
  purpose || legal_basis || date ? { purpose, legal_basis, date } : undefined;
