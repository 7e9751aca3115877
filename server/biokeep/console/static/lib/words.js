// Figures and codes as people say them.

const SCALES = [
  [1e12, "trillion"],
  [1e9, "billion"],
  [1e6, "million"],
];
const FINGERS = ["thumb", "index", "middle", "ring", "little"];
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const INSTANT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const POSITIONS = [
  "Unknown finger",
  ...["Right", "Left"].flatMap((hand) => FINGERS.map((name) => `${hand} ${name}`)),
];

export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const when = (time) => MOMENT.format(new Date(time));
export const exactlyWhen = (time) => INSTANT.format(new Date(time));
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const label = (code) => (code === "dpi" ? "DPI" : capital(code.replaceAll("_", " ")));
export const sentence = (text) => capital(text) + (/[.?!]$/.test(text) ? "" : ".");
export const trait = ({ modality, position }) => (modality === "face" ? "Face" : POSITIONS[position]);

/** "1 in 10,000" for the score 4. */
export function oneIn(score) {
  const odds = Number((10 ** score).toPrecision(2));
  const [size, name] = SCALES.find(([size]) => odds >= size) ?? [];
  return `1 in ${size ? `${number(odds / size)} ${name}` : number(odds)}`;
}

/** No measurement reaches the far end of the scale, so it is not put in figures. */
export function meaning(score) {
  if (score < 1) return "Strangers often score as well as this.";
  if (score > 6)
    return "Fewer than 1 in a million strangers would score this well, by the engine's estimate.";
  return `About ${oneIn(score)} strangers would score this well.`;
}

/** Rounded down, so that a score just under the threshold never reads as reaching it. */
export const figure = (score) => (Math.floor(score * 10 + 1e-9) / 10).toFixed(1);

export const list = (text) => (text ?? "").split(/[\s,]+/).filter(Boolean);

/** The value of a `datetime-local` input, and back. */
export function toLocalInput(time) {
  if (!time) return "";
  const moment = new Date(time);
  return new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export const fromLocalInput = (text) => (text ? new Date(text).toISOString() : null);

export const CARD_FORMATS = {
  wiegand26: "26-bit H10301",
  wiegand35: "35-bit Corporate 1000",
  wiegand37: "37-bit H10304",
};
