"""The result of a stored audit, from its sealed draw and grades."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...errors import InputError
from ...stats.intervals import proportion
from ...version import VERSION
from ...wording import count
from ..contract import Inputs
from ..subgroups.labelling import MOST_WITHOUT_RESULT
from ..subgroups.metrics import Part
from .figures import estimates_of, judged_groups, value_of, verdicts_on
from .frame import Frame
from .grading import UNSETTLED, final_grades, is_disputed
from .result import (
    ROUND_ALPHAS,
    THE_OTHERS,
    TITLES,
    Agreement,
    AuditOptions,
    AuditResult,
    GroupValues,
    WrongCase,
)
from .stored import FIRST, SECOND, TIE_BREAK, Audits, Sheet, StoredAudit


def run(inputs: Inputs, options: AuditOptions) -> AuditResult:
    audits = Audits(inputs.workspace)
    if (audit := audits.find(options.audit)).is_open:
        raise InputError(f"'{audit.name}' is still being graded. Finish its round first.")
    frame, grades, rows, question = audits.frame(audit), final_grades(audit), audit.rows, audit.question
    truth = np.array([question.truth(each.answer) for each in grades], dtype=float)
    groups = judged_groups(frame, whole := frame.graded(rows, truth))
    shown = groups | ({THE_OTHERS: whole.among(~frame.table["focus"].to_numpy())} if frame.focus else {})
    drawn = frame.table.iloc[rows]
    return AuditResult(
        audit=audit.id,
        name=audit.name,
        question=question.text,
        reading=question.reading,
        condition=question.condition,
        unit=audit.unit,
        seed=audit.seed,
        rounds=[(each.drawn, len(each.rows)) for each in audit.rounds],
        ungraded=dict(Counter(each.why_none for each in grades if each.why_none)),
        groups=[_values(name, part) for name, part in shown.items()],
        verdicts=verdicts_on(
            groups, audit.claimed, frame.reference_part, ROUND_ALPHAS[len(audit.rounds) - 1]
        ),
        gaps=list(dict.fromkeys(_gaps(audit, whole, [*groups.values()]))),
        extremes=_extremes(frame, rows, truth),
        wrong=[
            WrongCase(picture, not flagged, question.titles[grade.answer])
            for picture, flagged, grade in zip(drawn["picture"], drawn["flagged"], grades, strict=True)
            if grade.answer is not None and question.truth(grade.answer) != flagged
        ],
        has_images=audit.has_images,
        graders=list(
            dict.fromkeys(
                sheet.credit(seat)
                for each in audit.rounds
                for seat, sheet in (each.sheets or {}).items()
                if sheet.answers
            )
        ),
        agreement=_agreement(audit, drawn["patient"].to_numpy()) if audit.graders > 1 else None,
        without_result=audit.without_result,
        versions={"Shiftwatch": VERSION} | (inputs.model.provenance() if inputs.model else {}),
    )


def _values(name: str, part: Part) -> GroupValues:
    values = {metric: value_of(each) for metric, each in estimates_of(part, of_these=True).items()}
    return GroupValues(name, len(part.patient_of_all), len(part.patient), values)


def _gaps(audit: StoredAudit, whole: Part, judged: list[Part]) -> Iterator[str]:
    yield from filter(None, (part.doubt for part in judged))
    if unsettled := sum(each.why_none == UNSETTLED for each in final_grades(audit)):
        yield f"The graders differ on {count(unsettled, 'case')} with no tie-break, and those may be the misses."
    if audit.without_result > MOST_WITHOUT_RESULT * (audit.cases + audit.without_result):
        yield f"More than {MOST_WITHOUT_RESULT:.0%} of the cases have no result of the device, and were not drawn from."
    for name in audit.claimed.keys() - whole.metrics.keys():
        yield f"The claimed {TITLES[name].lower()} cannot be measured with these results."


def _extremes(frame: Frame, rows: list[int], truth: np.ndarray) -> dict[str, tuple[float, float]]:
    if not np.isnan(truth).any():
        return {}
    flagged = frame.table["flagged"].to_numpy()[rows]
    worst, best = (
        estimates_of(frame.graded(rows, np.where(np.isnan(truth), guess, truth)), of_these=True)
        for guess in (~flagged, flagged)
    )
    found = {name: (worst[name].estimate, best[name].estimate) for name in ("sensitivity", "specificity")}
    return {name: ends for name, ends in found.items() if not np.isnan(ends).any()}


def _agreement(audit: StoredAudit, patient: np.ndarray) -> Agreement:
    """With Cohen's kappa (1960)."""
    cases = [(each.sheets or {}, place) for each in audit.rounds for place in range(len(each.rows))]
    first, second = (
        np.array(
            [audit.question.truth(sheets.get(seat, Sheet()).answers.get(place)) for sheets, place in cases],
            float,
        )
        for seat in (FIRST, SECOND)
    )
    both = np.isfinite(first + second)
    first, second, kappa = first[both], second[both], None
    if (
        both.any()
        and (by_chance := first.mean() * second.mean() + (1 - first.mean()) * (1 - second.mean())) < 1
    ):
        kappa = float(((first == second).mean() - by_chance) / (1 - by_chance))
    broken = sum(
        is_disputed(audit.question, sheets, place) and place in sheets[TIE_BREAK].answers
        for sheets, place in cases
    )
    return Agreement(int(both.sum()), value_of(proportion(first == second, patient[both])), kappa, broken)
