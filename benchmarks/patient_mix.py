"""The thorough test on changes in the mix of patients, beside the rivals that benchmarks.power finds best there."""

import math

import numpy as np

from benchmarks.common import publish
from benchmarks.contenders import AUTO, THOROUGH
from benchmarks.power import CONTENDERS, most_images, needed
from benchmarks.shifts import HELD_OUT, NEW_HELD_OUT, TUNING

SHIFTS = [shift for shift in (*TUNING, *HELD_OUT, *NEW_HELD_OUT) if shift.subgroup]
MMD, MUKS = CONTENDERS["MMD, DINOv2"], CONTENDERS["MUKS"]
*ON_IMAGES, WITH_OUTPUTS = AUTO, *THOROUGH


def measured(shift):
    """At 80%, or at 50% if neither rival reaches that. Where MUKS never gets there, nothing can be behind it."""
    for level in (0.8, 0.5):
        found = {rival.title: needed(rival, shift, level) for rival in (MMD, MUKS)}
        if min(found.values()) < math.inf:
            break
    own = [*ON_IMAGES, WITH_OUTPUTS] if found[MUKS.title] < math.inf else ON_IMAGES
    return level, found | {each.title: needed(each, shift, level) for each in own}


def faults():
    """The thorough test gives most of its weight to the mix of patients. This is what that costs."""
    shifts = [shift for shift in (*TUNING, *HELD_OUT) if not shift.subgroup]
    return [
        {"Images needed for 80%": shift.title}
        | {each.title: cell(needed(each, shift, 0.8), most_images(shift)) for each in ON_IMAGES[:2]}
        for shift in shifts
    ]


def cell(size, largest):
    return "" if size is None else f"{size:.0f}" if size < math.inf else f"> {largest}"


def main():
    levels, sizes = zip(*map(measured, SHIFTS), strict=True)
    most, held_out = (
        np.array(list(map(most_images, SHIFTS))),
        np.array([each in NEW_HELD_OUT for each in SHIFTS]),
    )

    def capped(contender):
        return np.minimum([each.get(contender.title, np.nan) for each in sizes], most)

    def summary(own, rival):
        logs = np.log(capped(rival) / capped(own))
        parts = {"All": slice(None), "Tuning": ~held_out, "Held out": held_out}
        return (
            {"Times fewer images than": rival.title, "For": own.title}
            | {title: f"{np.exp(np.nanmean(logs[rows])):.2f}" for title, rows in parts.items()}
            | {"Worst shift": f"{np.exp(np.nanmin(logs)):.2f}"}
        )

    table = [
        {"Images needed": shift.title + (" (held out)" if held_out[row] else ""), "For": f"{levels[row]:.0%}"}
        | {
            each.title: cell(sizes[row].get(each.title), most[row])
            for each in (*ON_IMAGES, MMD, WITH_OUTPUTS, MUKS)
        }
        for row, shift in enumerate(SHIFTS)
    ]
    ratios = [*(summary(own, MMD) for own in ON_IMAGES), summary(WITH_OUTPUTS, MUKS)]
    publish("patient_mix", ratios, table, faults())


if __name__ == "__main__":
    main()
