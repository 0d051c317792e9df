import io
from dataclasses import replace

import pandas as pd
import pytest

from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.triage.answers import answers_in_words
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.decisions import decide, decide_as_seen, decisions_on
from shiftwatch.core.checks.triage.report import density
from shiftwatch.core.checks.triage.result import DECISIONS, FitSettings, Policy, TriageOptions
from shiftwatch.core.history.exports import run_csv, run_pdf
from shiftwatch.core.store.detectors import Detectors
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.runs import load_run
from shiftwatch.core.verdicts import Level
from tests.builders import pdf_text, shiftwatch, table_set


def test_a_run_reuses_its_model_and_keeps_decisions(example, opened, sets):
    ids = {"reference": example.reference.id, "deployment": example.after_change.id}
    run = run_check(opened, Request("triage", ids, TriageOptions(FitSettings(), Policy())))
    result = TRIAGE.result_of(run)
    assert result.counts["discard"] == 3 and result.referral[-1][1] < result.referral[0][1]
    usual = replace(result, counts={"trust": 95, "review": 5, "discard": 0})
    assert run.level is Level.CHANGE and TRIAGE.banner(usual).level is None
    again = shiftwatch("triage", example.reference.name, example.after_change.name, "--json")
    assert again["counts"] == result.counts and len(Detectors(opened).all()) == 1
    assert again["routes"][0]["file"].startswith("images/")
    assert "Decisions by people" not in pdf_text(run_pdf(opened, run))
    decide(opened, run.id, [result.queue[0].picture], DECISIONS[1])
    table = pd.read_csv(io.BytesIO(run_csv(opened, run)))
    assert table.route[table.decision == DECISIONS[1]].tolist() == ["review"]
    assert "Graded by a person 1" in pdf_text(run_pdf(opened, run))
    later = load_run(opened, again["run"])
    assert run_csv(opened, later) == run_csv(opened, run) and "Graded by a person 1" in pdf_text(
        run_pdf(opened, later)
    )
    pictures = [item.picture for item in result.queue]
    decide(opened, later.id, pictures[1:], DECISIONS[0])
    decide(opened, later.id, pictures[:2], None)
    assert list(decisions_on(opened, pictures)) == pictures[2:]
    assert decide_as_seen(opened, run.id, dict.fromkeys(pictures[1:3]), DECISIONS[2]) == 1
    assert [each.decision for each in decisions_on(opened, pictures[:3]).values()] == [
        DECISIONS[2],
        DECISIONS[0],
    ]
    field = sets.open(example.after_change)
    scores = field.showing(pictures[:1]).table.filter(like="score_").iloc[0]
    assert result.queue[0].answer.startswith(
        f"class {scores.idxmax()[-1]} (score {round(scores.max(), 3):g})"
    )
    sets.delete(example.reference)
    assert Detectors(opened).all() == []


def test_the_models_answer_is_its_decision_and_its_score_but_never_a_remark():
    cases = table_set(
        result=["refer", "clear"] * 10 + ["Ask Dr Marker", ""], score=[0.875, 0.1] * 10 + [0.5, ""]
    )
    answers = answers_in_words(cases)
    assert answers[:2] == ["refer, score 0.875", "clear, score 0.1"] and answers[-2:] == ["score 0.5", ""]


@pytest.mark.parametrize(
    ("logits", "words"),
    [
        ([0, 4, 1], "class 'b'"),
        ([3, 0, 2.9], "between the classes 'a' and 'c'"),
        ([-1, -2, -1], "none of"),
    ],
)
def test_the_triangle_is_put_in_words(logits, words):
    chart = density(logits, ["a", "b", "c"])
    assert words in chart.title and "Dirichlet" not in chart.title + chart.caption
