import numpy as np
import pandas as pd
import pytest

from benchmarks.audit_designs import mammography
from benchmarks.partial_labels import beside_the_bootstrap, table_of
from shiftwatch.core import InputError, compare_versions, open_results
from shiftwatch.core.checks.versions.compare import compare
from shiftwatch.core.checks.versions.report import banner
from shiftwatch.core.checks.versions.result import VersionOptions
from shiftwatch.core.stats.paired import share_difference
from tests.core.surveillance.builders import month_of

OLD = month_of(1, 1500).drop(columns="sex")
ALIKE = OLD.assign(score=(OLD.score + np.random.default_rng(0).normal(0, 0.005, 1500)).clip(0, 1))
MISSES = (OLD.label == "yes") & (OLD.site == "North") & (OLD.index % 4 == 0)
WORSE = ALIKE.assign(score=ALIKE.score.mask(MISSES, 0.1))


def verdict(old, new, **options):
    return banner(compare(open_results(old), open_results(new), VersionOptions(**options)))


def whole(old, new, **options):
    return compare_versions(open_results(old), open_results(new), by=[], **options).set_index("metric")


def test_the_mammography_update_agrees_with_a_paired_bootstrap(data):
    found = beside_the_bootstrap(table_of(mammography("A"), mammography("A_after_update"), 0.497), 400)
    assert found[["old", "new"]].round(2).to_numpy().tolist() == [[0.83, 0.95], [0.83, 0.6], [0.91, 0.9]]
    assert found[["low", "high"]].to_numpy() == pytest.approx(found[[0, 1]].to_numpy(), abs=0.008)
    assert found.verdict.tolist() == ["none", "alarm", "none"]


def test_no_flip_leaves_the_width_of_tangos_interval_and_copies_of_a_case_add_nothing():
    """Tango 1998: without a discordant pair, the limits are z^2 / (n + z^2) either way."""
    same = np.ones(50, dtype=bool)
    assert share_difference(same, same, np.arange(50))().low == pytest.approx(-3.8415 / 53.8415, abs=1e-4)
    old, new = np.random.default_rng(0).random((2, 100)) < 0.6
    once, copied = (
        share_difference(old.repeat(n), new.repeat(n), np.arange(100).repeat(n))() for n in (1, 4)
    )
    assert copied[:3] == pytest.approx(once[:3], abs=1e-9)


def test_an_equal_version_is_non_inferior_and_a_loss_at_one_site_is_named():
    assert verdict(OLD, ALIKE.sample(frac=1, random_state=0)).level == "none"
    table = compare_versions(open_results(OLD), open_results(WORSE)).query("metric == 'sensitivity'")
    assert dict(zip(table.group, table.verdict, strict=True)) == {
        "All cases": "alarm",
        "North": "alarm",
        "South": "none",
    }
    assert verdict(OLD, WORSE, margin=0.3).headline == "The new version is inferior for site North"


def test_the_threshold_that_flags_the_old_share_does_so():
    higher = OLD.assign(score=OLD.score**0.5)
    [threshold] = whole(OLD, higher).attrs["same_share_threshold"].values()
    assert whole(OLD, higher, new_threshold=threshold).difference["flagged"] == 0


def test_labels_for_the_flipped_cases_alone_bound_the_difference():
    flipped, truth = (OLD.score >= 0.5) != (WORSE.score >= 0.5), whole(OLD, WORSE).difference["sensitivity"]
    found = whole(OLD.drop(columns="label"), WORSE.assign(label=OLD.label.where(flipped)))
    assert (
        np.isnan(found.difference["sensitivity"])
        and found.low["sensitivity"] < truth < found.high["sensitivity"] < 0
    )
    assert found.difference["true_flags"] == pytest.approx(truth / 3)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        (
            OLD.drop(columns="label"),
            WORSE.drop(columns="label"),
            "An audit of the cases on which they disagree",
        ),
        (OLD, OLD, "exactly the same score"),
        (OLD, ALIKE[:1200], "300 of the old version's cases have no partner"),
        (OLD, ALIKE.assign(score=ALIKE.score.mask(MISSES)), "no result of the new version"),
        (OLD, ALIKE[OLD.index % 30 > 0], "50 are known to be positive"),
        (
            OLD.assign(label=OLD.label.where(OLD.site == "South")),
            WORSE.drop(columns="label"),
            "leave out 50% of the cases",
        ),
        (OLD[:90], ALIKE[:90], "More labelled cases"),
    ],
)
def test_what_was_not_shown_is_grey(old, new, reason):
    found = verdict(old, new)
    assert found.level == "unknown" and reason in found.text
    assert "unknown" in whole(old, new).verdict.tolist()


def test_cases_are_never_paired_on_a_guess():
    unlabelled, renamed = OLD.drop(columns="label"), ALIKE.assign(case="v2-" + OLD.case)
    pd.testing.assert_frame_equal(whole(OLD, renamed), whole(OLD, ALIKE))
    with pytest.raises(InputError, match="hardly any case in common"):
        whole(unlabelled, renamed)
    assert whole(unlabelled, renamed, by_order=True).verdict["sensitivity"] == "none"
    with pytest.raises(InputError, match="differ in their patient"):
        whole(OLD, ALIKE.assign(patient=OLD.patient[::-1].to_numpy()))
    with pytest.raises(InputError, match="opposite labels"):
        whole(OLD, ALIKE.assign(label=np.roll(OLD.label, 1)))
    with pytest.raises(InputError, match="0.05 for 5 points, not 5"):
        whole(OLD, ALIKE, margin=5)
