"""The review queue of a triage run, in real Chromium."""

from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.triage.check import TRIAGE
from shiftwatch.core.checks.triage.decisions import decide, decisions_on
from shiftwatch.core.checks.triage.result import DECISIONS, FitSettings, Policy, TriageOptions
from shiftwatch.core.store.run import Request


def test_a_slow_tab_does_not_clear_what_a_colleague_has_decided(example, opened, server, visit):
    ids = {"reference": example.reference.id, "deployment": example.after_change.id}
    run = run_check(opened, Request("triage", ids, TriageOptions(FitSettings(), Policy())))
    first = TRIAGE.result_of(run).queue[0].picture
    reviewer = visit(f"{server.start().url}/run?id={run.id}")
    reviewer.sees("The queue")
    redraw_late = reviewer.lags(lambda: reviewer.press("Next page"))
    decide(opened, run.id, [first], DECISIONS[1])
    redraw_late()
    assert [each.decision for each in decisions_on(opened, [first]).values()] == [DECISIONS[1]]
