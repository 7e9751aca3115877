import { svg } from "../lib/dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const PERSON = `${circle(9, 8, 3.5)}M2.5 20a6.5 6 0 0 1 13 0`;

const PATHS = {
  home: "M3 11l9-8 9 8M5.5 9.5V20h13V9.5M10 20v-6h4v6",
  enrol: `${PERSON}M19 7v6M16 10h6`,
  verify: `${PERSON}M16 10.5l2 2 4-4.5`,
  identify: `${circle(10.5, 10.5, 7)}M16 16l5 5`,
  records: "M6 3h8l5 5v13H6zM14 3v5h5M9.5 13h6M9.5 17h6",
  subjects: `${PERSON}M16 4.7a3.5 3.5 0 0 1 0 6.6M18 14.8a6 6 0 0 1 3.5 5.2`,
  duplicates: "M9 9h12v12H9zM5 15H3V3h12v2",
  transfer: "M8 20V4M4 8l4-4 4 4M16 4v16M12 16l4 4 4-4",
  settings: `M3 7h9M18 7h3M3 17h3M12 17h9${circle(15, 7, 3)}${circle(9, 17, 3)}`,
  events: "M13 2L5 14h6l-1 8 9-13h-6z",
  doors: "M3 21h18M6 21V3h12v18M14 12v1",
  groups: `${circle(12, 6.5, 3.5)}${circle(6, 17, 3.5)}${circle(18, 17, 3.5)}`,
  schedules: `${circle(12, 12, 9)}M12 7v5l3 2`,
  outputs: "M9 3v5M15 3v5M6 8h12v4a6 6 0 0 1-12 0zM12 18v4",
  audit: "M12 3l8 3v6c0 5-4 8-8 9-4-1-8-4-8-9V6zM9 12l2 2 4-4",
  keys: `${circle(8, 16, 4.5)}M11.3 12.7L21 3M17 7l3 3`,
  health: "M2 12h5l3-8 4 16 3-8h5",
  camera: `M3 7h4l2-3h6l2 3h4v13H3z${circle(12, 13, 3.5)}`,
  upload: "M12 16V4M7 9l5-5 5 5M4 16v4h16v-4",
  download: "M12 4v12M7 11l5 5 5-5M4 16v4h16v-4",
  finger: "M4 16v-4a8 8 0 0 1 16 0v2M8 20v-8a4 4 0 0 1 8 0v7M12 12v10",
  check: "M5 12.5l5 5L19.5 7",
  cross: "M6 6l12 12M18 6L6 18",
  plus: "M12 5v14M5 12h14",
  menu: "M4 6h16M4 12h16M4 18h16",
  theme: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7 7 0 0 0 20 14.5",
  leave: "M10 4H4v16h6M9 12h12M17 8l4 4-4 4",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
