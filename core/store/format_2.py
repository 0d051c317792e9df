"""How runs and sets of workspace format 2 read today. Their stored bytes are sealed, so they are never rewritten."""

from dataclasses import replace
from typing import Any

import msgspec
import pandas as pd

from ..cases.accounting import Fate
from ..verdicts import Level
from .run import Run

_OF_THE_IMAGE_TEST = ("pvalue", "alarm_line", "likely_start", "shift")


def with_causes(skipped: pd.DataFrame) -> pd.DataFrame:
    """Format 2 stored an unreadable file's cause only as the opening of its reason."""
    if "cause" in skipped:
        return skipped
    causes = skipped["reason"].str.extract(r"^([^.:(]+)")[0].str.strip()
    return skipped.assign(cause=causes.where(skipped["kind"] == Fate.UNREADABLE, ""))


def from_format_2(run: Run, colour: str) -> Run:
    """`run.result` is empty in a listing."""
    # Amber also meant too little evidence, and green subgroups needed none.
    level = {
        "alert": Level.CHANGE if run.kind == "shift" else Level.ALARM,
        "caution": Level.CHANGE if run.kind == "triage" else Level.UNKNOWN,
        "clear": Level.UNKNOWN if run.kind == "subgroups" else Level.NONE,
    }.get(colour)
    if not run.result:
        return replace(run, level=level)
    result = msgspec.json.decode(run.result, type=dict[str, Any])
    for shift in (result, result.get("shift") or {}):
        if "landscape" in shift:
            shift["feature_map"] = shift.pop("landscape")
    if run.kind == "look":  # Images were the only monitor.
        signal = {"monitor": "images", "level": level, "headline": run.headline}
        result["signals"] = [signal | {name: result.pop(name) for name in _OF_THE_IMAGE_TEST}]
    sets = [replace(each, stand_in="Stand-in model" in result["versions"]) for each in run.sets]
    return replace(run, level=level, sets=sets, result=msgspec.json.encode(result).decode())
