"""Does the device answer as it did? This needs no labels."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...render.phrases import share_text
from ...verdicts import Level
from ...wording import capitalised, spoken
from .contract import Observation, Watched, Window
from .moves import Move, Question, Runs, compared_with
from .outcomes import Outcomes, outcomes_of
from .signal import ANSWERS, RESULTS, Signal
from .tally import Sums
from .timeline import Timeline
from .versions import version_signals

NO_RESULT = "no result"
_ANSWERS_SHARE = 0.9
_TAIL, _STEPS = 0.1, 200
_RARE_DISEASE = 0.15


def watch_results(watched: Watched) -> Observation:
    conditions, signals = watched.timeline.once(outcomes_of), []
    each = replace(watched, alpha=watched.alpha / len(conditions))
    for outcomes in conditions:
        if np.isnan(outcomes.said.without_result[watched.timeline.rows(watched.position)]).all():
            message = "It has no scores or decisions that the plan can read. Check its columns and the operating point."
            own = [Signal(RESULTS, Level.UNKNOWN, "The batch has no results", message, topic=ANSWERS)]
        else:
            own = [*_answers(each, outcomes), *_missing(each, outcomes)]
        signals += [signal.of_condition(outcomes.name) for signal in own]
    return Observation([*signals, *version_signals(watched)])


def _answers(watched: Watched, outcomes: Outcomes) -> Iterator[Signal]:
    runs = Runs(watched, RESULTS, Signal.topic_of(outcomes.name, ANSWERS))
    questions = _questions(watched, outcomes, runs.windows[0])
    found = {name: runs.moves(question) for name, question in questions.items()}
    for row, (scope, window) in enumerate(zip(runs.scopes, runs.windows, strict=True)):
        signal = partial(Signal, RESULTS, topic=ANSWERS, alarm_line=watched.alpha_of(scope, len(runs.scopes)))
        moves = {name: each[row] for name, each in found.items()}
        if untested := watched.why_untested(window):
            yield watched.about(signal(Level.UNKNOWN, *untested), scope)
        elif moved := [name for name, move in moves.items() if move.moved]:
            move = moves[moved[0]]
            headline, message = _in_words(moved[0], move, watched, outcomes, window)
            yield watched.about(signal(Level.ALARM, headline, message, pvalue=move.pvalue), scope, move.span)
        else:
            name, move = next(iter(moves.items()))
            figures = "" if name != "flagged" else _in_words(name, move, watched, outcomes, window)[1]
            verdict = (
                (
                    Level.NONE,
                    "Results as before",
                    f"{figures} Chance or the tolerance covers that."
                    if figures
                    else "They moved no more than chance or the tolerance allows.",
                )
                if move.settled
                else (
                    Level.UNKNOWN,
                    "Too few patients to tell",
                    f"{figures} Later batches add to the evidence.".strip(),
                )
            )
            yield watched.about(signal(*verdict, pvalue=min(each.pvalue for each in moves.values())), scope)


def _questions(watched: Watched, outcomes: Outcomes, window: Window) -> dict[str, Question]:
    """The plainest first."""
    timeline, tolerance = watched.timeline, watched.timeline.terms.tolerance
    flagged, own = timeline.once(_flagged, outcomes), timeline.rows(watched.position)
    questions = {}
    if outcomes.said.classes is not None:
        questions["classes"] = Question(timeline.once(_classes, outcomes)[0], 1, tolerance, 0.01)
    if flagged.cases[0, 0, watched.position]:
        questions["flagged"] = Question(flagged, 1, tolerance)
    if np.isfinite(outcomes.said.scores[own]).any() and (
        by_score := timeline.once(_scores, outcomes, tuple(window.baseline))
    ):
        # Where the odds of passing any score change by a factor, those of the mean rank change by its 2/3 power.
        questions["ranks"] = Question(by_score[0], 1, tolerance ** (2 / 3))
        questions["tails"] = Question(by_score[1], 0.2, tolerance, 0.02)
    questions = questions or {"flagged": Question(flagged, 1, tolerance)}
    total = sum(each.share for each in questions.values())
    return {
        name: replace(each, share=_ANSWERS_SHARE * each.share / total) for name, each in questions.items()
    }


def _flagged(timeline: Timeline, outcomes: Outcomes) -> Sums:
    return timeline.tally.of_values(outcomes.said.flagged)


def _without_result(timeline: Timeline, outcomes: Outcomes) -> Sums:
    return timeline.tally.of_values(outcomes.said.without_result)


def _classes(timeline: Timeline, outcomes: Outcomes) -> tuple[Sums, list[str]]:
    codes, names = timeline.groups(outcomes.said.classes)
    return timeline.tally.of_groups(codes, max(len(names), 1)), names


def _scores(timeline: Timeline, outcomes: Outcomes, baseline: tuple[int, ...]) -> tuple[Sums, Sums] | None:
    """Each score's rank in the baseline, and whether it lies in either tail there."""
    scores = outcomes.said.scores
    normal = np.concatenate([scores[:0], *(scores[timeline.rows(position)] for position in baseline)])
    if not np.isfinite(normal).any():
        return None
    steps, ties = np.unique(np.nanquantile(normal, (np.arange(_STEPS) + 0.5) / _STEPS), return_counts=True)
    above = np.concatenate([[0], np.cumsum(ties)]) / _STEPS
    place = np.searchsorted(steps, scores)
    tied = np.append(steps, np.nan)[place] == scores
    # Even codes lie between two steps, and odd ones on a step.
    ranks = np.repeat(above, 2)[:-1] + np.insert(ties / _STEPS / 2, np.arange(len(steps) + 1), 0)
    by_code = timeline.tally.of_groups(np.where(np.isnan(scores), -1, 2 * place + tied), len(ranks))
    return by_code.valued(ranks[None]), by_code.valued(
        np.array([ranks < _TAIL, ranks > 1 - _TAIL], dtype=float)
    )


