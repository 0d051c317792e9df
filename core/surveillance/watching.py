"""Repeated looks at batches, from Python. Stores nothing but the feature cache."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from ..cases.cases import Cases
from ..cases.columns import column_in, find_column
from ..cases.judging.task import Names, task_of
from ..checks.shift.settings import Settings, look_settings
from ..checks.subgroups.result import flat_claims
from ..errors import InputError
from .monitors.catalogue import observe
from .monitors.contract import Watched
from .monitors.timeline import REFERENCE, Batch, Timeline, days_of, lost_by_site
from .readiness import check_reference
from .terms import Device, Terms

ALL_CASES = "all"


def watch_device(
    reference: Cases,
    batches: Iterable[Cases],
    *,
    threshold: float | Mapping[str, float] | None = None,
    claimed: Mapping[str, float | Mapping[str, float]] | None = None,
    by: str | Sequence[str] | None = None,
    alpha: float = 0.05,
    horizon: int = 12,
    seed: int = 0,
    tolerance: float = 1.25,
    baseline_batches: int = 0,
    versions: Sequence[str] = (),
    incidents: Sequence[int] = (),
    incident_rate: float | None = None,
    attributes: Sequence[str] | None = None,
    positive: Names = (),
    positive_from: float | None = None,
    negative: Names = (),
    unknown: Names = (),
    crop: bool = False,
    effort: str | None = None,
) -> pd.DataFrame:
    """A row a signal: batch (from 1), monitor, group, level, message, then attribute, topic and likely_start.

    The monitors are results, performance, images, volume and incidents. Each judges all cases, as the group "all",
    and each site. They share `alpha`: with no change, that is at most the chance of any change or alarm in `horizon`
    batches. A row depends on no later batch.

    Args:
        batches: in the order of their dates.
        by: columns in whose groups the claims are judged too. Without a column `site`, the first takes its place.
        tolerance: the factor by which the odds of a result may move without an alarm.
        baseline_batches: how many of the first batches take the reference's place as what is normal.
        versions: those that may run, besides any in the reference.
        incidents: how many were logged with each batch. `incident_rate` is the expected number per 1,000 cases.
        threshold, claimed, positive, positive_from, negative, unknown: as for `subgroup_performance`.
        attributes, crop, effort: as for `shift_test`.

    >>> import pandas as pd
    >>> def month(flagged):
    ...     return open_results(pd.DataFrame({"result": [1] * flagged + [0] * (400 - flagged)}), one_per_patient=True)
    >>> signals = watch_device(month(80), [month(84), month(160)])
    >>> signals.query("monitor == 'results'")[["batch", "group", "level"]]
       batch group  level
    0      1   all   none
    3      2   all  alarm
    """
    columns = [find_column(reference.table, name) for name in ([by] if isinstance(by, str) else by or [])]
    terms = Terms(
        Device(),
        "",
        alpha=alpha,
        horizon=horizon,
        seed=int(seed),
        task=task_of(positive, positive_from, threshold, negative, unknown),
        claimed=flat_claims(claimed),
        subgroups=columns,
        attributes=None if attributes is None else tuple(attributes),
        site=columns[0] if columns and not column_in(reference.table, "site") else "site",
        tolerance=tolerance,
        other_versions=[versions] if isinstance(versions, str) else list(map(str, versions)),
        baseline_batches=baseline_batches,
        incident_rate=incident_rate,
        crop=crop,
        effort=effort,
    )
    terms.check()
    check_reference(terms, reference)
    if isinstance(batches, Cases):
        raise InputError("The batches are a list of sets. For a single one, write [cases].")
    sets = [reference, *batches]
    if len(incidents) not in (0, len(sets) - 1):
        raise InputError(
            f"There are {len(sets) - 1} batches, and incidents for {len(incidents)}. Give one for each."
        )
    logged = [{}, *({"": int(n)} for n in incidents), *[{}] * len(sets)]
    timeline = Timeline(
        terms,
        [
            Batch(
                number, f"batch {number}", [each], days_of([each]), lost_by_site(each, terms), logged[number]
            )
            for number, each in enumerate(sets)
        ],
    )
    rows = []
    for number in range(1, len(sets)):
        baseline = range(1, min(baseline_batches, number) + 1) or (REFERENCE,)
        for found in observe(Watched(timeline, number, number, alpha / horizon, baseline, fresh=[number])):
            rows += [
                (
                    number,
                    s.monitor,
                    s.group or ALL_CASES,
                    str(s.level),
                    f"{s.title}. {s.message}",
                    s.attribute,
                    s.topic,
                    min(s.span, default=None),
                )
                for s in found.signals
            ]
    names = ["batch", "monitor", "group", "level", "message", "attribute", "topic", "likely_start"]
    return pd.DataFrame(rows, columns=names).astype({"likely_start": "Int64"})


def watch(
    reference: Cases,
    batches: Iterable[Cases],
    alpha: float = 0.05,
    seed: int = 0,
    *,
    horizon: int = 12,
    method: str = "auto",
    crop: bool = False,
    effort: str | None = None,
) -> pd.DataFrame:
    """The shift test alone. A row a batch: batch, images, patients, pvalue, alarm_line, alarm and likely_start.

    Each look alarms at p <= alpha / horizon. So with no shift, by the union bound, the chance of any alarm in
    `horizon` batches is at most `alpha`. A row depends on no later batch.

    >>> watch(open_images("validation"), [open_images("darker")])[["batch", "alarm_line", "alarm"]]
       batch  alarm_line  alarm
    0      1    0.004167   True
    """
    from ..checks.shift.repeated import look
    from ..checks.shift.run import samples_for

    settings = look_settings(Settings(method, alpha, int(seed), crop=crop, effort=effort), horizon)
    seen, rows = list[Cases](), []
    for number, batch in enumerate(batches, 1):
        seen.append(batch)
        first, *others = samples_for([reference, *seen[-horizon:]], settings).samples
        found = look(first, others, settings, np.random.default_rng([settings.seed, number]))
        alarm = found.pvalue <= settings.alpha
        start = number - found.span + 1 if alarm else None
        rows.append(
            (number, len(batch), batch.accounting().patients, found.pvalue, settings.alpha, alarm, start)
        )
    columns = ["batch", "images", "patients", "pvalue", "alarm_line", "alarm", "likely_start"]
    return pd.DataFrame(rows, columns=columns).astype({"alarm": bool, "likely_start": "Int64"})
