"""End an audit's round: seal its grades, add them to the sets as labels, and record the result.

Each step is skipped if it was done, so a round whose finishing was cut off can be finished again.
"""

from dataclasses import replace

import msgspec
import numpy as np
import pandas as pd

from ..cases.groups import case_names
from ..cases.label_additions import LabelAddition
from ..checks.audit.check import AUDIT
from ..checks.audit.grading import CANNOT, Grading, final_grade, final_grades
from ..checks.audit.result import ROUND_ALPHAS
from ..checks.audit.stored import Audits, StoredAudit
from ..checks.runner import run_check
from ..errors import InputError
from ..files import now
from ..store.models import Models
from ..store.run import Run
from ..store.runs import load_run
from ..store.set_revisions import add_labels
from ..store.sets import Sets


def finish_round(audits: Audits, audit: StoredAudit, *, anyway: bool = False) -> Run:
    """With `anyway`, also while cases wait for a grade. They then count as not graded."""
    audits.workspace.require(audits.event)
    with audits.lock:
        if (audit := audits.find(audit.id)).rounds[-1].run:
            return load_run(audits.workspace, audit.rounds[-1].run)
        audit = _sealed(audits, audit, anyway) if audit.is_open else audit
        _add_labels(audits, audit)
    request, sets = audit.request, Sets(audits.workspace)
    # A check that has an alpha takes this round's part of it.
    options = msgspec.to_builtins(request.options) | {"alpha": ROUND_ALPHAS[len(audit.rounds) - 1]}
    at_hand = {role: set_id for role, set_id in request.sets.items() if sets.look_up(set_id)}
    # An audit's own result rests on its sealed draw. A comparison without its model would be of other scores.
    spared = request.kind == AUDIT.name and not Models(audits.workspace).look_up(request.model)
    model = "" if spared else request.model
    run = run_check(audits.workspace, replace(request, sets=at_hand, options=options, model=model))
    audits.update(_with_last_round(audit, run=run.id), "Recorded the result of")
    return run


def _with_last_round(audit: StoredAudit, **changes: object) -> StoredAudit:
    return replace(audit, rounds=[*audit.rounds[:-1], replace(audit.rounds[-1], **changes)])  # type: ignore[arg-type]


def _sealed(audits: Audits, audit: StoredAudit, anyway: bool) -> StoredAudit:
    grading = Grading(audits, audit)
    sheets = grading.sheets()
    grades = [final_grade(audit.question, sheets, place) for place in range(grading.size)]
    if len(audit.rounds) == 1 and not any(
        each.answer is not None or each.why_none == CANNOT for each in grades
    ):
        raise InputError(f"No case of '{audit.name}' has a grade yet. Grade them, or discard the audit.")
    if (waiting := grading.still_open()) and not anyway:
        raise InputError(f"{waiting} Grade them, or say that the round is to be finished anyway.")
    audits.update(audit := _with_last_round(audit, sheets=sheets), "Sealed the grades of")
    grading.draft.unlink(missing_ok=True)
    return audit


def _add_labels(audits: Audits, audit: StoredAudit) -> None:
    """The round's own labels, and every case's chance in all rounds so far."""
    sets, frame, question = Sets(audits.workspace.for_upkeep()), audits.frame(audit), audit.question
    answers = [each.answer for each in final_grades(audit)][-len(audit.rounds[-1].rows) :]
    given = pd.Series(
        [None if each is None else question.answers[each].label for each in answers],
        audit.rounds[-1].rows,
        "str",
    )
    table = pd.DataFrame({"chance": frame.chances(len(audit.rows))})
    table["drawn"] = table.index.isin(given.index)
    if question.condition:
        table = table.assign(condition=question.condition, grade=given.astype(float))
    else:
        table["label"] = given
    at_hand = [stored for stored in sets.all() if stored.id in audit.audited_sets]
    for root in {root.id: root for root in map(sets.root_of, at_hand)}.values():
        if sum(each.id == audit.id for each in root.labels) < len(audit.rounds):
            cases = sets.open(root)
            rows = np.max(
                [cases.rows_of_cases(each) for _, each in frame.table.filter(like="picture").items()], axis=0
            )
            labels = table.iloc[rows[rows >= 0]].assign(case=np.array(case_names(cases.table))[rows >= 0])
            add_labels(
                sets, root, LabelAddition(f"Audit {audit.id}", now(), labels.reset_index(drop=True)), audit.id
            )
