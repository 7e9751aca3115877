import { galleryPath, get, put } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital, count, list } from "../lib/words.js";
import {
  announce,
  ask,
  checkbox,
  deleteButton,
  field,
  inline,
  input,
  nameInput,
  rows,
  select,
} from "../parts/forms.js";
import { actions, badge, button, card, empty, muted } from "../parts/widgets.js";

const WEEK = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const DAYS = [...WEEK, "holiday"];
const OFFICE_HOURS = { days: WEEK.slice(0, 5), start: "08:00", end: "18:00" };

export default async function schedules({ gallery: { name: gallery }, admin, actions: tools, refresh }) {
  const { schedules } = await get(galleryPath(gallery, "/schedules"));
  const path = (name) => galleryPath(gallery, `/schedules/${name}`);

  function summary(schedule) {
    const { name, time_zone, periods, holidays, open_now } = schedule;
    return card(
      [name, open_now ? badge("Open now", "good") : badge("Closed now")],
      week(periods),
      muted(
        `${time_zone} time, with ${holidays.length ? count(holidays.length, "holiday") : "no holidays"}.`,
      ),
      admin &&
        actions(
          button("Edit", () => edit(schedule)),
          deleteButton(name, path(name), "This is refused while a door uses it.", refresh),
        ),
    );
  }

  function edit(schedule) {
    const periods = rows("Open", "period", schedule?.periods ?? [OFFICE_HOURS], periodFields);
    const act = ({ name = schedule.name, time_zone, holidays }) => {
      if (!schedule && schedules.some((each) => each.name === name))
        throw new Error(`there is already a schedule ${name}`);
      return put(path(name), { time_zone, holidays: list(holidays), periods: periods.read().map(periodOf) });
    };
    const zone = schedule?.time_zone ?? Intl.DateTimeFormat().resolvedOptions().timeZone;
    const zones = [...new Set([zone, "UTC", ...Intl.supportedValuesOf("timeZone")])].map((each) => [
      each,
      each,
    ]);
    ask(
      {
        title: schedule ? `Edit ${schedule.name}` : "New schedule",
        submit: "Save",
        act,
        then: announce("The schedule is saved.", refresh),
      },
      inline(
        !schedule && field("Name", nameInput("name", { placeholder: "office-hours" })),
        field("Time zone", select("time_zone", zones, zone)),
      ),
      periods.node,
      field(
        "Holidays",
        input("holidays", { value: schedule?.holidays.join(", "), placeholder: "2030-12-25, 2030-12-26" }),
        "On these dates, only the periods marked Holiday apply.",
      ),
    );
  }

  if (admin)
    fill(
      tools,
      button("New schedule", () => edit(), { kind: "primary", glyph: "plus" }),
    );
  if (!schedules.length)
    return card(
      null,
      empty("schedules", "No schedules yet", "A schedule limits a door's rule to certain hours of the week."),
    );
  return h(".cards", schedules.map(summary));
}

// A time input cannot hold 24:00, so an end of 00:00 stands for it.
function periodFields({ days = [], start, end }) {
  return h(
    ".stack",
    h(
      ".days",
      DAYS.map((day) => checkbox(day, capital(day), days.includes(day))),
    ),
    inline(
      field("From", input("start", { type: "time", required: true, value: start })),
      field("Until", input("end", { type: "time", required: true, value: end?.replace("24:", "00:") })),
    ),
  );
}

function periodOf({ start, end, ...days }) {
  return { days: DAYS.filter((day) => days[day]), start, end: end === "00:00" ? "24:00" : end };
}

function week(periods) {
  const percent = (time) => (Number(time.slice(0, 2)) * 60 + Number(time.slice(3))) / 14.4;
  const line = (day) => {
    const eve = day === "holiday" ? null : WEEK.at(WEEK.indexOf(day) - 1);
    const spans = periods.flatMap(({ days, start, end }) => [
      ...(days.includes(eve) && end < start ? [["00:00", end]] : []),
      ...(days.includes(day) ? [[start, end < start ? "24:00" : end]] : []),
    ]);
    const bar = ([from, to]) =>
      h("span", { style: { left: `${percent(from)}%`, right: `${100 - percent(to)}%` } });
    return [
      h("span", capital(day)),
      h(".track", spans.map(bar)),
      h("span.muted", spans.map((span) => span.join("–")).join(", ") || "Closed"),
    ];
  };
  return h(".week", DAYS.map(line));
}
