"""Audits and two versions, in real Chromium."""

import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.store.adding import add_path
from shiftwatch.core.surveillance.batches import add_batches
from shiftwatch.core.surveillance.findings import list_findings
from shiftwatch.core.surveillance.plans import save_plan
from shiftwatch.core.surveillance.terms import Terms
from tests.builders import noise, pdf_text, save
from tests.core.surveillance.builders import DEVICE, month_of, stored

MIDDLE = """canvas => {
    const patch = canvas.getContext("2d").getImageData(canvas.width / 2 - 30, canvas.height / 2 - 30, 60, 60).data;
    return patch.filter((_, i) => i % 4 == 0).reduce((a, b) => a + b) / 3600;
}"""
CASES = 20


def exams(folder, flagged):
    """Two images a case, which are bright if it is positive. `flagged` is the share of positives that are."""
    rows = []
    for number in range(40):
        positive = number % 4 > 0
        score = 0.87654 if positive and number < 40 * flagged else 0.12345
        for side in "LR":
            save(
                folder / (file := f"secret{number}{side}.png"),
                noise([number, ord(side)], 200 if positive else 60),
            )
            rows.append(
                {"file": file, "case": f"secret{number}", "patient": f"secret{number}", "score": score}
            )
    pd.DataFrame(rows).assign(date="2025-01-10").to_csv(folder / "table.csv", index=False)
    return folder


def brightness(reviewer):
    reviewer.settle()
    expect(drawn := reviewer.page.locator("canvas[data-drawn]")).to_have_count(2)
    return drawn.first.evaluate(MIDDLE)


def answer(reviewer, key, done):
    reviewer.page.keyboard.press(key)
    reviewer.sees(f"{done} of {CASES} graded")


def test_from_a_finding_through_grading_to_its_verdict(opened, tmp_path, server, visit):
    reference = stored(opened, tmp_path, month_of(0, 300, flagged=0.6).drop(columns=["site", "sex"]))
    plan = save_plan(opened, "Plan", Terms(DEVICE, reference.id, claimed={"sensitivity": 0.9}))
    add_batches(opened, plan, add_path(opened, exams(tmp_path / "January", 0.2), Reading()))
    finding = next(each for each in list_findings(opened) if "flags fewer" in each.title)
    reviewer = visit(f"{server.start().url}/finding?id={finding.id}")
    reviewer.click("Audit the cases that it is about")
    reviewer.sees("draws from 40 cases")
    size = reviewer.page.get_by_role("spinbutton", name="Cases to grade")
    size.fill(str(CASES))
    size.blur()
    reviewer.press(f"Draw {CASES} cases")
    reviewer.press("Grade on this screen")
    reviewer.press("Start grading")

    first = brightness(reviewer)
    reviewer.page.keyboard.press("i")
    reviewer.page.wait_for_timeout(100)
    assert abs(brightness(reviewer) + first - 255) < 3
    for _ in range(3):  # Held down.
        reviewer.page.keyboard.down("x")
        reviewer.sees(f"1 of {CASES} graded")
        brightness(reviewer)
    reviewer.page.keyboard.up("x")
    answer(reviewer, "u", 0)
    assert brightness(reviewer) == first
    answer(reviewer, "1" if first > 128 else "2", 1)

    address, received = reviewer.page.url, []
    reviewer.page.goto("about:blank")
    server.kill()
    server.start()
    reviewer.page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(frame))
    )
    reviewer.page.goto(address)
    reviewer.sees(f"1 of {CASES} graded")
    for done in range(2, CASES + 1):
        answer(reviewer, "1" if brightness(reviewer) > 128 else "2", done)
    sent = b"".join(received)
    assert sent.count(b"data:image/png") >= 2 * (CASES - 1)
    assert not re.search(rb"secret|0\.87654|0\.12345|flagged|January", sent)

    reviewer.click("Back to the audit")
    reviewer.press("Finish the round, and see the result")
    reviewer.sees("The audit shows a missed claim")
    reviewer.click("Cases that the device got wrong")
    wrong = pd.read_csv(io.BytesIO(reviewer.download("Download these cases")))
    numbers = wrong.case.str[6:].astype(int)
    assert set(wrong.device) == {"missed"} and ((numbers >= 8) & (numbers % 4 > 0)).all()
    assert "secret" not in (text := pdf_text(reviewer.download("Download PDF"))) and "20 of 20" in text
    reviewer.click("Its finding")
    reviewer.sees("Alarm: The audit shows a missed claim")


def test_two_versions_without_labels_are_settled_by_a_worklist(opened, tmp_path, server, visit):
    month = month_of(1, 900)
    worse = month.assign(score=month.score.mask((month.label == "yes") & (month.index % 2 == 0), 0.1))
    for name, table in (("Old", month), ("New", worse)):
        stored(opened, tmp_path, table.drop(columns="label"), name)
    reviewer = visit(f"{server.start().url}/versions")
    reviewer.press("Run")
    reviewer.sees(
        f"The versions disagree on {np.sum((month.score >= 0.5) != (worse.score >= 0.5))} of 900 cases"
    )
    reviewer.click("Audit the cases on which they disagree")
    reviewer.press("Draw 200 cases")
    reviewer.sees("Round 1 has 200 cases")
    cases = pd.read_csv(io.BytesIO(reviewer.download("Download the worklist")))
    cases.assign(Grade=cases.Case.map(month.set_index("case").label)).to_csv(
        tmp_path / "graded.csv", index=False
    )
    reviewer.type("Who graded them?", "A grader")
    reviewer.upload(tmp_path / "graded.csv")
    reviewer.press("Take the grades")
    reviewer.sees("Took 200 grades")
    reviewer.press("Finish the round, and see the result")
    reviewer.sees("The new version is inferior in sensitivity")
