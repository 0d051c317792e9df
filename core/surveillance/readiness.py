"""Ask before the first batch what would otherwise leave a monitor blind for months."""

import numpy as np

from ..cases.cases import Cases
from ..cases.columns import find_column, has_outputs, score_columns
from ..cases.image_set import images_of
from ..cases.judging.conditions import chosen_conditions
from ..cases.judging.recording import judged
from ..cases.outputs import predictions_of, table_outputs
from ..cases.scores import checked_threshold
from ..checks.shift.catalogue import METHODS
from ..checks.subgroups.grouping import groupable
from ..errors import InputError
from ..wording import class_key
from .monitors.outcomes import by_condition
from .terms import Terms


def check_reference(terms: Terms, reference: Cases) -> None:
    if not len(reference):
        raise InputError(f"The reference '{reference.name}' is empty. Choose another set or selection.")
    reference.require_patients()
    for column in terms.subgroups:
        groupable(reference, column)
    for column in terms.attributes or ():
        find_column(reference.table, column)
    if terms.model or METHODS[terms.method].trains:
        images_of(reference)
    if terms.model:
        checked_threshold(terms.task.threshold, np.array([0.0, 1.0]))
        return
    if METHODS[terms.method].needs_outputs:
        table_outputs(reference).required()
    if has_outputs(reference.table):
        _check_outputs(terms, reference.by_case())


def _check_outputs(terms: Terms, reference: Cases) -> None:
    named = [class_key(name.rpartition(":")[0]) for name in terms.claimed if ":" in name]
    chosen_conditions(reference, terms.task, named)
    for [cases], task in by_condition([reference], terms.task).values():
        if terms.claimed or task.positive or task.positive_from is not None or task.threshold is not None:
            judged(cases, task)
        if task.threshold is not None and predictions_of(cases) is None:
            scores = cases.table[score_columns(cases.table)].to_numpy(float).ravel()
            checked_threshold(task.threshold, scores[np.isfinite(scores)])
