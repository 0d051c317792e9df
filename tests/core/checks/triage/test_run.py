import io

import pandas as pd

from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.decisions import decide
from shiftwatch.core.checks.triage.result import DECISIONS, FitSettings, Policy, TriageOptions
from shiftwatch.core.history.exports import run_csv, run_pdf
from shiftwatch.core.store.detectors import Detectors
from shiftwatch.core.store.run import Request
from tests.builders import pdf_text, shiftwatch


def test_a_run_reuses_its_model_and_keeps_decisions(example, opened, sets):
    ids = {"reference": example.reference.id, "deployment": example.after_change.id}
    run = run_check(opened, Request("triage", ids, TriageOptions(FitSettings(), Policy())))
    result = TRIAGE.result_of(run)
    assert result.counts["discard"] == 3 and result.referral[-1][1] < result.referral[0][1]
    again = shiftwatch("triage", example.reference.name, example.after_change.name, "--json")
    assert again["counts"] == result.counts and len(Detectors(opened).all()) == 1
    assert again["routes"][0]["file"].startswith("images/")
    assert "Decisions by people" not in pdf_text(run_pdf(opened, run))
    decide(opened, run.id, result.queue[0].picture, DECISIONS[1])
    table = pd.read_csv(io.BytesIO(run_csv(opened, run)))
    assert table.route[table.decision == DECISIONS[1]].tolist() == ["review"]
    assert "Graded by a person 1" in pdf_text(run_pdf(opened, run))
    sets.delete(example.reference)
    assert Detectors(opened).all() == []
