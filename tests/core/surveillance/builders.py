"""Synthetic months of a device's results, and a plan that watches them."""

import uuid

import numpy as np
import pandas as pd

from shiftwatch.core.intake.source import Reading
from shiftwatch.core.surveillance.terms import Device, Terms

DEVICE = Device("Maker", "Device", "1", "ID-1", "Screening")


def month_of(month, cases=300, *, sensitivity=0.9, flagged=0.1, sites=("North", "South"), seed=0, **columns):
    """Of 2025; month 0 is December 2024. Every third case is positive, and `flagged` is the share of the others."""
    rng, number = np.random.default_rng([seed, month]), np.arange(cases)
    label = number % 3 == 0
    said = rng.random(cases) < np.where(label, sensitivity, flagged)
    table = {
        "case": [f"secret{seed}m{month}c{n}" for n in number],
        "patient": [f"secret{seed}m{month}p{n}" for n in number],
        "date": [(pd.Period("2024-12") + month).start_time + pd.Timedelta(days=int(n % 28)) for n in number],
        "site": np.array(sites)[number // 3 % len(sites)],
        "sex": rng.choice(["F", "M"], cases),
        "score": (rng.random(cases) + said).round(4) / 2,
        "label": np.where(label, "yes", "no"),
    }
    return pd.DataFrame(table).assign(**columns)


def stored(workspace, folder, table, name=""):
    from shiftwatch.core.store.adding import add_path

    table.to_csv(path := folder / f"{name or uuid.uuid4().hex}.csv", index=False)
    return add_path(workspace, path, Reading())


def plan_on_results(workspace, folder, **terms):
    from shiftwatch.core.surveillance.plans import save_plan

    return save_plan(
        workspace, "Plan", Terms(DEVICE, stored(workspace, folder, month_of(0, 900), "reference").id, **terms)
    )
