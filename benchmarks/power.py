"""The deployment images that each test needs to detect a shift, one image a patient."""

import math
import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np
from joblib import Memory

from benchmarks.common import SCRATCH, publish, rate
from benchmarks.contenders import AUTO, AUTO_BARE, RIVALS, THOROUGH
from benchmarks.plots import needed_images
from benchmarks.shifts import HELD_OUT, NEW_HELD_OUT, REFERENCE_PATIENTS, TUNING
from benchmarks.staircase import size_needed
from shiftwatch.core.checks.sample_size.draws import OutOfPatientsError

SHIFTS = {shift.title: shift for shift in (*TUNING, *HELD_OUT)}
CONTENDERS = {contender.title: contender for contender in (AUTO, AUTO_BARE, *RIVALS)}
_EVERY_SHIFT = SHIFTS | {shift.title: shift for shift in NEW_HELD_OUT}
_EVERY_CONTENDER = CONTENDERS | {contender.title: contender for contender in THOROUGH}
NULL_SIZE = 50

# The peers are pinned and seeded, so an interrupted run need not ask them again.
remembered = Memory(SCRATCH / "peer-answers", verbose=0).cache


def _drawn(shift, population, size, trial):
    rng = np.random.default_rng([list(_EVERY_SHIFT).index(shift.title), trial, 0])
    while True:
        with suppress(OutOfPatientsError):
            return population.draw(REFERENCE_PATIENTS[shift.source], size, rng)


def most_images(shift):
    """The largest batch that the patients outside the reference can nearly always fill."""
    population, size = shift.population(), 1200.0
    while True:
        try:
            for seed in range(10):
                population.draw(REFERENCE_PATIENTS[shift.source], round(size), np.random.default_rng(seed))
            return round(size)
        except OutOfPatientsError:
            size *= 0.95


def _needed(title, shift_title, level, trials):
    shift = _EVERY_SHIFT[shift_title]
    detects, population = _EVERY_CONTENDER[title].prepare(shift), shift.population()
    return size_needed(
        lambda size, trial: detects(*_drawn(shift, population, size, trial), trial),
        level,
        trials,
        REFERENCE_PATIENTS[shift.source],
        most_images(shift),
    )


def needed(contender, shift, level):
    work = remembered(_needed) if contender.is_peer else _needed
    found = work(contender.title, shift.title, level, contender.trials)
    print(f"{shift.title}; {contender.title}; {level:.0%}: {found:.0f}", file=sys.stderr, flush=True)
    return found


def _false_alarms(title, trials):
    alarms = []
    for shift in {shift.source: shift for shift in TUNING if shift.subgroup}.values():
        detects, population = CONTENDERS[title].prepare(shift), shift.population()
        quiet = replace(population, affected=np.zeros_like(population.usual), share=0)
        alarms += [detects(*_drawn(shift, quiet, NULL_SIZE, trial), trial) for trial in range(trials)]
    return f"{rate(sum(alarms), len(alarms))} of {len(alarms):,}"


def false_alarms(contender):
    return (remembered(_false_alarms) if contender.is_peer else _false_alarms)(
        contender.title, contender.trials
    )


def measured(shift):
    """The level, and what each contender needs for it: 80%, or 50% if no rival reaches that."""
    for level in (0.8, 0.5):
        found = {rival.title: needed(rival, shift, level) for rival in RIVALS}
        if min(found.values()) < math.inf:
            break
    return level, {own.title: needed(own, shift, level) for own in (AUTO, AUTO_BARE)} | found


def times_fewer(theirs, own):
    return f"{np.exp(np.log(theirs / own).mean()):.2f} (worst {(theirs / own).min():.2f})"


def main():
    levels, sizes = zip(*map(measured, SHIFTS.values()), strict=True)
    most = np.array([most_images(shift) for shift in SHIFTS.values()])
    raw = {title: np.array([each[title] for each in sizes]) for title in CONTENDERS}
    # A test that never gets there counts as if the largest batch had been enough.
    capped = {title: np.minimum(values, most) for title, values in raw.items()}
    tuned, by_subgroup = (
        np.array([shift in TUNING for shift in SHIFTS.values()]),
        np.array([bool(shift.subgroup) for shift in SHIFTS.values()]),
    )
    halves = {
        "All": slice(None),
        "Tuning half": tuned,
        "Held-out half": ~tuned,
        "Subgroups": by_subgroup,
        "Cameras and faults": ~by_subgroup,
    }
    # Rivals have their own strengths, so the one that is best over all would flatter `auto` on each kind.
    best = {
        half: min((rival.title for rival in RIVALS), key=lambda title: np.log(capped[title][rows]).mean())
        for half, rows in halves.items()
    }
    fewest = np.min([capped[rival.title] for rival in RIVALS], axis=0)
    ratios = [
        {"Shifts": half, "Best single rival": best[half]}
        | {
            own.title: times_fewer(capped[best[half]][rows], capped[own.title][rows])
            for own in (AUTO, AUTO_BARE)
        }
        | {"auto, against the best rival for each shift": times_fewer(fewest[rows], capped[AUTO.title][rows])}
        for half, rows in halves.items()
    ]
    table = [
        {"Images needed": title + (" (held out)" if row >= len(TUNING) else ""), "For": f"{levels[row]:.0%}"}
        | {
            name: f"{each[row]:.0f}" if each[row] < math.inf else f"> {most[row]}"
            for name, each in raw.items()
        }
        for row, title in enumerate(SHIFTS)
    ]
    alarms = [
        {"Test": title, "Trials a shift": each.trials, "False alarms": false_alarms(each)}
        for title, each in CONTENDERS.items()
    ]
    drawn = AUTO.title, AUTO_BARE.title, best["Subgroups"], best["Cameras and faults"]
    needed_images(list(SHIFTS), {title: raw[title] for title in drawn}, most)
    publish("power", ratios, table, alarms)


if __name__ == "__main__":
    main()
