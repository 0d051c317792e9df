import numpy as np
import pandas as pd
import pytest

from benchmarks.coverage import false_alarms
from shiftwatch.core.cases.judging.task import Task
from shiftwatch.core.checks.contract import Inputs
from shiftwatch.core.checks.subgroups.analysis import analyse
from shiftwatch.core.checks.subgroups.result import SubgroupOptions
from shiftwatch.core.checks.subgroups.run import run
from shiftwatch.core.checks.subgroups.verdict import banner
from shiftwatch.core.stats.intervals import measured_proportion, weighted_sum
from tests.builders import table_set


def site(name, positives, negatives, sensitivity=0.9, specificity=0.9):
    caught, cleared = round(positives * sensitivity), round(negatives * specificity)
    numbers = [caught, positives - caught, cleared, negatives - cleared]
    label, score = np.repeat([1, 1, 0, 0], numbers), np.repeat([0.9, 0.1, 0.1, 0.9], numbers)
    return pd.DataFrame({"site": name, "label": label, "score": score})


def verdict(*tables, by=("site",), claimed=None):
    sets = dict(zip(("reference", "deployment"), (table_set(**table) for table in tables), strict=False))
    return banner(analyse(sets, [[column] for column in by], Task(), claimed or {}))


def sites(*parts):
    return pd.concat(parts, ignore_index=True)


def test_a_difference_has_the_interval_that_newcombe_published():
    """Newcombe 1998, table II, method 10: 56/70 against 48/80."""
    sides = [measured_proportion(np.arange(n) < k, np.arange(n)) for k, n in ((56, 70), (48, 80))]
    assert weighted_sum(sides, [1, -1])()[:3] == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_prevalence_alone_flags_nothing_unless_its_measure_is_claimed():
    enriched, screening = site("A", 770, 230), site("B", 140, 860)
    assert verdict(sites(enriched, screening)).level == "none"
    assert verdict(enriched, screening, by=()).level == "none"
    assert "Positive predictive value" in verdict(enriched, screening, by=(), claimed={"ppv": 0.9}).text


def test_a_weak_group_is_found_when_it_is_the_largest():
    found = verdict(sites(site("A", 300, 100, 0.7), site("B", 80, 100, 1)))
    assert found.level == "alarm" and "For site 'A', the model does worse than the rest" in found.text


def test_many_classes_are_compared_at_the_same_mix():
    def graded(name, numbers, recalls):
        truth = np.repeat([0, 1, 2], numbers)
        right = np.concatenate(
            [np.arange(n) < n * recall for n, recall in zip(numbers, recalls, strict=True)]
        )
        answer = np.where(right, truth, (truth + 1) % 3)
        return pd.DataFrame(
            {"site": name, "label": truth} | {f"score_{k}": (answer == k) * 1.0 for k in range(3)}
        )

    easy = graded("A", [800, 200, 200], [0.95, 0.6, 0.6])
    assert verdict(sites(easy, graded("B", [200, 500, 500], [0.95, 0.6, 0.6]))).level == "none"
    assert verdict(sites(easy, graded("B", [200, 500, 500], [0.95, 0.4, 0.4]))).level == "alarm"


GOOD = sites(site("A", 300, 300), site("B", 300, 300))


@pytest.mark.parametrize(
    ("tables", "options", "reason"),
    [
        ([sites(site("A", 300, 300), site("B", 8, 300))], {}, "cannot be ruled out for site 'B'"),
        ([sites(site("A", 300, 300), site("B", 0, 300))], {}, "cannot be ruled out for site"),
        ([sites(*(site(name, 3, 3) for name in "ABCDEFGH"))], {}, "cannot be ruled out"),
        ([sites(GOOD, site("C", 50, 50).assign(label=""))], {}, "cannot be ruled out for site 'C'"),
        ([GOOD, GOOD.drop(columns="label")], {}, "has no true labels"),
        ([GOOD, GOOD.assign(label="pending")], {}, "has no true labels"),
        ([GOOD, GOOD.drop(columns="score")], {}, "has no model outputs"),
        ([GOOD, GOOD.drop(columns="site")], {}, "no column for site"),
        ([GOOD], {"by": ()}, "choose subgroups"),
        ([GOOD], {"claimed": {"sensitivity": 0.895}}, "the reference set as a whole"),
        ([GOOD], {"claimed": {"class_accuracy": 0.8}}, "cannot be measured"),
        ([GOOD.assign(label=GOOD.label.where(GOOD.score > 0.5, ""))], {}, "No cleared case has a label"),
        ([GOOD.assign(label=GOOD.label.where(GOOD.label + GOOD.score > 0.5, ""))], {}, "for being positive"),
    ],
)
def test_what_was_not_shown_is_grey(tables, options, reason):
    found = verdict(*tables, **options)
    assert found.level == "unknown" and reason in found.text


def test_green_says_what_was_shown():
    found = verdict(GOOD, GOOD, claimed={"sensitivity": 0.85})
    assert (
        found.level == "none" and "supports each claim" in found.text and "sensitivity is 90%" in found.text
    )


def test_a_model_that_misses_every_case_everywhere_is_red():
    assert (
        verdict(GOOD.assign(score=0.1)).headline
        == "On the reference set, the model's answers are no better than guessing"
    )


def test_a_failing_device_with_few_labels_is_never_green():
    reference, failing = site("A", 300, 300), site("A", 120, 480, 0.6)
    levels = set()
    for seed in range(30):
        labels = failing.label.where(np.random.default_rng(seed).random(600) < 0.05, "")
        levels.add(verdict(reference, failing.assign(label=labels), by=()).level)
    assert levels == {"alarm", "unknown"}


def test_equal_groups_seldom_raise_an_alarm():
    assert false_alarms(patients=120, sites=4, distance=2.5, repeats=100) <= 0.05


def by_default(*tables):
    sets = dict(zip(("reference", "deployment"), (table_set(**table) for table in tables), strict=False))
    return banner(run(Inputs(None, None, sets, None), SubgroupOptions()))


def test_by_default_no_attribute_goes_unexamined_under_green():
    many = sites(*(site(f"S{number}", 40, 40, 0.9 if number else 0) for number in range(25)))
    assert "site 'S0'" in by_default(many).text
    only_in_the_field = sites(site("Leeds", 40, 40, 0), site("York", 360, 360, 1))
    assert "site 'Leeds'" in by_default(GOOD.drop(columns="site"), only_in_the_field).text
    too_many = by_default(GOOD.assign(room=[f"R{number % 70}" for number in GOOD.index]))
    assert too_many.level == "unknown" and "70 groups by room" in too_many.text
    assert "By site, no group" in by_default(GOOD).text


def test_the_reference_does_not_vouch_for_itself():
    same = table_set(**GOOD)
    found = banner(analyse({"reference": same, "deployment": same.select(range(0, 1200, 2))}, [], Task(), {}))
    assert found.level == "unknown" and "also in the reference" in found.text
