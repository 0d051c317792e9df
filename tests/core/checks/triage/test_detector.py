import io

import mpmath
import numpy as np
import pandas as pd
import pytest
import torch

from shiftwatch.core import InputError, dirichlet_mutual_information, fit_triage, load_triage, open_images
from shiftwatch.core.checks.triage.decisions import decide
from shiftwatch.core.checks.triage.dirichlet import in_domain_loss, outlier_loss
from shiftwatch.core.checks.triage.report import density
from shiftwatch.core.checks.triage.result import DECISIONS, FitSettings, Policy
from shiftwatch.core.cli.sets import sets
from shiftwatch.core.history.exports import run_csv, run_pdf
from tests.builders import folder_of, pdf_text, shiftwatch


def exact(logits):
    with mpmath.workdps(120):
        alphas = [mpmath.exp(z) for z in logits]
        total = sum(alphas)
        return float(
            sum(
                a / total * (mpmath.digamma(a + 1) - mpmath.digamma(total + 1) - mpmath.log(a / total))
                for a in alphas
            )
        )


@pytest.mark.parametrize(
    ("logits", "expected"),
    [
        ((0, 0), 0.1931472),
        ((2, -1), 0.04285940),
        ((1, 2, 3), 0.03169917),
        ((-5, -5), 0.6822251),
        ((40, 40), 1.062089e-18),
    ],
)
def test_mutual_information_reference_values(logits, expected):
    assert dirichlet_mutual_information(np.float32([logits]))[0] == pytest.approx(expected, rel=1e-6, abs=0)


def test_mutual_information_is_stable_over_a_wide_range():
    logits = np.random.default_rng(0).normal(size=(60, 3)) * 4 + np.linspace(-60, 60, 60)[:, None]
    np.testing.assert_allclose(
        dirichlet_mutual_information(logits), [exact(row) for row in logits], rtol=1e-7
    )
    assert dirichlet_mutual_information([[-900, -900], [900, 900]]).tolist() == pytest.approx([np.log(2), 0])


def test_the_losses_worked_by_hand():
    logits = torch.zeros(1, 2)
    assert float(in_domain_loss(logits, torch.tensor([0]))) == pytest.approx(np.log(2) - 0.25)
    assert float(outlier_loss(logits)) == pytest.approx(np.log(2) + 0.25)


def test_the_density_is_dense_where_the_dirichlet_is():
    sure, unsure = (density(logits, list("abcd")).series[2] for logits in ([6, 2, 1, 1], [4, 4, 3.3, 3.3]))
    assert np.mean(sure.y) > 0.75 and np.mean(unsure.y) == pytest.approx(0.29, abs=0.03)


def test_real_images_take_their_routes_with_a_reference_alone(quality_shift, data, warm, tmp_path):
    known = open_images(quality_shift[0])
    first = known.table.patient.isin(known.table.patient.unique()[::3])
    triage = fit_triage(known.select(~first))
    assert "generated" in triage.notes[0]
    some = {
        name: open_images(data / name).select(range(0, 400, 8)) for name in ("idrid", "nih-chest", "blood")
    }
    routes = {name: set(triage.route(images).route) for name, images in some.items()}
    assert routes == {"idrid": {"review"}, "nih-chest": {"discard"}, "blood": {"discard"}}
    held_out = triage.route(known.select(first))
    assert 0.88 <= (held_out.route == "trust").mean() < 1 and "discard" not in set(held_out.route)
    assert 0.6 <= (triage.route(known.select(first), review_share=0.25).route == "trust").mean() <= 0.88
    assert 0.85 <= (triage.route(known.select(first), rule="paper").route == "trust").mean() < 1
    triage.save(tmp_path / "t.safetensors")
    pd.testing.assert_frame_equal(
        load_triage(tmp_path / "t.safetensors").route(known.select(first)), held_out, rtol=1e-4
    )


def test_end_to_end_networks_follow_the_papers_rule(tmp_path):
    reference = open_images(folder_of(tmp_path / "a", 100, level=60))
    unrelated, test = (
        open_images(folder_of(tmp_path / str(seed), 40, level=220, seed=seed)) for seed in (1, 2)
    )
    triage = fit_triage(reference, None, unrelated, rule="paper", network="shallow", resolution=32, epochs=10)
    assert set(triage.route(test).route) == {"discard"}


def test_too_small_a_reference_is_refused(tmp_path):
    with pytest.raises(InputError, match="5 patients, and thresholds take at least 20"):
        fit_triage(open_images(folder_of(tmp_path / "a", 5, each=8)))


def test_a_run_reuses_its_model_and_keeps_decisions(example):
    run = run_triage(example.reference, example.after_change, FitSettings(), Policy())
    result = result_of(run)
    assert result.counts["discard"] == 3 and result.referral[-1][1] < result.referral[0][1]
    again = shiftwatch("triage", example.reference.name, example.after_change.name, "--json")
    assert again["counts"] == result.counts and len(DETECTORS.all()) == 1
    assert again["routes"][0]["file"].startswith("images/")
    assert "Decisions by people" not in pdf_text(run_pdf(run))
    decide(run.id, result.queue[0].picture, DECISIONS[1])
    table = pd.read_csv(io.BytesIO(run_csv(run)))
    assert table.route[table.decision == DECISIONS[1]].tolist() == ["review"]
    assert "Graded by a person 1" in pdf_text(run_pdf(run))
    sets.delete_set(example.reference)
    assert DETECTORS.all() == []