def _in_words(name: str, move: Move, watched: Watched, outcomes: Outcomes, window: Window) -> tuple[str, str]:
    more = "more" if move.after > move.before else "fewer"
    period, against = watched.period(move.span), compared_with(move)
    if np.isnan(move.after + move.before):
        return "", ""
    if name == "flagged":
        message = f"In {period} it flagged {share_text(move.after)} of cases, {against}."
        return f"The device flags {more} cases", message + _implied(watched, outcomes, window, move.after)
    if name == "classes":
        answer = spoken(watched.timeline.once(_classes, outcomes)[1][move.statistic])
        message = f"In {period} it answered '{answer}' for {share_text(move.after)} of cases, {against}."
        return f"The device answers '{answer}' for {more} cases", message
    if name == "ranks":
        message = (
            f"In {period}, a case's score is above that of a baseline case {share_text(move.after)} of the time, "
            f"where {share_text(move.before)} was usual."
        )
        return f"The device's scores {'rose' if more == 'more' else 'fell'}", message
    tail = ("low", "high")[move.statistic]
    message = f"In {period}, {share_text(move.after)} of cases had a very {tail} score, {against}."
    return f"{capitalised(more)} cases get a very {tail} score", message


def _implied(watched: Watched, outcomes: Outcomes, window: Window, flagged: float) -> str:
    known = watched.timeline.once(_prevalence, outcomes, tuple(window.baseline))
    if known is None:
        return ""
    positive, found = known
    specificity = np.clip(1 - (flagged - found) / (1 - positive), 0, 1)
    return f" With disease as rare as before, that implies a specificity of about {specificity:.0%} (an estimate)."


def _prevalence(_: Timeline, outcomes: Outcomes, baseline: tuple[int, ...]) -> tuple[float, float] | None:
    """The shares of the baseline that are positive, and also flagged. None unless disease is known to be rare."""
    if not (labelled := outcomes.labelled(list(baseline))):
        return None
    part, rows = outcomes.part(labelled)
    if part.answers.positive is None or len(part.patient) < 0.8 * len(rows):
        return None
    positive, sensitivity = part.prevalence().estimate, part.metrics["sensitivity"]().estimate
    return (positive, positive * sensitivity) if positive <= _RARE_DISEASE and sensitivity >= 0 else None


def _missing(watched: Watched, outcomes: Outcomes) -> Iterator[Signal]:
    """A site is mentioned only if its share rose."""
    runs, timeline = Runs(watched, RESULTS, Signal.topic_of(outcomes.name, NO_RESULT)), watched.timeline
    sums = timeline.once(_without_result, outcomes)
    moves = runs.moves(Question(sums, 1 - _ANSWERS_SHARE, timeline.terms.tolerance, 0.01, rise_only=True))
    for scope, move in zip(runs.scopes, moves, strict=True):
        if np.isnan(move.after + move.before) or not (move.moved or (scope == 0 and move.after)):
            continue
        period = watched.period(move.span)
        message = f"In {period}, {share_text(move.after)} of cases got no result, {compared_with(move)}."
        level, headline = (
            (Level.ALARM, "More cases get no result")
            if move.moved
            else (Level.NONE, "No rise in missing results")
            if move.settled
            else (Level.UNKNOWN, "Too few patients to judge the missing results")
        )
        alpha = watched.alpha_of(scope, len(runs.scopes))
        signal = Signal(
            RESULTS, level, headline, message, topic=NO_RESULT, pvalue=move.pvalue, alarm_line=alpha
        )
        yield watched.about(signal, scope, move.span if move.moved else ())
