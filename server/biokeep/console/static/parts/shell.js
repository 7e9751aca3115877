import { closeSession } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { go, link } from "../lib/links.js";
import { mayOpen, PAGES } from "../lib/pages.js";
import { switchTheme } from "../lib/theme.js";
import { capital } from "../lib/words.js";
import { select } from "./forms.js";
import { icon } from "./icons.js";
import { button, iconButton } from "./widgets.js";

export const brand = () => h(".brand", h("img", { src: "/console/static/logo.svg", alt: "" }), "biokeep");

/** What surrounds every page. */
export function shell(me) {
  const main = h("main", { tabindex: -1 });
  const menu = h("nav", { "aria-label": "Pages" });
  const picker = h(".picker");
  const unfold = (open) => (toggle.ariaExpanded = String(open));
  const toggle = iconButton("menu", "Menu", () => unfold(toggle.ariaExpanded !== "true"));
  toggle.classList.add("menu-toggle");
  const account = h(
    ".account",
    h("span", h("strong", capital(me.role)), h("span.hint", `key ${me.key}`)),
    iconButton("theme", "Switch between light and dark", switchTheme),
    iconButton("leave", "Sign out", closeSession),
  );
  const skip = button("Skip to the page", () => main.focus(), { kind: "skip" });
  const side = h("header.side", skip, toggle, brand(), picker, h(".drawer", menu, account));
  let current, drawn;

  function update(name, galleries, gallery) {
    current = PAGES[name].under ?? name;
    const names = galleries.map((each) => [each.name, each.name]);
    const choice = JSON.stringify([names, gallery?.name]);
    if (choice !== drawn) {
      const onchange = (event) => go(current, event.target.value);
      fill(
        picker,
        gallery &&
          h("label", h("span.hint", "Gallery"), select("gallery", names, gallery.name, { onchange })),
      );
      fill(menu, entries(me, gallery));
      drawn = choice;
    }
    for (const entry of menu.querySelectorAll("a"))
      entry.ariaCurrent = entry.dataset.page === current ? "page" : null;
    unfold(false);
  }

  return { node: h(".shell", side, main), main, update };
}

function entries(me, gallery) {
  const listed = Object.entries(PAGES).filter(([, page]) => !page.under && mayOpen(me, page));
  const entry = ([name, page]) =>
    h("a", { href: link(name, gallery?.name), "data-page": name }, icon(name), page.title);
  return [...Map.groupBy(listed, ([, page]) => page.section)].map(([section, pages]) =>
    h(".section", section && h("span.hint", section), pages.map(entry)),
  );
}
