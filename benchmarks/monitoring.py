"""Years of monthly batches: false alarms with no shift, and the delay with a lasting one."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.common import publish, rate, real, reference_sample
from shiftwatch.core.checks.sample_size.draws import Population
from shiftwatch.core.checks.shift.comparison import pvalue_of
from shiftwatch.core.checks.shift.repeated import look
from shiftwatch.core.checks.shift.settings import Settings, look_settings
from shiftwatch.core.networks.default_encoder import default_encoder

MONTHS, ALPHA, SHIFT_STARTS = 12, 0.05, 3
WATCH = look_settings(Settings(alpha=ALPHA), MONTHS)


def field(pool, rows):
    return replace(pool.take(rows), attributes=pd.DataFrame())


def first_alarm(reference, batches, year):
    """The month, from 1; one past the last if there is none."""
    for month in range(1, len(batches) + 1):
        if (
            look(reference, batches[:month], WATCH, np.random.default_rng([year, month])).pvalue
            <= WATCH.alpha
        ):
            return month
    return len(batches) + 1


def separate_pvalues(reference, batches, year):
    for month, batch in enumerate(batches):
        yield pvalue_of(reference, batch, Settings(seed=100 * year + month, permutations=719))


def quiet_year(pool, patient, left_eye, rng):
    """100 reference patients; each month 10 new ones and 2 who return, with their other eye. Two images each."""
    order = rng.permutation(patient.max() + 1)
    first_eye = left_eye == (rng.random(len(order)) < 0.5)[patient]
    may_return, batches = list(order[:100]), []
    for month in range(MONTHS):
        new = order[100 + 10 * month : 110 + 10 * month]
        back = [may_return.pop(rng.integers(len(may_return))) for _ in range(2)]
        may_return += list(new)
        batches.append(
            field(pool, np.flatnonzero(np.where(first_eye, np.isin(patient, new), np.isin(patient, back))))
        )
    return pool.take(np.flatnonzero(np.isin(patient, order[:100]) & first_eye)), batches


def false_alarms(years):
    images = real("deepdrid")
    pool = reference_sample(images, default_encoder())
    patient, left_eye = pd.factorize(pool.patients)[0], images.table["file"].str.contains("_l").to_numpy()
    alarms = np.zeros(3, int)
    for year in range(years):
        reference, batches = quiet_year(pool, patient, left_eye, np.random.default_rng(year))
        smallest = min(separate_pvalues(reference, batches, year))
        alarms += (
            first_alarm(reference, batches, year) <= MONTHS,
            smallest <= ALPHA,
            smallest <= WATCH.alpha,
        )
        print(year + 1, alarms, file=sys.stderr, flush=True)
    titles = ("`watch`", "Separate tests at 5%", "Separate tests at 5% / 12")
    return [
        {"Design": t, f"Years with any alarm, of {years}": rate(n, years)}
        for t, n in zip(titles, alarms, strict=True)
    ]


def shifted_year(pool, share, rng, size=20):
    """200 reference patients of the chest set; from the third month on, this share of patients are women."""
    everyone, women = np.ones(len(pool), bool), (pool.attributes["sex"] == "F").to_numpy()
    usual, later = Population(pool.patients, everyone, women, share).draw(
        200 + size * (SHIFT_STARTS - 1), size * (MONTHS - SHIFT_STARTS + 1), rng, whole=True
    )
    patients = np.concatenate([rng.permutation(np.unique(pool.patients[rows])) for rows in (usual, later)])
    rows = np.concatenate([usual, later])
    place = pd.Index(patients).get_indexer(pool.patients[rows]) - 200
    return pool.take(rows[place < 0]), [field(pool, rows[place // size == month]) for month in range(MONTHS)]


def delays(years, share=0.78):
    pool = reference_sample(real("nih-chest"), default_encoder())
    revealed, found = [], []
    for year in range(years):
        reference, batches = shifted_year(pool, share, np.random.default_rng(year))
        pvalues = np.array([*separate_pvalues(reference, batches, year), 0])
        revealed += list(pvalues[SHIFT_STARTS - 1 : -1] <= ALPHA)
        found.append((first_alarm(reference, batches, year), 1 + np.argmax(pvalues <= WATCH.alpha)))
        print(year + 1, np.mean(revealed), found[-1], file=sys.stderr, flush=True)
    rows = []
    for title, months in zip(("`watch`", "Separate tests at 5% / 12"), np.array(found).T, strict=True):
        delay = np.median(months[months >= SHIFT_STARTS]) - SHIFT_STARTS + 1
        beyond = " or more" if delay > MONTHS - SHIFT_STARTS + 1 else ""
        rows.append(
            {
                f"A shift that one batch reveals {np.mean(revealed):.0%} of the time": title,
                "Median batches to the alarm": f"{delay:g}{beyond}",
                f"Found within the year, of {years}": f"{np.mean((months >= SHIFT_STARTS) & (months <= MONTHS)):.0%}",
            }
        )
    return rows


if __name__ == "__main__":
    share = float(sys.argv[1]) if sys.argv[1:] else 1
    delayed = delays(round(80 * share))
    publish("monitoring", false_alarms(round(500 * share)), delayed)
