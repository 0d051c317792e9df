"""Does the first sentence name the planted cause? Are the intervals honest? The deployment table is hidden."""

import sys
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from PIL import ImageOps

from benchmarks.common import finding, publish, rate, with_model_scores
from benchmarks.shifts import REFERENCE_PATIENTS, Shift
from shiftwatch.core.cases.pixels.corruptions import Corruption
from shiftwatch.core.checks.sample_size.draws import OutOfPatientsError
from shiftwatch.core.checks.shift.comparison import compare
from shiftwatch.core.checks.shift.explanation.explain import explain
from shiftwatch.core.checks.shift.faults import change_trier
from shiftwatch.core.checks.shift.settings import Settings
from shiftwatch.core.networks.default_encoder import default_encoder


class Inverted:
    title = "inverted"

    def __call__(self, picture, rng):
        return ImageOps.invert(picture)


def corrupted(title, source, share, kind, *level):
    return Shift(title, source, share, corruption=Corruption(kind, level))


# The shift, the deployment's patients, and the subject and direction that the first sentence must have.
CAUSES = [
    (corrupted("Fundus: 40% darker (0.6)", "deepdrid", 0.4, "exposure", 0.6, 1), 80, "brightness", False),
    (corrupted("Chest: 30% darker (gamma 1.5)", "nih-chest", 0.3, "gamma", 1.5), 80, "brightness", False),
    (corrupted("Fundus: 30% blurred", "deepdrid", 0.3, "blur", 1.5), 80, "sharpness", False),
    (corrupted("Chest: 20% noisy", "nih-chest", 0.2, "noise", 3), 80, "noise", True),
    (corrupted("Fundus: 50% with a colour cast", "deepdrid", 0.5, "colour", 1.15, 0.87), 80, "colour", None),
    (Shift("Fundus: 90% poor quality", "deepdrid", 0.9, lambda t: t.quality == "poor"), 100, "quality", True),
    (Shift("Fundus: 80% referable", "deepdrid", 0.8, lambda t: t.label >= 2), 80, "label", True),
    (Shift("Chest: 80% women", "nih-chest", 0.8, lambda t: t.sex == "F"), 120, "sex", True),
    (Shift("Chest: 60% AP views", "nih-chest", 0.6, lambda t: t.view == "AP"), 120, "view", True),
    (Shift("Chest: 70% aged 60 or more", "nih-chest", 0.7, lambda t: t.age >= 60), 140, "age", True),
    (
        Shift("Fundus: 20% from another camera", "deepdrid", 0.2, other_source="idrid"),
        80,
        "look-alike images",
        True,
    ),
    (Shift("Chest: 40% inverted", "nih-chest", 0.4, corruption=Inverted()), 150, "look-alike images", True),
    (Shift("Fundus: no shift", "deepdrid", 0, lambda t: t.label < 0), 80, None, None),
    (Shift("Chest: no shift", "nih-chest", 0, lambda t: t.age < 0), 80, None, None),
]
# Seeds below this were seen while the ranking was developed.
FIRST_SEED = 5000


def trials(shift, patients, repeats):
    """Each trial's explanation, with the deployment rows that it did not see the table of."""
    population, pool = shift.population(), shift.sample(default_encoder())
    if shift.subgroup:
        pool = with_model_scores(pool)
        if shift.source == "deepdrid":  # One score for each class would be needed to judge five grades.
            pool = replace(
                pool, attributes=pool.attributes.assign(label=finding(pool.attributes["label"]) * 1)
            )
    explainer = partial(explain, try_change=change_trier(shift.sets()[0], default_encoder()))
    for seed in range(FIRST_SEED, FIRST_SEED + repeats):
        try:
            first, second = population.draw(
                REFERENCE_PATIENTS[shift.source], patients, np.random.default_rng(seed)
            )
        except OutOfPatientsError:
            continue
        hidden = replace(pool.take(second), attributes=pd.DataFrame(), outputs=pd.DataFrame())
        result = compare(pool.take(first), hidden, Settings(seed=seed, permutations=299), explain=explainer)
        yield result, pool.take(second), pool, population


def true_mean(attributes, mix):
    values = attributes[mix.column]
    return (values if mix.group is None else values.astype(str) == mix.group).mean()


def true_accuracy(pool, population):
    correct = (pool.outputs["score"] >= 0.5) == pool.attributes["label"].isin([1, "finding"])
    weight = 1 / pd.Series(pool.patients).groupby(pool.patients).transform("size")
    inside, outside = (
        np.average(correct, weights=weight * rows) for rows in (population.affected, ~population.affected)
    )
    return population.share * inside + (1 - population.share) * outside


def main(repeats=40):
    rows, total = [], Counter()
    for shift, patients, subject, rose in CAUSES:
        seen, firsts = Counter(), Counter()
        for result, deployment, pool, population in trials(
            shift, patients, repeats if subject else 25 * repeats
        ):
            causes = result.explanation.causes
            firsts[(causes[0].kind, causes[0].subject) if causes else None] += result.shifted
            seen.update(trials=1, detected=result.shifted, named=bool(causes))
            seen.update(blamed=int(any(cause.kind == "attribute" for cause in causes)))
            leads = bool(causes) and causes[0].subject == subject and rose in (None, causes[0].rose)
            seen.update(
                leads=int(leads), right=int(leads or (bool(causes) and subject in causes[0].along_with))
            )
            if (expected := result.explanation.expectation) and subject:
                seen.update(
                    expectations=1, met=int(expected.low <= true_accuracy(pool, population) <= expected.high)
                )
            for mix in result.explanation.mix:
                if mix.basis == "estimated" and subject in (mix.column, None):
                    seen.update(
                        intervals=1, covered=int(mix.low <= true_mean(deployment.attributes, mix) <= mix.high)
                    )
        print(shift.title, dict(seen), dict(firsts), file=sys.stderr, flush=True)
        total.update(seen if subject else {})
        rows.append(
            row_of(shift.title, seen, planted=bool(subject), fault=bool(subject) and not shift.subgroup)
        )
    publish("explanations", [*rows, row_of("All planted causes", total, planted=True)])


def row_of(title, seen, planted, fault=False):
    def share(part, whole):
        return f"{seen[part] / seen[whole]:.0%}" if seen[whole] else ""

    return {
        "Planted cause": title,
        "Detected": f"{seen['detected']} of {seen['trials']}",
        "First sentence names it": share("right", "detected") if planted else "",
        "And starts with it": share("leads", "detected") if planted else "",
        "Wrongly names an attribute": share("blamed", "detected") if fault else "",
        "Any cause named": "" if planted else rate(seen["named"], seen["trials"]),
        "Interval covers the true mix": share("covered", "intervals"),
        "Interval covers the true accuracy": share("met", "expectations"),
    }


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
