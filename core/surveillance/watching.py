"""Repeated looks at batches of images. Stores nothing but the feature cache."""

from collections.abc import Iterable

import pandas as pd

from ..cases.cases import Cases
from ..checks.shift.settings import Settings, look_settings
from .monitors.images import look_at


def watch(
    reference: Cases,
    batches: Iterable[Cases],
    alpha: float = 0.05,
    seed: int = 0,
    *,
    horizon: int = 12,
    method: str = "auto",
    crop: bool = False,
) -> pd.DataFrame:
    """A row a batch: batch, images, patients, pvalue, alarm_line, alarm, and likely_start for an alarm.

    Each look alarms at p <= alpha / horizon. So with no shift, by the union bound, the chance of any alarm in
    `horizon` batches is at most `alpha`. A row depends on no later batch.

    >>> watch(open_images("validation"), [open_images("darker")])[["batch", "alarm_line", "alarm"]]
       batch  alarm_line  alarm
    0      1    0.004167   True
    """
    settings = look_settings(Settings(method, alpha, int(seed), crop=crop), horizon)
    seen, rows = list[Cases](), []
    for number, batch in enumerate(batches, 1):
        seen.append(batch)
        found, _ = look_at(reference, seen[-horizon:], settings, number)
        alarm = found.pvalue <= settings.alpha
        start = number - found.span + 1 if alarm else None
        rows.append(
            (number, len(batch), batch.accounting().patients, found.pvalue, settings.alpha, alarm, start)
        )
    columns = ["batch", "images", "patients", "pvalue", "alarm_line", "alarm", "likely_start"]
    return pd.DataFrame(rows, columns=columns).astype({"alarm": bool, "likely_start": "Int64"})
