"""How runs and sets of workspace format 2 read today. Their stored bytes are sealed, so they are never rewritten."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from ..cases.accounting import Fate
from ..cases.pixels.levels import with_shared_range
from ..home import Home
from ..intake.scan import known_facts, scan_files
from ..verdicts import Level
from .run import Run

_OF_THE_IMAGE_TEST = ("pvalue", "alarm_line", "likely_start", "shift")
_SAID_OF_A_BATCH = {
    "alert": "The images have shifted, most likely starting with the batch '{likely_start}'. A shift is not proof of "
    "harm: the finding is the place to record what people conclude.",
    "caution": "Its images still add to the evidence of later batches.",
    "clear": "The evidence up to this batch stays below the plan's alarm line.",
}


def with_causes(skipped: pd.DataFrame) -> pd.DataFrame:
    """Format 2 stored an unreadable file's cause only as the opening of its reason."""
    if "cause" in skipped:
        return skipped
    causes = skipped["reason"].str.extract(r"^([^.:(]+)")[0].str.strip()
    return skipped.assign(cause=causes.where(skipped["kind"] == Fate.UNREADABLE, ""))


def todays_facts(home: Home, folder: Path, records: pd.DataFrame) -> pd.Series:
    """By row, for the files that are still there. Format 2 decoded DICOM without its slope or its padding."""
    facts = pd.Series(known_facts(home, records["digest"]), records.index, dtype=object)
    unknown = records[facts.isna()]
    scanned = scan_files(home, folder, list(map(os.fsdecode, unknown["path"])))
    for row, digest, seen in zip(unknown.index, unknown["digest"], scanned, strict=True):
        facts.at[row] = seen.facts if seen.digest == digest else None
    return facts.dropna()


def with_todays_ranges(home: Home, folder: Path, records: pd.DataFrame) -> pd.DataFrame:
    """Its pictures keep their hashes, by which runs and plans know them."""
    if "clipped" in records or (rows := records[records["scale"] != ""]).empty:
        return records
    if len(found := todays_facts(home, folder, rows)):
        records, names = records.copy(), ["scale", "low", "high"]
        records.loc[found.index, names] = [(each.scale, each.low, each.high) for each in found]
    return with_shared_range(records)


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
        found = {name: result.pop(name, None) for name in _OF_THE_IMAGE_TEST}
        message = _SAID_OF_A_BATCH.get(colour, "").format_map(found)
        result["signals"] = [
            dict(found, monitor="images", level=level, headline=run.headline, message=message)
        ]
    sets = [replace(each, stand_in="Stand-in model" in result.get("versions", ())) for each in run.sets]
    return replace(run, level=level, sets=sets, result=msgspec.json.encode(result).decode())
