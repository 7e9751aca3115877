"""Chromium with a fake camera, and a tab that is used as an operator would use it."""

import io
import shutil
from contextlib import contextmanager

from PIL import Image, ImageOps
from playwright.sync_api import expect, sync_playwright

from support.samples import photo

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# A first request compiles the engines.
PATIENCE_MS = 60_000
expect.set_options(timeout=PATIENCE_MS)
# Playwright's own waits back off to a second between looks.
_SETTLED = """async (patience) => {
    const deadline = performance.now() + patience;
    do {
        await new Promise((resume) => setTimeout(resume, 5));
        if (performance.now() > deadline) throw new Error("the page is still busy");
    } while (document.querySelector("[aria-busy], .loading, [aria-disabled]"));
}"""


@contextmanager
def chromium(folder):
    """Its camera shows the photo `collins`."""
    video = folder / "camera.mjpeg"
    portrait = Image.open(io.BytesIO(photo("collins"))).crop((0, 0, 460, 345))
    ImageOps.fit(portrait, (640, 480)).save(video, "JPEG", quality=92)
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={video}"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic", *flags]
        )


def upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


class Tab:
    """`faults` gathers script errors and breaches of the content security policy."""

    def __init__(self, browser, url, **options):
        self.url = str(url).rstrip("/")
        defaults = {"viewport": {"width": 1280, "height": 860}, "locale": "en-GB", "permissions": ["camera"]}
        self.context = browser.new_context(**defaults | options)
        self.context.set_default_timeout(PATIENCE_MS)
        self.page = page = self.context.new_page()
        self.main, self.dialog = page.locator("main"), page.get_by_role("dialog")
        self.faults, self.requested = [], []
        page.on("pageerror", lambda error: self.faults.append(error.stack))
        page.on("console", self._note)
        page.on("request", lambda request: self.requested.append(request.url))

    def _note(self, message):
        # Chromium also logs every refusal by the API.
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            self.faults.append(message.text)

    def sign_in(self, key):
        self.page.goto(self.url)
        self.page.get_by_label("API key").fill(key)
        self.page.keyboard.press("Enter")
        self.page.get_by_role("button", name="Sign out", include_hidden=True).wait_for(state="attached")
        return self.settle()

    def open(self, name, gallery=None):
        """Returns once the router has taken the page up, and has nothing left to load."""
        self.page.evaluate(
            """(hash) => new Promise((taken) => {
                addEventListener("hashchange", () => taken(), { once: true });
                if (location.hash === hash) dispatchEvent(new Event("hashchange"));
                else location.hash = hash;
            })""",
            f"#/{name}?gallery={gallery}" if gallery else f"#/{name}",
        )
        return self.settle()

    def open_subject(self, gallery, subject):
        self.open("subjects", gallery).fill("Subject id", subject).press("Find")
        expect(self.main.get_by_role("heading", level=1)).to_contain_text(subject)
        return self.settle()

    def settle(self):
        self.page.evaluate(_SETTLED, PATIENCE_MS)
        return self

    @property
    def front(self):
        return self.dialog.last if self.dialog.count() else self.main

    def press(self, name):
        (self.front.get_by_role("button", name=name, exact=True)).first.click()
        return self.settle()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).first.click()
        return self.settle()

    def field(self, label):
        return self.front.get_by_label(label, exact=True).last

    def fill(self, label, text):
        self.field(label).fill(text)
        return self

    def choose(self, label, option):
        self.field(label).select_option(option)
        return self

    def give(self, **files):
        """Through the file chooser. A keyword's last underscore stands for the dot."""
        named = [upload(".".join(name.rsplit("_", 1)), content) for name, content in files.items()]
        self.main.locator(".drop input").set_input_files(named)
        return self.settle()

    def sees(self, *texts):
        for text in texts:
            expect(self.page.locator("body")).to_contain_text(text)
        return self

    def download(self, button):
        with self.page.expect_download() as started:
            self.press(button)
        return started.value.path().read_bytes()

    def width_of(self, alt):
        """Of the picture as decoded, so 0 for a broken one."""
        picture = self.main.get_by_alt_text(alt).first
        return picture.evaluate("(image) => image.decode().then(() => image.naturalWidth)")
