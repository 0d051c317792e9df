"""Remakes docs/images from the synthetic example study: python -m docs.screenshots"""

import os
import tempfile
from pathlib import Path

from benchmarks.timing import dashboard

IMAGES = Path(__file__).parent / "images"
DRAWN = """() => !document.querySelector("[data-testid=stSkeleton]")
    && [...document.images].every(image => image.complete)
    && [...document.querySelectorAll("[data-testid=stPlotlyChart]")].every(chart => chart.querySelector(".main-svg"))"""


def keep(reviewer, name):
    reviewer.page.mouse.move(1300, 0)
    reviewer.page.set_viewport_size(
        {"width": 1366, "height": {"subgroups": 1450, "device": 900, "grading": 768}.get(name, 1000)}
    )
    reviewer.settle()
    reviewer.page.wait_for_function(DRAWN)
    reviewer.page.screenshot(path=IMAGES / f"{name}.png", animations="disabled")


def walk(reviewer):
    reviewer.press("Load the example study")
    reviewer.sees("Waiting for the first batch")
    reviewer.open("Shift test")
    reviewer.choose("Deployment set", "fourth quarter")
    for screen, result in (
        ("Shift test", "Shift detected"),
        ("Subgroups", "Performance by"),
        ("Triage", "The queue"),
    ):
        reviewer.open(screen)
        reviewer.press("Run")
        reviewer.sees(result)
        reviewer.sees("Download PDF")
        keep(reviewer, screen.lower().replace(" ", "-"))
    reviewer.open("Device")
    reviewer.choose("Set from the field", "field year")
    reviewer.press("Add to the plan")
    reviewer.press("Count 12 batches")
    reviewer.page.get_by_text("Recorded 12 looks").wait_for(timeout=900_000)
    reviewer.click("Labels")
    reviewer.press("Add the example's late labels")
    reviewer.sees("Recorded 1 look.")
    reviewer.click("Status")
    reviewer.settle()
    reviewer.reload()  # So that the last look's message goes.
    reviewer.sees("Sites by batch")
    keep(reviewer, "device")
    reviewer.open("Overview")
    keep(reviewer, "overview")
    reviewer.page.get_by_role("link", name="The images changed").first.click()
    reviewer.click("Audit the cases that it is about")
    reviewer.sees("Cases to grade")
    reviewer.press("Draw")
    reviewer.press("Grade on this screen")
    reviewer.type("your name", "First reader")
    reviewer.press("Start grading")
    reviewer.page.wait_for_selector("canvas[data-drawn]")
    keep(reviewer, "grading")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SHIFTWATCH_HOME"] = f"{folder}/workspace"
        with dashboard(Path(folder), "/") as reviewer:
            walk(reviewer)
