"""How long each page of the console takes in Chromium, with a large gallery and audit log."""

import statistics
import tempfile
import time
from pathlib import Path

from service_setup import add_strangers, arguments

from biokeep.gallery.callers import COMMAND_LINE
from biokeep.store import audit
from console.browsing import Tab, chromium
from console.showroom import furnish
from support.site import Site, new_site

PAGES = [
    *("home", "enrol", "verify", "identify", "records", "subjects", "duplicates", "transfer", "settings"),
    *("events", "doors", "groups", "schedules", "outputs", "audit", "keys", "health"),
]
ROUNDS = 9
# From the change of address until the page's content has been laid out and painted.
DRAWN_MS = """(hash) => new Promise((drawn) => {
    const main = document.querySelector("main");
    const started = performance.now();
    new MutationObserver((changes, observer) => {
        if (main.ariaBusy) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => drawn(performance.now() - started)));
    }).observe(main, { attributeFilter: ["aria-busy"] });
    location.hash = hash;
})"""


def log_enrolments(site, entries):
    with site.service() as service:
        gallery = service.gallery(COMMAND_LINE, "g")
        with service.store.write() as transaction:
            for number in range(entries):
                audit.append(transaction, audit.Action.ENROL, COMMAND_LINE.actor, gallery.id, number)


def time_pages(tab):
    places = {name: f"#/{name}?gallery=g" for name in PAGES}
    tab.open_subject("g", "e-1001")
    places["subject"] = "#" + tab.page.url.partition("#")[2]
    times = {name: [] for name in places}
    for _ in range(ROUNDS):
        for name, place in places.items():
            started = time.perf_counter()
            drawn = tab.page.evaluate(DRAWN_MS, place)
            tab.settle()
            times[name].append((drawn, 1000 * (time.perf_counter() - started)))
    print(f"{'ms':<12}{'first visit':>12}{'median':>8}{'with every panel and picture':>30}")
    for name, pairs in times.items():
        drawn, whole = zip(*pairs, strict=True)
        print(f"{name:<12}{drawn[0]:>12.0f}{statistics.median(drawn):>8.0f}{statistics.median(whole):>30.0f}")


def time_first_match(browser, home):
    with Site(home).served() as api:
        tab = Tab(browser, api.base_url)
        started = time.perf_counter()
        tab.sign_in(api.key).press("Create “practice”").press("Enrol them").press("Identify the print")
        tab.sees("belongs to practice-2")
        print(f"from the sign-in page to a first match: {time.perf_counter() - started:.1f} s")
        tab.context.close()


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--subjects", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chromium(Path(folder)) as browser:
        time_first_match(browser, Path(folder) / "new")
        with new_site(Path(folder) / "large", options.database) as site:
            with site.api() as api:
                furnish(api, "g", options.engine)
            add_strangers(site, options, range(options.subjects))
            log_enrolments(site, options.subjects)
            with site.served() as api:
                tab = Tab(browser, api.base_url).sign_in(api.key)
                time_pages(tab)
                tab.context.close()
