"""Attributes that both tables record: the power that they add, and false alarms when some values are missing."""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA, publish, rate, real
from shiftwatch.core import open_results
from shiftwatch.core.cases.cases import Cases
from shiftwatch.core.checks.shift.comparison import pvalue_of
from shiftwatch.core.checks.shift.run import samples_for
from shiftwatch.core.checks.shift.settings import Settings

SPLITS, SHIFTS = 500, 100
# Patients in the reference and the deployment set, and the share of each side's values that is missing.
DESIGNS = [(200, 50, 0, 0), (200, 50, 0.1, 0.5), (200, 50, 0.7, 0), (25, 25, 0.3, 0.3)]


def chexnet():
    return open_results(*(DATA / "results" / "chexnet").glob("*.csv"))


def detected(cases: Cases, rows, seed, missing=(0, 0), attributes=None):
    """As `shift_test` decides, without its explanation."""
    rng, sets = np.random.default_rng(seed), []
    for own, share in zip(rows, missing, strict=True):
        part = cases.select(own)
        patient = part.patient_codes()[0]
        gaps = {
            name: part.table[name].mask((rng.random(len(part)) < share)[patient])
            for name in ("sex", "age", "view")
            if name in part.table
        }
        sets.append(replace(part, table=part.table.assign(**gaps)))
    settings = Settings(seed=seed, attributes=attributes)
    return pvalue_of(*samples_for(sets, settings).samples, settings) <= 0.05


def false_alarms(cases, design, splits):
    first, second, *missing = design
    patient, alarms = cases.patient_codes()[0], 0
    for seed in range(splits):
        place = np.random.default_rng([1, seed]).permutation(patient.max() + 1)[patient]
        alarms += detected(cases, (place < first, (place >= first) & (place < first + second)), seed, missing)
    return alarms


def all_men(cases, attributes, draws):
    """Of 200 reference patients of both sexes, against 30 other men."""
    patient, found = cases.patient_codes()[0], 0
    men = (cases.table["sex"] == "M").to_numpy()
    for seed in range(draws):
        place = np.random.default_rng([2, seed]).permutation(patient.max() + 1)[patient]
        chosen = np.isin(place, np.unique(place[men & (place >= 200)])[:30])
        found += detected(cases, (place < 200, chosen), seed, attributes=attributes)
    return found


def with_assigned_sex(images):
    """DeepDRiD records no sex, so each patient gets one at random. No image can reveal it."""
    patient = images.patient_codes()[0]
    return replace(
        images,
        table=images.table.assign(sex=np.random.default_rng(0).choice(["F", "M"], len(images))[patient]),
    )


def main(share=1.0):
    splits, draws = int(SPLITS * share), int(SHIFTS * share)
    sources = {"NIH chest images": real("nih-chest"), "CheXNet's results alone": chexnet()}
    alarms = [
        {"Patients": "{} against {}".format(*design), "Missing": "{:.0%} and {:.0%}".format(*design[2:])}
        | {
            f"{name}, {splits} splits": rate(false_alarms(cases, design, splits), splits)
            for name, cases in sources.items()
        }
        for design in DESIGNS
    ]
    sources["DeepDRiD, with a sex assigned at random"] = with_assigned_sex(real("deepdrid"))
    power = [
        {f"30 men, {draws} draws": name}
        | {
            title: rate(all_men(cases, chosen, draws), draws)
            for title, chosen in (("Detected", None), ("If no column counts", ()))
        }
        for name, cases in sources.items()
    ]
    publish("recorded", power, alarms)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
