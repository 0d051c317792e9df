"""What a command says of the looks that it caused."""

from typing import Any

from ..errors import InputError, TemporaryError
from ..render.terminal import print_json, say, warn
from ..surveillance.batches import Arrivals
from ..surveillance.look_report import LOOK
from ..verdicts import Level, with_level
from .common import run_fields
from .exit_status import exit_if

_MOST_SIGNALS = 8


def show_looks(arrivals: Arrivals, json: bool, fail_on_shift: bool, first: str = "", **fields: Any) -> None:
    """`first` opens the text, and `fields` join the JSON. A bad batch never hides another's alarm from cron."""
    looks = [(run, LOOK.result_of(run)) for run in arrivals.runs]
    failures = [*arrivals.failures, *arrivals.passing_failures]
    if json:
        batches = [
            run_fields(run)
            | {"alarm": run.level is Level.ALARM, "pvalue": look.images and look.images.pvalue}
            for run, look in looks
        ]
        print_json(
            {
                **fields,
                "batches": batches,
                "messages": list(filter(None, [arrivals.fetched, *arrivals.messages])),
                "failures": failures,
            }
        )
    else:
        lines = [text for text in (first, arrivals.fetched) if text]
        for run, look in looks:
            lines.append(f"{run.title} (run {run.id}). {with_level(run.level, run.headline)}.")
            lacking = [
                *dict.fromkeys(s.headline for s in look.signals if s.level is Level.UNKNOWN and not s.group)
            ]
            lines += (
                [f"  Unknown: {'; '.join(lacking[:_MOST_SIGNALS])}."]
                if lacking and len(look.signals) > 1
                else []
            )
            faults = sorted((s for s in look.signals if s.level.needs_a_person), key=lambda s: bool(s.group))
            lines += [f"  {with_level(s.level, s.title)}. {s.message}" for s in faults[:_MOST_SIGNALS]]
            lines += [f"  And {more} more."] if (more := len(faults) - _MOST_SIGNALS) > 0 else []
        if (text := "\n".join([*lines, *arrivals.messages])) or not failures:
            say(text or "Nothing new.")
    levels = [run.level for run in arrivals.runs]
    if failures:
        if not (fail_on_shift and any(level and level.needs_a_person for level in levels)):
            raise (InputError if arrivals.failures else TemporaryError)("\n".join(failures))
        for failure in failures:
            warn(f"Error: {failure}")
    exit_if(fail_on_shift, levels)
