"""Untidy labels, in real Chromium."""

import numpy as np
from playwright.sync_api import expect

from tests.builders import folder_of, pdf_text, shiftwatch


def test_a_doubtful_label_is_shown_and_corrected(server, visit, tmp_path):
    label = np.repeat(["malignant", "malignent", "benign", "N/A"], [10, 20, 60, 6])
    score = np.where(label == "malignant", 0.9, 0.1)
    shiftwatch("add", folder_of(tmp_path / "Biopsies", 96, label=label, score=score, site=["A", "B"] * 48))
    reviewer = visit(server.start().url + "/subgroups")
    reviewer.sees("Choose which labels count as positive")
    reviewer.choose("Counts as positive", "malignant")
    reviewer.page.keyboard.press("Escape")
    reviewer.sees("looks like 'malignant'")
    expect(reviewer.page.get_by_role("button", name="Run")).to_be_disabled()
    reviewer.page.get_by_role("radiogroup", name="Meaning of malignent").get_by_text("Positive").click()
    reviewer.press("Run")
    reviewer.sees("Too few labelled patients to rule out a shortfall")
    # The six without a label are cleared, so the 20 misses among 80 stand for 21.5: 10 of 31.5 are caught.
    text = pdf_text(reviewer.download("Download PDF"))
    assert (
        "malignent Positive 20" in text
        and "N/A Unknown, left out 6" in text
        and "sensitivity is 32% (" in text
    )
