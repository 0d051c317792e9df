"""Without images: has the mix of patients or of acquisition moved, as the tables record it?"""

from collections.abc import Iterator

from ...cases.columns import column_in
from ...cases.groups import MOST_GROUPS, groups_of
from ...checks.shift.recorded import coded_differently, counts_by_default
from ...render.phrases import share_text
from ...verdicts import Level
from ...wording import listing, spoken
from .contract import Watched
from .moves import Question, Runs, compared_with
from .signal import IMAGES, Signal
from .tally import Sums
from .timeline import Timeline, site_column

_LEAST_MOVE = 0.02


def _columns(timeline: Timeline, position: int) -> list[str]:
    """Those of the first set that count, and that this one has too."""
    first, chosen = timeline.tables[0], timeline.terms.attributes
    counted = (
        filter(counts_by_default, first) if chosen is None else (column_in(first, name) for name in chosen)
    )
    own = timeline.tables[position]
    return [
        name
        for name in counted
        if name and name in own and not (name == "sex" and coded_differently([first, own]))
    ]


def _shares(timeline: Timeline, column: str) -> tuple[Sums, list[str]] | None:
    if column == site_column(timeline.tables[0], timeline.terms):
        codes, names = timeline.site - 1, timeline.sites[1:]
    else:
        values = timeline.column(column).infer_objects()
        codes, names = timeline.groups(
            values if values.dtype == "str" else groups_of(values, timeline.tables[0][column])
        )
    return (timeline.tally.of_groups(codes, len(names)), names) if 1 < len(names) <= 4 * MOST_GROUPS else None


def patient_signals(watched: Watched) -> Iterator[Signal]:
    timeline, runs = watched.timeline, Runs(watched, IMAGES, "")
    shares = {
        column: found
        for column in _columns(timeline, watched.position)
        if (found := timeline.once(_shares, column))
    }
    moves = {
        column: runs.moves(Question(sums, 1 / len(shares), timeline.terms.tolerance, _LEAST_MOVE))
        for column, (sums, _) in shares.items()
    }
    site = site_column(timeline.tables[0], timeline.terms)
    for row, (scope, window) in enumerate(zip(runs.scopes, runs.windows, strict=True)):
        if not (
            own := {column: each[row] for column, each in moves.items() if not (scope and column == site)}
        ):
            continue
        column, move = min(own.items(), key=lambda item: item[1].pvalue)
        if untested := watched.why_untested(window):
            verdict = Level.UNKNOWN, *untested
        elif move.moved:
            message = (
                f"In {watched.period(move.span)}, {share_text(move.after)} of cases have the {spoken(column)} "
                f"'{shares[column][1][move.statistic]}', {compared_with(move)}. That is not proof of harm."
            )
            verdict = Level.CHANGE, "The mix of patients changed", message
        elif all(each.settled for each in own.values()):
            verdict = (
                Level.NONE,
                "Patients as before",
                f"By {listing(map(spoken, own))}. No images were compared.",
            )
        else:
            verdict = Level.UNKNOWN, "Too few patients to tell", "Later batches add to the evidence."
        signal = Signal(
            IMAGES, *verdict, pvalue=move.pvalue, alarm_line=watched.alpha_of(scope, len(runs.scopes))
        )
        yield watched.about(signal, scope, move.span if move.moved else ())
