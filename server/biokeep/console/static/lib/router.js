import { shell } from "../parts/shell.js";
import { empty, linkButton, loading, problem } from "../parts/widgets.js";
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { here, link } from "./links.js";
import { mayOpen, PAGES } from "./pages.js";

const LAST_GALLERY = "biokeep.gallery";
// A page that comes sooner than this is not announced by a flash of placeholders.
const PATIENCE_MS = 200;

export function startRouter(app, me) {
  const frame = shell(me);
  let visit = new AbortController();

  async function show({ quietly = false } = {}) {
    visit.abort();
    const { signal } = (visit = new AbortController());
    const place = here();
    const name = Object.hasOwn(PAGES, place.page) ? place.page : "home";
    const heading = h("h1", { tabindex: -1 }, PAGES[name].title);
    const actions = h(".actions");
    const refresh = () => show({ quietly: true });
    const draw = (content) => fill(frame.main, h("header.page-head", heading, actions), content);
    document.title = `${PAGES[name].title} · biokeep`;
    frame.main.setAttribute("aria-busy", "true");
    const waiting = setTimeout(() => quietly || signal.aborted || draw(loading()), PATIENCE_MS);
    let content;
    try {
      const { galleries } = await get("/v1/galleries");
      // Only now, with the server known to answer: a browser never retries a module that failed to load.
      const module = await import(`../pages/${name}.js`);
      if (signal.aborted) return;
      const gallery = chosen(galleries, place.gallery);
      frame.update(name, galleries, gallery);
      const context = {
        me,
        admin: me.role === "admin",
        galleries,
        gallery,
        heading,
        actions,
        refresh,
        signal,
      };
      content =
        obstacle(me, PAGES[name], gallery, place.gallery) ??
        (await module.default({ ...context, subject: place.subject }));
    } catch (error) {
      content = problem(error, show);
    }
    clearTimeout(waiting);
    if (signal.aborted) return;
    draw(content);
    frame.main.removeAttribute("aria-busy");
    if (!quietly) scrollTo(0, 0);
    (frame.main.querySelector("[data-first]") ?? heading).focus({ preventScroll: true });
  }

  app.replaceChildren(frame.node);
  addEventListener("hashchange", () => show());
  // A file that misses its drop zone would otherwise replace the console.
  for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
  return show();
}

function chosen(galleries, asked) {
  const named = (name) => galleries.find((each) => each.name === name);
  const gallery = named(asked) ?? named(localStorage.getItem(LAST_GALLERY)) ?? galleries[0];
  if (gallery) localStorage.setItem(LAST_GALLERY, gallery.name);
  return gallery;
}

function obstacle(me, page, gallery, asked) {
  const home = linkButton("Go to Home", link("home"));
  if (!mayOpen(me, page))
    return empty("keys", "Your key cannot open this page", "Ask an administrator.", home);
  if (!page.ofGallery) return null;
  if (!gallery)
    return empty("home", "There is no gallery yet", "This page works on a gallery of subjects.", home);
  // Enrolling into another gallery than the link names could give a stranger access.
  if (asked && asked !== gallery.name)
    return empty("home", `There is no gallery ${asked}`, "It may have been erased.", home);
  return null;
}
