import mpmath
import numpy as np
import pytest
import torch

from shiftwatch.core import dirichlet_mutual_information
from shiftwatch.core.checks.triage.dirichlet import in_domain_loss, outlier_loss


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
