"""Remakes docs/images from the synthetic example study: python -m docs.screenshots"""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.pages.conftest import Reviewer, Server

IMAGES = Path(__file__).parent / "images"


def keep(reviewer, name):
    reviewer.settle()
    reviewer.page.wait_for_timeout(1500)
    reviewer.page.screenshot(path=IMAGES / f"{name}.png")


def walk(reviewer):
    reviewer.press("Load the example study")
    reviewer.sees("Reference set")
    for screen, result in (
        ("Shift test", "Shift detected"),
        ("Subgroups", "Performance by"),
        ("Triage", "The queue"),
    ):
        reviewer.open(screen)
        reviewer.press("Run")
        reviewer.sees(result)
        keep(reviewer, screen.lower().replace(" ", "-"))
    reviewer.open("Surveillance")
    reviewer.choose("Images from the field", "field year")
    reviewer.press("Add to the plan")
    reviewer.sees("New batches")
    reviewer.open("Overview")
    keep(reviewer, "overview")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        os.environ["SHIFTWATCH_HOME"] = f"{folder}/workspace"
        server = Server(Path(folder)).start()
        try:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
            )
            page = browser.new_page(viewport={"width": 1366, "height": 1000})
            page.goto(server.url)
            walk(Reviewer(page))
        finally:
            server.kill()
