from shiftwatch.core.checks.runner import run_check
from shiftwatch.core.checks.triage.result import FitSettings, Policy, TriageOptions
from shiftwatch.core.store.run import Request
from shiftwatch.core.store.verification import verify


def test_a_damaged_triage_model_fails_verify_and_is_fitted_again(opened, sets, sealed):
    def triage():
        set_ids = {"reference": sets.find("Reference").id, "deployment": sets.find("february.zip").id}
        return run_check(opened, Request("triage", set_ids, TriageOptions(FitSettings(epochs=1), Policy())))

    first = triage()
    [weights] = sealed.glob("detectors/*/triage.safetensors")
    weights.write_bytes(weights.read_bytes()[:-4] + b"\1\2\3\4")
    assert "triage.safetensors was changed" in verify(opened).problems[0]
    assert triage().result == first.result and verify(opened).problems == [] and not weights.exists()
